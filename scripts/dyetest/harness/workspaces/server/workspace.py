"""A workspace on a server. dbt and replay both work in one overlay."""

from collections.abc import Iterator, Mapping, Set
from contextlib import contextmanager
from dataclasses import dataclass

from dyetest.databases.base import Database
from dyetest.databases.server import Server
from dyetest.dbt.graph import Node
from dyetest.harness.driver.warm_dbt import Dbt
from dyetest.harness.model.baseline import Baseline, run_by_dbt
from dyetest.harness.model.change import Patch
from dyetest.harness.model.records import NodeRun
from dyetest.harness.workspaces.server.overlay import InPlace, ServerOverlay
from dyetest.harness.workspaces.server.sample_build import store_in_clean
from dyetest.harness.workspaces.workspace import Workspace


@dataclass
class Schemas:
    """A worker's own. Its workspaces take turns in them."""

    server: Server
    shown: ServerOverlay | None = None
    has_functions: bool = False


class ServerWorkspace(Workspace):
    def __init__(self, dbt: Dbt, schemas: Schemas, baseline: Baseline) -> None:
        super().__init__(dbt, baseline)
        self._schemas, self._server = schemas, schemas.server
        self._overlay: ServerOverlay | None = None

    @contextmanager
    def opened(self) -> Iterator[Database]:
        yield self.overlay().db

    def replay_obstacle(self) -> str | None:
        return None if self._server.can_replay else f"there is no replay on {self.dbt.adapter().type()}"

    def overlay(self, anew: bool = False) -> ServerOverlay:
        schemas = self._schemas
        self._server.claim()
        self._server.preamble = self.dbt.clock.preamble
        if schemas.shown and schemas.shown is not self._overlay:
            schemas.shown.clear()
        overlay = schemas.shown = self._overlay = self._overlay or self._new_overlay()
        functions = self.baseline.project.of_kind("function") & self.baseline.scope.nodes
        if functions and not schemas.has_functions:
            overlay.restore_all_but([])
            self.dbt.build(functions)
            schemas.has_functions = True
        return overlay

    def _new_overlay(self) -> ServerOverlay:
        return ServerOverlay(self._server, self.baseline)

    def build(self, db: Database, patch: Patch) -> dict[str, NodeRun]:
        overlay, reach = self.overlay(), self.baseline.reach(patch)
        overlay.make_way_for(self.baseline.roots_of(patch), reach)
        overlay.inject(patch.rows)
        for node in (node for node in reach if node.id in self.baseline.earlier):
            overlay.rewind(node, self.baseline.earlier[node.id])
        return self.load(db, {}, reach, {node.id for node in reach} - self.baseline.earlier.keys())

    def load(self, db: Database, rows: Mapping[str, str], nodes: list[Node], anew: Set[str]) -> dict[str, NodeRun]:
        overlay, built = self.overlay(), [node for node in nodes if run_by_dbt(node)]
        overlay.inject(rows)
        for node in (node for node in built if node.relation and (node.id in anew or not node.increment)):
            overlay.hand_over(node)
        return self.dbt.build({node.id for node in built})

    def put(self, db: Database, node: Node, source: str) -> None:
        self.overlay().create(node, "table", f"select * from {source}")

    def keep(self, db: Database, select: str, name: str) -> str:
        return store_in_clean(self._server, name, select)


class CleanWorkspace(ServerWorkspace):
    """For building in the clean schemas themselves."""

    def __init__(self, dbt: Dbt, server: Server, baseline: Baseline) -> None:
        super().__init__(dbt, Schemas(server, has_functions=True), baseline)
        self._overlay = InPlace(server, baseline)
