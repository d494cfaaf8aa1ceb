"""Replay on the mirror. Whatever DuckDB can't vouch for is declined, and goes to the server."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import duckdb

from dyetest.common.errors import gist
from dyetest.common.sql import Columns, Connection, family
from dyetest.dbt.graph import Node
from dyetest.harness.driver.warm_dbt import Dbt
from dyetest.harness.execute.replay import Replay
from dyetest.harness.model.baseline import Mirror
from dyetest.harness.model.change import Experiment, Patch
from dyetest.harness.model.records import Declined, NodeRun, Trial
from dyetest.harness.observe.observer import Watcher
from dyetest.harness.workspaces.duckdb.overlay import DuckDBOverlay
from dyetest.harness.workspaces.local.mirror import LOCAL
from dyetest.harness.workspaces.server.overlay import types_to_send
from dyetest.harness.workspaces.site import Site


class LocalExecutor:
    def __init__(self, site: Site, mirror: Mirror, watchers: Sequence[Watcher]) -> None:
        self._site, self._mirror, self._watchers = site, mirror, watchers
        self._replay: _LocalReplay | None = None

    def run(self, experiment: Experiment) -> Trial:
        obstacles, reach = self._mirror.obstacles, self._mirror.baseline.reach(experiment.change)
        for rule in (node for node in reach if node.freshness and node.id in obstacles):
            raise Declined(obstacles[rule.id])
        try:
            self._replay = self._replay or _LocalReplay(self._site.dbt, self._site.new_duckdb(), self._mirror)
            trial = self._replay.run(experiment, self._watchers)
        except duckdb.Error as error:
            self._replay = None
            raise Declined(f"the local engine failed: {gist(error)}") from None
        if any(node.freshness and node.id in trial.runs and trial.runs[node.id].status == "error" for node in reach):
            raise Declined("a freshness rule raises an error in DuckDB")
        trial.engine = "local"
        return trial


class _LocalReplay(Replay):
    def __init__(self, dbt: Dbt, db: Connection, mirror: Mirror) -> None:
        self._mirror = mirror
        db.execute(f"attach ':memory:' as {LOCAL}; use {LOCAL}")
        super().__init__(dbt, DuckDBOverlay(db, mirror.baseline), mirror.baseline)

    @contextmanager
    def _patched(self, patch: Patch, as_views: bool = False) -> Iterator[None]:
        if patch.sql:
            raise Declined("edited SQL is not proven locally")
        with super()._patched(patch, as_views):
            for name in patch.rows:
                table, found = self.baseline.tables[name], self.baseline.scope.inputs[name]
                if table.collations or found.ids & self.baseline.primary_keys.keys():
                    raise Declined(f"{name} has a collation or a primary key")
                # It raises what the upload would.
                types_to_send(self.db.local, str(found.relation), table, self.baseline.dialect)
            yield

    def _obstacle(self, node: Node) -> str | None:
        return self._mirror.obstacles.get(node.id)

    def _run_node(self, node: Node, as_view: bool = False, rewinds: bool = True) -> NodeRun:
        if obstacle := self._obstacles[node.id]:
            raise Declined(obstacle)
        typed, lost, retyped = self._mirror.typed[node.id], set[str](), set[str]()
        for clean, now in self._columns_read_by(node):
            lost |= clean.keys() - now.keys()
            retyped |= {name.lower() for name in clean.keys() & now.keys() if _is_retyped(clean[name], now[name])}
            is_recased = any(name.lower() in map(str.lower, now) for name in clean.keys() - now.keys())
            if is_recased or (typed is None and list(clean) != list(now)):
                raise Declined(f"the columns that {node.name} reads have changed")
        if retyped if typed is None else retyped & typed:
            raise Declined(f"a column that {node.name} computes with has another type")
        run = super()._run_node(node, as_view)
        is_missing_column = "Binder Error" in run.message and any(name.lower() in run.message.lower() for name in lost)
        if run.status == "error" and not is_missing_column:
            raise Declined(f"{node.name} meets a value that the server may treat otherwise")
        return run

    def _columns_read_by(self, node: Node) -> list[tuple[Columns, Columns]]:
        """Of each parent, on clean data and now."""
        baseline = self.baseline
        readers = baseline.project.in_order({node.id, *baseline.ephemerals_in(node)})
        parents = baseline.project.in_order(
            {one for reader in readers for one in reader.parents} & baseline.contents.keys()
        )
        return [(baseline.contents[one.id].columns, self.db.columns(str(one.relation))) for one in parents]


def _is_retyped(clean: str, now: str) -> bool:
    """Every database takes an exact number with decimals where it takes a whole one, or else DuckDB refuses it too."""
    return family(clean) != family(now) and (family(clean), family(now)) != ("integer", "decimal")
