"""Replay on the mirror. Whatever DuckDB can't vouch for raises NeedsDbt, and goes to the server."""

from dyetest.common.sql import Columns, Connection, family
from dyetest.dbt.graph import Node
from dyetest.harness.backends.duckdb.overlay import DuckDBOverlay
from dyetest.harness.backends.local.mirror import LOCAL
from dyetest.harness.backends.server.overlay import types_to_send
from dyetest.harness.driver.warm_dbt import Dbt
from dyetest.harness.engines.rendering import NeedsDbt
from dyetest.harness.engines.replay import ReplayEngine
from dyetest.harness.model.baseline import Mirror
from dyetest.harness.model.records import Experiment, NodeRun, Trial


class LocalEngine(ReplayEngine):
    def __init__(self, dbt: Dbt, db: Connection, mirror: Mirror) -> None:
        self._mirror = mirror
        db.execute(f"attach ':memory:' as {LOCAL}; use {LOCAL}")
        super().__init__(dbt, DuckDBOverlay(db, mirror.baseline), mirror.baseline)

    def run(self, experiment: Experiment) -> Trial:
        baseline = self._baseline
        reach = baseline.reach(baseline.roots_of(experiment.change))
        for rule in (node for node in reach if node.freshness and node.id in self._mirror.obstacles):
            raise NeedsDbt(self._mirror.obstacles[rule.id])
        trial = super().run(experiment)
        if any(node.freshness and node.id in trial.runs and trial.runs[node.id].status == "error" for node in reach):
            raise NeedsDbt("a freshness rule raises an error in DuckDB")
        trial.engine = "local"
        return trial

    def _inject(self, selects: dict[str, str]) -> None:
        super()._inject(selects)
        for name in selects:
            table, found = self._baseline.tables[name], self._baseline.scope.inputs[name]
            if table.collations or found.ids & self._baseline.primary_keys.keys():
                raise NeedsDbt(f"{name} has a collation or a primary key")
            # It raises what the upload would.
            types_to_send(self._db.local, str(found.relation), table, self._baseline.dialect)

    def _obstacle(self, node: Node) -> str | None:
        return self._mirror.obstacles.get(node.id)

    def _run_node(self, node: Node, as_view: bool = False) -> NodeRun:
        if obstacle := self._obstacles[node.id]:
            raise NeedsDbt(obstacle)
        typed, lost, retyped = self._mirror.typed[node.id], set[str](), set[str]()
        for clean, now in self._columns_read_by(node):
            lost |= clean.keys() - now.keys()
            retyped |= {name.lower() for name in clean.keys() & now.keys() if _is_retyped(clean[name], now[name])}
            is_recased = any(name.lower() in map(str.lower, now) for name in clean.keys() - now.keys())
            if is_recased or (typed is None and list(clean) != list(now)):
                raise NeedsDbt(f"the columns that {node.name} reads have changed")
        if retyped if typed is None else retyped & typed:
            raise NeedsDbt(f"a column that {node.name} computes with has another type")
        run = super()._run_node(node, as_view)
        is_missing_column = "Binder Error" in run.message and any(name.lower() in run.message.lower() for name in lost)
        if run.status == "error" and not is_missing_column:
            raise NeedsDbt(f"{node.name} meets a value that the server may treat otherwise")
        return run

    def _columns_read_by(self, node: Node) -> list[tuple[Columns, Columns]]:
        """Of each parent, on clean data and now."""
        baseline = self._baseline
        readers = baseline.project.in_order({node.id, *baseline.ephemerals_in(node)})
        parents = baseline.project.in_order(
            {one for reader in readers for one in reader.parents} & baseline.contents.keys()
        )
        return [(baseline.contents[one.id].columns, self._db.columns(str(one.relation))) for one in parents]


def _is_retyped(clean: str, now: str) -> bool:
    """Every database takes an exact number with decimals where it takes a whole one, or else DuckDB refuses it too."""
    return family(clean) != family(now) and (family(clean), family(now)) != ("integer", "decimal")
