"""Compiled SQL stays true only while the database gives the same answers to what was asked to compile it."""

import re
from collections import deque
from dataclasses import dataclass

import duckdb

from dyetest.dbt_api.session import Dbt
from dyetest.engines.baseline import Baseline
from dyetest.engines.database import Database, any_writes
from dyetest.engines.records import NodeRun
from dyetest.project import Node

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
                    [self._remember(self.questions(node), baseline.run_of(node.id))], _MAX_RENDERINGS
                )

    def questions(self, node: Node) -> list[str]:
        asking = [*sorted(self._baseline.ephemerals_in(node)), node.id]
        return [question for node_id in asking for question in self._baseline.run_of(node_id).questions]

    def writes(self, node: Node) -> bool:
        return any_writes(self._db, self.questions(node))

    def forget_answers(self) -> None:
        """To be called whenever the database changes."""
        self._answers = {}

    def render(self, node: Node) -> NodeRun:
        """The node's SQL for the database as it is now. dbt is asked only for answers that are new."""
        for known in self._known[node.id]:
            if all(self._ask(question) == answer for question, answer in known.answers.items()):
                return known.run
        run = self._dbt.render(node.id, self._baseline.ephemerals_in(node))
        if any_writes(self._db, run.questions):
            raise NeedsDbt(f"{node.name} writes to the database while it is compiled")
        listings = [text for text in run.questions if lists_relations(text) and not _OWN_CATALOG_ONLY.search(text)]
        # On a server, dbt builds in the same overlay, and is told the same.
        if listings and not self._baseline.server:
            raise NeedsDbt(f"{node.name} lists the database's relations while it is compiled")
        self._known[node.id].append(self._remember(run.questions, run))
        return run

    def _remember(self, questions: list[str], run: NodeRun) -> _Rendering:
        return _Rendering({question: self._ask(question) for question in questions}, run)

    def _ask(self, question: str) -> str:
        if question not in self._answers:
            try:
                self._answers[question] = self._db.answer(question)
            except duckdb.Error as error:
                self._answers[question] = repr(error)
        return self._answers[question]


def lists_relations(sql: str) -> bool:
    return bool(_LISTS_RELATIONS.search(sql))
