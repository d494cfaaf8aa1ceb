"""A test node that can be evaluated without dbt, and what it needs of a workspace."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from dyetest.databases.base import Database
from dyetest.dbt.graph import Node
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.records import NodeRun


@dataclass
class Bench:
    """A workspace with a change in place. This one stores nothing, and has each node's clean SQL."""

    db: Database
    baseline: Baseline

    def compiled(self, node: Node) -> NodeRun:
        return self.baseline.run_of(node.id)

    def stored(self, node: Node, what: str, select: str) -> str:
        """Makes the node's table or view, and returns where to read it."""
        return f"(\n{select}\n) as dyetest_stored"


@dataclass(frozen=True)
class Check(ABC):
    node: Node

    @abstractmethod
    def evaluate(self, bench: Bench) -> NodeRun:
        """Raises a database's error as it is, and Declined if only dbt can tell."""
