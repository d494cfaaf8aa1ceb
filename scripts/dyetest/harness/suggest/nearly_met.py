"""Rules that all but a few of today's rows keep. No test of them can be suggested, and those rows are a finding."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from dyetest.common.column_names import last_part
from dyetest.common.sql import Connection, as_text, count, quote
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.planning.lineage import Lineage
from dyetest.harness.planning.roles import Roles
from dyetest.harness.suggest.proposals import table_name

_FEW = 0.02


def nearly_met(db: Connection, baseline: Baseline, inputs: dict[str, Roles], roles: Roles) -> Iterator[str]:
    source, rows = roles.table.source, table_name(roles.name)

    def some(number: int, what: str) -> str:
        return f"{number:,} of {roles.rows:,} {rows} {'has' if number == 1 else 'have'} {what} today"

    for column, (parent, key) in roles.references.items():
        keys = f"select {as_text(quote(key))} from {inputs[parent].table.source} where {quote(key)} is not null"
        if orphans := count(db, source, f"{as_text(quote(column))} not in ({keys})"):
            what = re.sub(r"[_ ]?(id|key|code)$", "", last_part(column), flags=re.I) or table_name(parent)
            file = _inner_join_on(baseline, roles.name, parent, column)
            is_plain = what.lower().removesuffix("y") in table_name(parent).lower()
            lack = f"no {what}" if is_plain else f"a {column} that is not in {table_name(parent)}"
            yield some(orphans, lack) + f", and the join in {file} loses them" * bool(file) + "."
    needed = [*roles.references, *roles.money, *([roles.period.column.name] if roles.period else [])]
    for name in dict.fromkeys(needed):
        if 0 < (blank := roles.rows - roles.columns[name].filled) <= _FEW * roles.rows:
            yield some(blank, f"no value for {name}") + "."
    first = next(iter(roles.columns.values()))
    if first.is_named_like_a_key and first.name not in roles.references:
        repeats = first.filled - count(
            db, f"(select distinct {quote(first.name)} as own from {source})", "own is not null"
        )
        if 0 < repeats <= _FEW * roles.rows:
            yield some(repeats, f"the {first.name} of another row") + "."


def _inner_join_on(baseline: Baseline, child: str, parent: str, column: str) -> str | None:
    """The file of the first model that reads both, and keeps only the rows that match on the column."""
    project, lineage = baseline.project, Lineage(baseline)
    below = [project.below(baseline.scope.inputs[name].ids) for name in (child, parent)]
    passing = (node for node in project.in_order(below[0] & baseline.contents.keys()))
    names = {column.lower()} | {lineage.copies_in(node, child).get(column, column).lower() for node in passing}
    for node in project.in_order(below[0] & below[1] & project.of_kind("model")):
        with suppress(SqlglotError, RecursionError):
            for join in sqlglot.parse_one(baseline.run_of(node.id).sql, dialect=baseline.dialect).find_all(exp.Join):
                parts = [*join.args.get("using", []), *filter(None, [join.args.get("on")])]
                on = {name.name.lower() for part in parts for name in part.find_all(exp.Identifier)}
                if on & names and not join.side and join.kind in ("", "INNER"):
                    return PurePosixPath(node.file).name
    return None
