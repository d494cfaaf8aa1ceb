"""A model and its mutants on rows of our choosing, in the local DuckDB."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from decimal import Decimal

import duckdb
import sqlglot
from sqlglot.errors import SqlglotError

from dyetest.common.errors import gist
from dyetest.common.sql import NUMBERS, Columns, columns_of, count, family, literal, quote
from dyetest.dbt.graph import Node
from dyetest.harness.changes.mutants import Mutant
from dyetest.harness.model.reading import stamps_of
from dyetest.harness.workspaces.workspace import Workspace

Value = str | int | float | Decimal | bool | None
Row = Mapping[str, Value]
Example = Sequence[Sequence[Row]]
"""The rows of each input. A column that a row lacks is NULL."""
POSITION = "dyetest_row"
_MOST_ROWS = 200_000
_CLOCK = re.compile(r"\.(current_timestamp\w*|now|today)$")
_LATER = timedelta(days=403, hours=5)


class Untestable(Exception):
    """The message says why a model can't have such a unit test."""


@dataclass(frozen=True)
class Given:
    name: str
    """As a unit test names it, such as ref('orders')."""
    pool: str
    """Its real rows, numbered."""
    rows: int
    columns: Columns
    needs_sql: bool
    """Whether dbt may find no table to take its types from."""
    tested: Mapping[str, set[str]]
    """By the name of a generic test, the columns that have it. A first column that is unique today counts too."""

    @property
    def unique(self) -> list[str]:
        return [name for name in self.columns if name.lower() in self.tested.get("unique", ())]

    def select(self, rows: Sequence[Row]) -> str:
        def typed(row: Row) -> str:
            return ", ".join(
                f"cast({literal(row.get(name))} as {own}) as {quote(name)}" for name, own in self.columns.items()
            )

        return " union all ".join(f"select {typed(row)}" for row in rows) or f"select {typed({})} where false"


class Stage:
    def __init__(self, workspace: Workspace, node: Node, mutants: Sequence[Mutant], is_incremental: bool) -> None:
        self.baseline, self.node, self._dbt = workspace.baseline, node, workspace.dbt
        self._source = workspace.overlay(anew=False).db
        self.db = self._source.local
        parents = self.baseline.project.in_order(
            node.parents & self.baseline.project.of_kind("model", "seed", "source")
        )
        today = f"{self.baseline.clock.now:%Y-%m-%d}"
        self.overrides: dict[str, object] = {
            name: f"cast('{today}' as {'date' if name.endswith('today') else 'timestamp'})"
            for name in self._dbt.macros_of(node.id)
            if _CLOCK.search(name)
        }
        self.overrides |= {"is_incremental": is_incremental} if node.materialized == "incremental" else {}
        try:
            self.givens = [self._given(at, one) for at, one in enumerate([*parents, *[node] * is_incremental])]
            fixtures = {given.name: f"select * from dyetest_given_{at}" for at, given in enumerate(self.givens)}
            texts = [mutants[0].before, *(mutant.after for mutant in mutants)]
            compiled = self._dbt.render_on_fixtures(node.id, texts, fixtures, self.overrides)
            if not compiled:
                raise Untestable("dbt can't compile it on fixtures, as when a macro asks the database about a parent")
            self.sql, *others = (self._local(sql, timedelta()) for sql in compiled)
            self._later = self._local(compiled[0], _LATER)
            self.mutated = {mutant.name: sql for mutant, sql in zip(mutants, others, strict=True)}
            columns = columns_of(
                self.db, f"({self._with(self.selects([[]] * len(self.givens)))} {self._all(self.sql)})"
            )
        except (duckdb.Error, SqlglotError) as error:
            raise Untestable(f"it does not run on fixtures here: {gist(error)}") from None
        stamps = stamps_of(self.baseline, node, columns)
        self.columns = {name: own for name, own in columns.items() if name not in stamps}

    def selects(self, example: Example) -> list[str]:
        return [given.select(rows) for given, rows in zip(self.givens, example, strict=True)]

    def digests(
        self, selects: Sequence[str], queries: Sequence[str], columns: Sequence[str]
    ) -> Sequence[object] | None:
        """Of what each query gives in these columns. None if any raises an error."""
        values = ", ".join(self._comparable(name) for name in columns) or "0"
        each = (f"(select (count(*), sum(hash({values}))) from ({sql}) as dyetest_rows)" for sql in queries)
        try:
            return self.db.execute(f"{self._with(selects)} select {', '.join(each)}").fetchall()[0]
        except duckdb.Error:
            return None

    def differs(self, selects: Sequence[str], mutants: Sequence[Mutant], columns: Sequence[str] = ()) -> bool:
        """Whether every one of the mutants gives other rows than the model."""
        found = self.digests(
            selects, [self.sql, *(self.mutated[one.name] for one in mutants)], columns or [*self.columns]
        )
        return found is not None and found[0] not in found[1:]

    def is_steady(self, example: Example, columns: Sequence[str]) -> bool:
        """Whether the model's rows stay the same in another order of the given ones, and at another time."""
        orders = [example, [rows[::-1] for rows in example], [[*rows[1:], *rows[:1]] for rows in example]]
        found = [self.digests(self.selects(one), [self.sql], columns) for one in orders]
        found += [self.digests(self.selects(example), [self._later], columns)] * (self._later != self.sql)
        return found[0] is not None and all(one == found[0] for one in found)

    def output(self, example: Example, columns: Sequence[str]) -> list[Row]:
        listed = {name: self.columns[name] for name in columns}
        return self.rows_of(f"({self._with(self.selects(example))} {self._all(self.sql)})", listed, "order by all")

    def most_filled(self, selects: Sequence[str]) -> int:
        """How many columns have a value in the model's fullest row."""
        filled = " + ".join(f"cast({quote(name)} is not null as integer)" for name in self.columns)
        return self.figure(selects, f"max({filled})")

    def figure(self, selects: Sequence[str], aggregate: str) -> int:
        """Of the model's rows. 0 if it raises an error."""
        try:
            return self.db.execute(f"{self._with(selects)} select {aggregate} from ({self.sql})").fetchall()[0][0] or 0
        except duckdb.Error:
            return 0

    def rows_of(self, source: str, columns: Columns, rest: str = "") -> list[Row]:
        """Anything but a number or a truth value comes as text."""
        values = (
            quote(name) if family(own) in (*NUMBERS, "boolean") else f"cast({quote(name)} as varchar)"
            for name, own in columns.items()
        )
        found = self.db.execute(f"select {', '.join(values)} from {source} {rest}").fetchall()
        return [dict(zip(columns, row, strict=True)) for row in found]

    def _given(self, at: int, parent: Node) -> Given:
        baseline, is_itself = self.baseline, parent is self.node
        if parent.materialized == "ephemeral":
            source = f"(\n{self._dbt.render(parent.id, baseline.ephemerals_in(parent)).sql}\n) as dyetest_parent"
        else:
            source = baseline.earlier[parent.id] if is_itself else str(parent.relation)
        rows, pool = self._source.at_hand(source, "parent"), f"dyetest_pool_{at}"
        columns = columns_of(self.db, rows)
        numbered = f"select *, row_number() over () as {POSITION} from {rows} limit {_MOST_ROWS}"
        self.db.execute(f"create or replace temp table {pool} as {numbered}")
        tested: dict[str, set[str]] = {}
        for rule in (one.rule for one in baseline.project.in_order(baseline.project.children[parent.id]) if one.rule):
            tested.setdefault(str(rule.generic), set()).add(str(rule.arguments.get("column_name")).lower())
        first = next(iter(columns))
        if count(self.db, pool) == count(self.db, f"(select distinct {quote(first)} from {pool})") > 1:
            tested.setdefault("unique", set()).add(first.lower())
        needs_sql = is_itself or parent.materialized == "ephemeral" or bool(parent.origin)
        return Given("this" if is_itself else parent.reference, pool, count(self.db, pool), columns, needs_sql, tested)

    def _local(self, sql: str, later: timedelta) -> str:
        clock = self.baseline.clock
        held = replace(clock, now=clock.now + later).held(sql)
        return held if clock.dialect == "duckdb" else sqlglot.transpile(held, clock.dialect, "duckdb")[0]

    def _comparable(self, name: str) -> str:
        own = family(self.columns[name])
        if own in NUMBERS:
            return f"round(cast({quote(name)} as double), 6) + 0"
        return f"cast({quote(name)} as {'timestamp' if own in ('date', 'timestamp') else 'varchar'})"

    @staticmethod
    def _with(selects: Sequence[str]) -> str:
        named = ", ".join(f"dyetest_given_{at} as ({select})" for at, select in enumerate(selects))
        return f"with {named}" if selects else ""

    @staticmethod
    def _all(sql: str) -> str:
        return f"select * from ({sql}) as dyetest_rows"
