"""Compiled SQL stays true only while the database gives the same answers to what was asked to compile it."""

import re
from collections import deque
from dataclasses import dataclass, replace

import duckdb

from dyetest.dbt.graph import Node
from dyetest.harness.driver.warm_dbt import Dbt
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.records import Declined, NodeRun
from dyetest.harness.workspaces.obstacles import lists_relations
from dyetest.harness.workspaces.overlay import Overlay

_MAX_RENDERINGS = 64
_OWN_CATALOG_ONLY = re.compile(r"table_catalog\)?\s*=", re.I)


@dataclass(frozen=True)
class _Rendering:
    answers: dict[str, str]
    run: NodeRun


class Renderer:
    def __init__(self, dbt: Dbt, overlay: Overlay, baseline: Baseline) -> None:
        """The overlay must be clean now."""
        self._dbt, self._db, self._baseline = dbt, overlay.db, baseline
        self._overlay = overlay
        self._known: dict[str, deque[_Rendering]] = {}
        self._answers: dict[str, str] = {}
        for node in baseline.project.in_order(baseline.scope.nodes):
            if node.id in baseline.earlier and baseline.compile_queries(node):
                self._known[node.id] = deque(
                    maxlen=_MAX_RENDERINGS
                )  # Its own table gave other answers before the load.
            elif not self.writes(node):
                self._known[node.id] = deque(
                    [self._remember(baseline.compile_queries(node), baseline.run_of(node.id))], _MAX_RENDERINGS
                )

    def writes(self, node: Node) -> bool:
        return self._any_writes(self._baseline.compile_queries(node))

    def forget_answers(self) -> None:
        """To be called whenever the database changes."""
        self._answers = {}

    def render(self, node: Node) -> NodeRun:
        """The node's SQL for the database as it is now. dbt is asked only for answers or models that are new."""
        edited = self._dbt.edits.models
        is_edited = bool(edited) and not edited.isdisjoint({node.id, *self._baseline.ephemerals_in(node)})
        usual, clock = self._baseline.clock, self._dbt.clock
        is_new = is_edited or (clock.now != usual.now and self._depends_on_the_time(node))
        renderings = deque[_Rendering]() if is_new else self._known[node.id]
        for known in renderings:
            if all(self._ask(query) == answer for query, answer in known.answers.items()):
                return replace(known.run, sql=usual.moved(known.run.sql, clock))
        run = self._dbt.render(node.id, self._baseline.ephemerals_in(node))
        if self._any_writes(run.compile_queries):
            raise Declined(f"{node.name} writes to the database while it is compiled")
        listings = [
            text for text in run.compile_queries if lists_relations(text) and not _OWN_CATALOG_ONLY.search(text)
        ]
        if listings and not self._overlay.lists_what_dbt_sees:
            raise Declined(f"{node.name} lists the database's relations while it is compiled")
        renderings.append(self._remember(run.compile_queries, replace(run, sql=clock.moved(run.sql, usual))))
        return run

    def check_repeatable(self, nodes: list[Node]) -> None:
        """Raises Declined for SQL that another invocation of dbt compiles differently. The overlay must be clean."""
        self._dbt.begin_invocation()
        for node in nodes:
            if self._dbt.render(node.id, self._baseline.ephemerals_in(node)).sql != self._baseline.run_of(node.id).sql:
                raise Declined(f"{node.name} is compiled differently each time")

    def _depends_on_the_time(self, node: Node) -> bool:
        """Otherwise than through a constant of the clock's own."""
        baseline = self._baseline
        compiled = baseline.project.in_order({node.id, *baseline.ephemerals_in(node)})
        is_asked = any(baseline.clock.stamp in query for query in baseline.compile_queries(node))
        return is_asked or any(one.has_jinja_clock for one in compiled)

    def _any_writes(self, queries: list[str]) -> bool:
        return not all(map(self._db.only_reads, queries))

    def _remember(self, compile_queries: list[str], run: NodeRun) -> _Rendering:
        return _Rendering({query: self._ask(query) for query in compile_queries}, run)

    def _ask(self, query: str) -> str:
        if query not in self._answers:
            try:
                self._answers[query] = self._db.answer(query)
            except duckdb.Error as error:
                self._answers[query] = repr(error)
        return self._answers[query]
