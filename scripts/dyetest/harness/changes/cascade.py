"""Losing, along with an input's rows, the rows of other inputs that refer to them."""

from collections.abc import Mapping

from dyetest.common.sql import Connection, as_text, quote
from dyetest.harness.changes.fields import fields_of, opened
from dyetest.harness.model.baseline import Table
from dyetest.harness.model.config import Link


def children_left(
    db: Connection, tables: Mapping[str, Table], name: str, select: str, links: list[Link]
) -> dict[str, str]:
    """The SELECT of each child, once the input `name` holds only `select`. The links come parents first."""

    def value(table: Table, column: str) -> str:
        inside = next(iter(fields_of(opened(db, table, [column])).values()), None)
        return as_text(inside.read if inside else quote(column))

    left = {name: select}
    for link in links:
        parent, child = tables[link.parent], tables[link.child]
        keys = f"select {value(parent, link.key)} from"
        lost = f"{keys} {parent.source} except {keys} (\n{left[link.parent]}\n)"
        rows = f"(\n{left[link.child]}\n)" if link.child in left else child.source
        left[link.child] = f"select * from {rows} where ({value(child, link.column)} in ({lost})) is not true"
    del left[name]
    return left
