"""Compiled SQL stays true only while the database gives the same answers to what was asked to compile it."""

import re
from collections import deque
from dataclasses import dataclass

import duckdb

from dyetest.databases.base import Database
from dyetest.dbt.graph import Node
from dyetest.harness.driver.warm_dbt import Dbt
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.records import NodeRun

_MAX_RENDERINGS = 64
# Such a listing would show the overlay's views, and the clean twin of every table.
_LISTS_RELATIONS = re.compile(
    r"\b(information_schema|pg_catalog|duckdb_(tables|views|columns|constraints|indexes)"
    r"|sqlite_master|show\s+(all\s+)?tables)\b",
    re.I,
)
_OWN_CATALOG_ONLY = re.compile(r"table_catalog\)?\s*=", re.I)


class NeedsDbt(Exception):
    """Replay can't give the answer that dbt would. The message says why."""


@dataclass(frozen=True)
class _Rendering:
    answers: dict[str, str]
    run: NodeRun


class Renderer:
    def __init__(self, dbt: Dbt, db: Database, baseline: Baseline) -> None:
        """The overlay must be clean now."""
        self._dbt, self._db, self._baseline = dbt, db, baseline
        self._known: dict[str, deque[_Rendering]] = {}
        self._answers: dict[str, str] = {}
        for node in baseline.project.in_order(baseline.scope.nodes):
            if not self.writes(node):
                self._known[node.id] = deque(
                    [self._remember(baseline.compile_queries(node), baseline.run_of(node.id))], _MAX_RENDERINGS
                )

    def writes(self, node: Node) -> bool:
        return any_writes(self._db, self._baseline.compile_queries(node))

    def forget_answers(self) -> None:
        """To be called whenever the database changes."""
        self._answers = {}

    def render(self, node: Node) -> NodeRun:
        """The node's SQL for the database as it is now. dbt is asked only for answers that are new."""
        for known in self._known[node.id]:
            if all(self._ask(query) == answer for query, answer in known.answers.items()):
                return known.run
        run = self._dbt.render(node.id, self._baseline.ephemerals_in(node))
        if any_writes(self._db, run.compile_queries):
            raise NeedsDbt(f"{node.name} writes to the database while it is compiled")
        listings = [
            text for text in run.compile_queries if lists_relations(text) and not _OWN_CATALOG_ONLY.search(text)
        ]
        # On a server, dbt builds in the same overlay, and is told the same.
        if listings and self._baseline.placement.runs_in == "duckdb":
            raise NeedsDbt(f"{node.name} lists the database's relations while it is compiled")
        self._known[node.id].append(self._remember(run.compile_queries, run))
        return run

    def check_repeatable(self, nodes: list[Node]) -> None:
        """Raises NeedsDbt for SQL that another invocation of dbt compiles differently. The overlay must be clean."""
        self._dbt.begin_invocation()
        for node in nodes:
            if self._dbt.render(node.id, self._baseline.ephemerals_in(node)).sql != self._baseline.run_of(node.id).sql:
                raise NeedsDbt(f"{node.name} is compiled differently each time")

    def _remember(self, compile_queries: list[str], run: NodeRun) -> _Rendering:
        return _Rendering({query: self._ask(query) for query in compile_queries}, run)

    def _ask(self, query: str) -> str:
        if query not in self._answers:
            try:
                self._answers[query] = self._db.answer(query)
            except duckdb.Error as error:
                self._answers[query] = repr(error)
        return self._answers[query]


def lists_relations(sql: str) -> bool:
    return bool(_LISTS_RELATIONS.search(sql))


def any_writes(db: Database, queries: list[str]) -> bool:
    return not all(db.only_reads(query) for query in queries)
