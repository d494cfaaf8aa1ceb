"""One clean build, and a place in which to patch it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Set
from contextlib import AbstractContextManager, nullcontext

from dyetest.databases.base import Database
from dyetest.dbt.graph import Node
from dyetest.harness.driver.warm_dbt import Dbt
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.change import Change, Patch
from dyetest.harness.model.records import NodeRun, Trial
from dyetest.harness.workspaces.overlay import Overlay


class CannotPatch(Exception):
    """No executor can make the change in this workspace. The message says why."""


class Workspace(ABC):
    """Each patch undoes what the one before left."""

    def __init__(self, dbt: Dbt, baseline: Baseline) -> None:
        self.dbt, self.baseline = dbt, baseline

    @abstractmethod
    def opened(self) -> AbstractContextManager[Database]:
        """The database that dbt builds in."""

    def clean_attached(self, db: Database) -> AbstractContextManager[None]:
        """While the clean inputs and copies can be read."""
        return nullcontext()

    @abstractmethod
    def build(self, db: Database, patch: Patch) -> dict[str, NodeRun]:
        """Applies the patch's rows, and has dbt build and test what it reaches. Its SQL is for `Dbt.edited`."""

    @abstractmethod
    def load(self, db: Database, rows: Mapping[str, str], nodes: list[Node], anew: Set[str]) -> dict[str, NodeRun]:
        """Gives inputs these rows, and has dbt build the nodes on top of what is there, or `anew`."""

    @abstractmethod
    def put(self, db: Database, node: Node, source: str) -> None:
        """Gives a model the rows of another table."""

    @abstractmethod
    def keep(self, db: Database, select: str, name: str) -> str:
        """Copies rows into the clean build. Returns where to read them."""

    @abstractmethod
    def replay_obstacle(self) -> str | None:
        """Why no change can be replayed here."""

    @abstractmethod
    def overlay(self, anew: bool) -> Overlay:
        """Ready for replay. `anew` asks for another one, if an error may have spoilt the last."""

    def check_possible(self, change: Change) -> None:  # noqa: B027
        """Raises CannotPatch if that is known beforehand."""

    def has_undone(self, db: Database, change: Change, runs: Mapping[str, NodeRun]) -> bool:
        """Whether a hook of this build loaded the changed input again."""
        return False

    def run_outside_checks(self, change: Change, trial: Trial) -> None:  # noqa: B027
        """After a build, once the database is closed."""
