"""Running one load after another in a workspace: by replay, or else by dbt."""

from collections.abc import Callable, Iterator, Mapping, Set
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Literal, Protocol, TypeVar

from dyetest.databases.base import Database
from dyetest.dbt.graph import Node
from dyetest.harness.execute.executors import Executors
from dyetest.harness.execute.replay import Replay
from dyetest.harness.model.baseline import Baseline, run_by_dbt
from dyetest.harness.model.change import Patch
from dyetest.harness.model.records import Declined, EngineChoice, NodeRun
from dyetest.harness.workspaces.workspace import Workspace

T = TypeVar("T")


class Loader(Protocol):
    db: Database
    engine: Literal["dbt", "replay"]

    def load(self, rows: Mapping[str, str], nodes: list[Node], anew: Set[str]) -> dict[str, NodeRun]:
        """As `Workspace.load`."""

    def put(self, node: Node, source: str) -> None: ...


class Loaders:
    """On a clean build from scratch."""

    def __init__(self, executors: Executors, engine: EngineChoice, adding: Baseline | None = None) -> None:
        self._executors, self._engine = executors, engine
        self.adding = adding or _with_incremental_runs(executors.workspace)
        """The baseline with each incremental model's other SQL."""

    def can_replay(self, nodes: list[Node]) -> bool:
        with suppress(Declined), self._replaying(nodes):
            return True
        return False

    def run(self, nodes: list[Node], task: Callable[[Loader], T]) -> T:
        """The task starts from the clean build, and builds no other nodes than these."""
        with suppress(Declined), self._replaying(nodes) as loader:
            loader.first.overlay.restore_all_but([])
            return task(loader)
        workspace = self._executors.workspace
        with workspace.opened() as db:
            workspace.build(db, Patch())
            return task(_ByDbt(db, workspace))

    @contextmanager
    def _replaying(self, nodes: list[Node]) -> Iterator["_Replayed"]:
        executors = self._executors
        if self._engine == "dbt":
            raise Declined("--engine dbt")
        with executors.replay.replaying() as first:
            with executors.on(self.adding), executors.replay.replaying() as later:
                if obstacle := first.obstacle_among(nodes) or later.obstacle_among(nodes):
                    raise Declined(obstacle)
            if any(first.db.only_reads(hook) for node in nodes for hook in self.adding.run_of(node.id).hooks):
                raise Declined("a hook that asks its table gets another answer after each load")
            yield _Replayed(first.db, first, later)


def _with_incremental_runs(workspace: Workspace) -> Baseline:
    """One run with nothing new shows what dbt sends for each model."""
    baseline = workspace.baseline
    models = [node for node in baseline.incremental_models() if node.id in baseline.copies]
    with workspace.opened() as db:
        workspace.build(db, Patch())
        with workspace.clean_attached(db):
            for node in models:
                workspace.put(db, node, baseline.copies[node.id])
        runs = workspace.load(db, {}, models, set())
    earlier = {node.id: baseline.copies[node.id] for node in models}
    return replace(baseline, runs={**baseline.runs, **runs}, earlier=earlier, was_replayed=True)


@dataclass
class _Replayed:
    db: Database
    first: Replay
    later: Replay
    engine: Literal["dbt", "replay"] = "replay"

    def load(self, rows: Mapping[str, str], nodes: list[Node], anew: Set[str]) -> dict[str, NodeRun]:
        self.first.overlay.inject(rows)
        runs: dict[str, NodeRun] = {}
        unbuilt: set[str] = set()
        for node in (node for node in nodes if run_by_dbt(node)):
            replay = self.later if node.increment and node.id not in anew else self.first
            if replay is self.later and node.id not in unbuilt and not self._has_its_clean_columns(node):
                raise Declined(f"{node.name} has other columns on fewer rows, so dbt would send other SQL")
            runs[node.id] = NodeRun("skipped") if node.id in unbuilt else replay.step(node)
            if runs[node.id].status == "error":
                unbuilt |= self.first.baseline.project.below([node.id])
        return runs

    def _has_its_clean_columns(self, node: Node) -> bool:
        clean = self.first.baseline.contents.get(node.id)
        return clean is None or self.db.columns(str(node.relation)).keys() == clean.columns.keys()

    def put(self, node: Node, source: str) -> None:
        self.first.overlay.create(node, "table", f"select * from {source}")


@dataclass
class _ByDbt:
    db: Database
    workspace: Workspace
    engine: Literal["dbt", "replay"] = "dbt"

    def load(self, rows: Mapping[str, str], nodes: list[Node], anew: Set[str]) -> dict[str, NodeRun]:
        return self.workspace.load(self.db, rows, nodes, anew)

    def put(self, node: Node, source: str) -> None:
        self.workspace.put(self.db, node, source)
