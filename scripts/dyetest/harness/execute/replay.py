"""Running dbt's compiled SQL again in an overlay, only where a change has made a difference."""

from collections.abc import Iterator, Sequence, Set
from contextlib import contextmanager

import duckdb

from dyetest.common.errors import gist
from dyetest.common.sql import Columns
from dyetest.databases.base import Database
from dyetest.dbt.graph import Node
from dyetest.harness.checks.check import Bench
from dyetest.harness.checks.kinds import check_of
from dyetest.harness.driver.warm_dbt import Dbt
from dyetest.harness.execute.rendering import Renderer
from dyetest.harness.model.baseline import Baseline, run_by_dbt
from dyetest.harness.model.change import Experiment, Patch
from dyetest.harness.model.clock import Clock
from dyetest.harness.model.records import Declined, NodeRun, Trial
from dyetest.harness.observe.observer import Observer, Watcher
from dyetest.harness.observe.samples import take_failing_rows
from dyetest.harness.workspaces.obstacles import node_obstacle
from dyetest.harness.workspaces.overlay import Overlay

_FEW_ROWS = 200_000
_MOST_FAILING_ROWS = 10


class Replay(Bench):
    """Its methods raise Declined as soon as they reach something that can't be replayed."""

    def __init__(self, dbt: Dbt, overlay: Overlay, baseline: Baseline) -> None:
        super().__init__(overlay.db, baseline)
        self._dbt, self._overlay = dbt, overlay
        overlay.restore_all_but([])
        self._renderer = Renderer(dbt, overlay, baseline)
        self._edited: Set[str] = frozenset()
        self._clean_columns: dict[str, Columns] = {}
        nodes = [node for node in baseline.project.in_order(baseline.scope.nodes) if run_by_dbt(node)]
        self._obstacles = {node.id: self._obstacle(node) for node in nodes if node.kind != "seed"}
        self._untried = [node for node in nodes if node.kind != "seed" and not self._obstacles[node.id]]
        for node in (node for node in self._untried if node.contract):
            self._try_outside_dbt(node)

    def run(self, experiment: Experiment, watchers: Sequence[Watcher]) -> Trial:
        baseline, change, trial = self.baseline, experiment.change, Trial("replay")
        reach = baseline.reach(change)
        self._try_the_rest()
        self._overlay.make_way_for(baseline.roots_of(change), reach)
        patch = change.patch(self.db.local, baseline, trial)
        if patch is None:
            return trial
        with self._patched(patch):
            trial.selects = dict(patch.rows)
            self._renderer.forget_answers()
            observer = Observer(self.db, baseline, change, trial)
            for node in reach:
                if node.kind != "test" or node.relation:
                    self._renderer.forget_answers()
                if not run_by_dbt(node) or observer.is_blocked(node):
                    observer.pass_through(node)
                elif observer.is_reached(node):
                    observer.see(node, self._run_node(node))
                else:
                    self._overlay.restore(node)
        observer.finish(experiment, watchers)
        return trial

    def evaluate(self, experiment: Experiment, tests: Set[str], earlier: Trial) -> Trial:
        """Only these tests, after a trial on other data. Models are views, so only the columns needed are read."""
        baseline, trial, project = self.baseline, Trial("replay", earlier.rows), self.baseline.project
        wanted = project.above(tests).union(tests)
        self._try_the_rest()
        self._overlay.restore_all_but([])
        # An input has the same name in every build, so the earlier SELECT serves, unless it reads a copy.
        is_own = bool(earlier.selects) and not experiment.change.models
        is_own &= not any("temp.dyetest_" in one or "read_csv(" in one for one in earlier.selects.values())
        patch = Patch(earlier.selects) if is_own else experiment.change.patch(self.db.local, baseline, trial)
        if patch is None:
            return Trial("replay")
        with self._patched(patch, as_views=is_own):
            for node in baseline.reach(patch):
                if node.id in wanted and (node.freshness or run_by_dbt(node)):
                    self._renderer.forget_answers()
                    rows = baseline.contents[node.id].rows if node.id in baseline.contents else 0
                    is_worth_storing = (rows or 0) <= _FEW_ROWS and len(project.children[node.id] & wanted) > 1
                    run = self._run_node(node, as_view=not is_worth_storing)
                    if run.status not in ("ok", baseline.run_of(node.id).status):
                        trial.runs[node.id] = run
        if experiment.samples:
            take_failing_rows(self.db, trial, _MOST_FAILING_ROWS)
        return trial

    def rebuild(self, patch: Patch) -> dict[str, NodeRun]:
        """Runs every node that the patch reaches, changed or not."""
        self._overlay.restore_all_but([])
        nodes = [node for node in self.baseline.reach(patch) if run_by_dbt(node)]
        if obstacle := next(filter(None, (self._obstacles[node.id] for node in nodes)), None):
            raise Declined(obstacle)
        self._renderer.check_repeatable([node for node in nodes if node.kind == "model"])
        runs = {}
        with self._patched(patch):
            for node in nodes:
                self._renderer.forget_answers()
                runs[node.id] = self._run_node(node)
                if runs[node.id].status == "error":
                    raise Declined(f"{node.name} fails, and dbt knows what to skip then")
        return runs

    @contextmanager
    def at(self, clock: Clock) -> Iterator[Database]:
        """Queries meanwhile draw other random numbers."""
        usual, self.db.preamble = self.db.preamble, clock.preamble
        try:
            yield self.db
        finally:
            self.db.preamble = usual

    def compiled(self, node: Node) -> NodeRun:
        rendered = self._renderer.render(node, self._edited)
        if node.kind != "test" or node.relation:
            self._renderer.forget_answers()
        return rendered

    def stored(self, node: Node, what: str, select: str) -> str:
        self._overlay.create(node, what, select)
        return str(node.relation)

    @contextmanager
    def _patched(self, patch: Patch, as_views: bool = False) -> Iterator[None]:
        self._overlay.inject(patch.rows, as_views)
        self._edited = patch.models
        with self._dbt.edited(patch.sql):
            yield

    def _obstacle(self, node: Node) -> str | None:
        if reason := node_obstacle(self.baseline, node):
            return f"{node.name} {reason}"
        return f"{node.name} writes to the database while it is compiled" if self._renderer.writes(node) else None

    def _try_the_rest(self) -> None:
        """An error is a fault's doing only if the node runs here on clean data."""
        if self._untried and not self.baseline.was_replayed:
            self._overlay.restore_all_but([])
            for node in self._untried:
                self._try_outside_dbt(node)
            self._untried = []

    def _try_outside_dbt(self, node: Node) -> None:
        try:
            self._clean_columns[node.id] = self._columns(self.baseline.run_of(node.id).sql)
        except duckdb.Error:
            self._obstacles[node.id] = f"{node.name} does not run outside dbt"

    def _columns(self, sql: str) -> Columns:
        return self.db.columns(f"(\n{sql}\n) as dyetest_node")

    def _run_node(self, node: Node, as_view: bool = False) -> NodeRun:
        if obstacle := self._obstacles.get(node.id):
            raise Declined(obstacle)
        if node.keeps_state:
            # So that is_incremental() is false, as in a first load.
            self._overlay.drop(node)
        try:
            check = check_of(node)
            return check.evaluate(self) if check else self._build(node, as_view)
        except (duckdb.InternalException, duckdb.FatalException, duckdb.OutOfMemoryException):
            raise
        except duckdb.Error as error:
            return NodeRun("error", message=gist(error))

    def _build(self, node: Node, as_view: bool) -> NodeRun:
        rendered = self.compiled(node)
        if rendered.status == "error":
            return rendered
        sql = rendered.sql
        if node.contract and self._columns(sql) != self._clean_columns[node.id]:
            raise Declined(f"{node.name} has a contract, and its columns changed")
        if node.materialized == "snapshot":
            clean = self.baseline.run_of(node.id)
            self._overlay.create(node, "table", clean.created_as.replace(clean.sql, sql))
        elif node.materialized == "view" or as_view:
            self._overlay.create(node, "view", sql)
        elif node.contract:
            self._overlay.fill(node, sql)
        else:
            self._overlay.create(node, "table", sql)
        return NodeRun()
