"""Real dbt on a server."""

from collections.abc import Iterator
from contextlib import contextmanager

from dyetest.databases.base import Database
from dyetest.dbt.graph import Node
from dyetest.harness.backends.server.overlay import ServerOverlay
from dyetest.harness.driver.warm_dbt import Dbt
from dyetest.harness.engines.real_dbt import DbtEngine
from dyetest.harness.model.baseline import Baseline, run_by_dbt
from dyetest.harness.model.records import NodeRun


class ServerEngine(DbtEngine):
    def __init__(self, dbt: Dbt, overlay: ServerOverlay, baseline: Baseline) -> None:
        self._dbt, self._overlay, self.baseline = dbt, overlay, baseline

    @contextmanager
    def opened(self) -> Iterator[Database]:
        self._overlay.db.preamble = self.baseline.clock.preamble
        yield self._overlay.db

    def build(self, db: Database, selects: dict[str, str], from_nothing: bool = True) -> dict[str, NodeRun]:
        roots = {node_id for name in selects for node_id in self.baseline.scope.inputs[name].ids}
        reach = self.baseline.reach(roots)
        self._overlay.make_way_for(roots, reach)
        self._overlay.inject(selects)
        built = [node for node in reach if run_by_dbt(node)]
        for node in (node for node in built if node.relation and (from_nothing or not node.keeps_state)):
            self._overlay.hand_over(node)
        return self._dbt.build({node.id for node in built})

    def keep(self, db: Database, node: Node, number: int) -> str:
        server = self._overlay.server
        copy = server.relation(f"{server.worker.clean_prefix}0", f"dyetest_earlier_{number}")
        server.copy(str(node.relation), copy)
        return str(copy)
