"""Losing, along with an input's rows, the rows of other inputs that refer to them."""

from collections.abc import Mapping

from dyetest.common.sql import as_text, quote
from dyetest.harness.model.baseline import Table
from dyetest.harness.model.config import Link


def children_left(tables: Mapping[str, Table], name: str, select: str, links: list[Link]) -> dict[str, str]:
    """The SELECT of each child, once the input `name` holds only `select`. The links come parents first."""
    left = {name: select}
    for link in links:
        keys = f"select {as_text(quote(link.key))} from"
        lost = f"{keys} {tables[link.parent].source} except {keys} (\n{left[link.parent]}\n)"
        rows = f"(\n{left[link.child]}\n)" if link.child in left else tables[link.child].source
        left[link.child] = f"select * from {rows} where ({as_text(quote(link.column))} in ({lost})) is not true"
    del left[name]
    return left
