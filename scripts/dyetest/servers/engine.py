"""Real dbt on a server."""

from collections.abc import Iterator
from contextlib import contextmanager

from dyetest.dbt_api.session import Dbt
from dyetest.engines.baseline import Baseline, run_by_dbt
from dyetest.engines.database import Database
from dyetest.engines.real_dbt import DbtEngine
from dyetest.engines.records import NodeRun
from dyetest.project import Node
from dyetest.servers.overlay import ServerOverlay


class ServerEngine(DbtEngine):
    def __init__(self, dbt: Dbt, overlay: ServerOverlay, baseline: Baseline) -> None:
        self._dbt, self._overlay, self.baseline = dbt, overlay, baseline

    @contextmanager
    def opened(self) -> Iterator[Database]:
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
        copy = server.link.relation(f"{server.seat.clean_prefix}0", f"dyetest_earlier_{number}")
        server.copy(str(node.relation), copy)
        return str(copy)
