"""A model's file in a workspace: its slips, and whether each compiles to other SQL that runs."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, cached_property

import duckdb
from sqlglot.errors import SqlglotError

from dyetest.common.sql import NUMBERS, Columns, family, find_column
from dyetest.databases.base import Database
from dyetest.dbt.graph import Node
from dyetest.harness.driver.warm_dbt import Dbt
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.change import Patch
from dyetest.harness.model.verdicts import MutatedModel
from dyetest.harness.planning.mutants.listing import slips_in
from dyetest.harness.planning.mutants.slips import Slip
from dyetest.harness.planning.mutants.template import Template
from dyetest.harness.workspaces.overlay import Overlay

_FEW_PAIRS = 5_000_000
_MOST_PAIRS_A_ROW = 50


class ModelFile:
    def __init__(self, dbt: Dbt, overlay: Overlay, baseline: Baseline, node: Node) -> None:
        self._dbt, self._overlay, self._baseline, self.node = dbt, overlay, baseline, node
        self.source = (baseline.code_dir / node.file).read_bytes().decode()
        self._builds = [False, True] if node.id in baseline.earlier else [False]
        """Whether each is an incremental run."""
        self.summary = MutatedModel(name=node.name, file=node.file, source=self.source, not_mutated=1)
        self.slips: dict[str, list[Slip]] = {}
        if node.python or node.materialized == "snapshot":
            self.summary.why = "it is a Python model" if node.python else "it is a snapshot"
        elif not all(map(overlay.db.only_reads, baseline.compile_queries(node))):
            self.summary.why = "it writes to the database while it is compiled"
        else:
            try:
                self._read()
            except SqlglotError:
                self.summary.why = "its Jinja opens a quote or a comment that only one branch closes"

    def line_of(self, slip: Slip) -> int:
        return self.source.count("\n", 0, slip.at) + 1

    def builds_changed_by(self, slip: Slip) -> list[bool]:
        """For each build that gets other SQL, whether it is an incremental run. None does if the slip can't run."""
        if slip.unique_key:
            return self._builds[1:]
        if slip.join_keys is not None and self._pairs_all_rows(slip.join_keys):
            return []
        changed = []
        for adds, (clean, columns) in self._clean.items():
            with self._built(adds):
                sql = self._rendered(slip.made_in(self.source))
                if sql is None or (sql != clean and columns and not self._fits(self._columns(sql), columns)):
                    return []
            changed += [adds] * (sql != clean)
        return changed

    def _read(self) -> None:
        template, baseline, renderings = Template(self.source), self._baseline, list[str | None]()
        for adds in [] if template.is_plain else self._builds:
            with self._built(adds):
                renderings.append(self._rendered(template.marked()))
        readings = [template.reading(text) for text in renderings or [None]]
        own = baseline.contents[self.node.id].columns if self.node.id in baseline.contents else {}
        words = Counter(re.findall(r"\w+", ([None, *renderings][-1] or self.source).lower()))
        # An ephemeral model's columns are not known.
        read = {word for word, times in words.items() if times > 1 or not own} | {name.lower() for name in own}
        relations = [*(baseline.contents[parent].columns for parent in self._parents), own]
        self.slips = slips_in(template, readings, relations, read, baseline.dialect)
        mine = len("".join(re.sub(r"--.*|_{5,}", "", readings[-1].sql).split()))
        self.summary.not_mutated = round(readings[-1].from_macros / max(mine + readings[-1].from_macros, 1), 2)
        self.summary.why = "it comes from macros or Jinja variables" if self.summary.not_mutated else None

    @cached_property
    def _parents(self) -> list[str]:
        baseline = self._baseline
        readers = baseline.project.in_order({self.node.id, *baseline.ephemerals_in(self.node)})
        return sorted({parent for one in readers for parent in one.parents} & baseline.contents.keys())

    @cached_property
    def _clean(self) -> dict[bool, tuple[str | None, Columns]]:
        found = {}
        for adds in self._builds:
            with self._built(adds):
                sql = self._rendered(self.source)
                found[adds] = sql, self._columns(sql or "")
        return found

    @contextmanager
    def _built(self, adds: bool) -> Iterator[None]:
        """While `is_incremental()` says so."""
        if adds:
            self._overlay.rewind(self.node, self._baseline.earlier[self.node.id])
        elif self.node.keeps_state:
            self._overlay.drop(self.node)
        try:
            yield
        finally:
            self._overlay.restore(self.node)

    def _rendered(self, text: str) -> str | None:
        with self._dbt.edited(Patch(sql={self.node.id: text})):
            run = self._dbt.render(self.node.id, self._baseline.ephemerals_in(self.node))
        return None if run.status == "error" else run.sql

    def _columns(self, sql: str) -> Columns:
        db = self._overlay.db
        with suppress(duckdb.Error):
            return {name: db.seen_as(own) for name, own in db.columns(f"(\n{sql}\n) as dyetest_node").items()}
        return {}

    def _fits(self, columns: Columns, clean: Columns) -> bool:
        """Other columns would only break the models below."""
        if self.node.contract or list(columns) != list(clean):
            return columns == clean
        pairs = ({family(columns[name]), family(own)} for name, own in clean.items())
        return all(len(pair) == 1 or pair <= {*NUMBERS} or pair == {"date", "timestamp"} for pair in pairs)

    def _pairs_all_rows(self, keys: Sequence[str]) -> bool:
        """Nobody forgets a join's only key. And a join of nearly all rows could fill a disk, or run up a bill."""
        baseline = self._baseline
        counts = [
            _distinct(self._overlay.db, baseline.copies[parent], column)
            for parent in self._parents
            for name in keys
            if parent in baseline.copies and (column := find_column(baseline.contents[parent].columns, name))
        ]
        sizes = sorted(baseline.whole.contents[parent].rows or 0 for parent in self._parents)[-2:] or [0]
        pairs = sizes[0] * sizes[-1] / max([1, *counts])
        return max(counts, default=2) < 2 or pairs > max(_FEW_PAIRS, _MOST_PAIRS_A_ROW * sizes[-1])


@cache
def _distinct(db: Database, source: str, column: str) -> int:
    return int(db.fetch(f"select count(distinct {db.quote(column)}) from {source}")[0][0])
