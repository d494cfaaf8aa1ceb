"""Running dbt's compiled SQL again in an overlay, only where a change has made a difference."""

import re
from collections.abc import Iterator, Sequence, Set
from contextlib import contextmanager, suppress

import duckdb

from dyetest.common.errors import gist
from dyetest.common.sql import Columns
from dyetest.databases.base import Database
from dyetest.dbt.graph import Node
from dyetest.harness.checks.check import Bench
from dyetest.harness.checks.kinds import check_of
from dyetest.harness.driver.warm_dbt import Dbt
from dyetest.harness.execute.nested_views import NestedViews
from dyetest.harness.execute.rendering import Renderer
from dyetest.harness.model.baseline import Baseline, run_by_dbt
from dyetest.harness.model.change import Experiment, Patch
from dyetest.harness.model.clock import Clock
from dyetest.harness.model.records import Declined, NodeRun, Trial
from dyetest.harness.observe.observer import Observer, Watcher
from dyetest.harness.observe.samples import take_failing_rows
from dyetest.harness.workspaces.obstacles import node_obstacle
from dyetest.harness.workspaces.overlay import Overlay

_CREATES = re.compile(r'^\s*create\s+(?:temporary\s+)?table\s+((?:"[^"]*"|[\w.])+)', re.I | re.M)
_FEW_ROWS = 200_000
_MOST_FAILING_ROWS = 10


class Replay(Bench):
    """Its methods raise Declined as soon as they reach something that can't be replayed."""

    def __init__(self, dbt: Dbt, overlay: Overlay, baseline: Baseline) -> None:
        super().__init__(overlay.db, baseline)
        self._dbt, self.overlay = dbt, overlay
        overlay.restore_all_but([])
        self._renderer = Renderer(dbt, overlay, baseline)
        self._views: NestedViews | None = None
        """While a patch is in place."""
        self._has_clean_columns = False
        """Whether all that the patch has reached so far is known to have them."""
        self._scripts: dict[str, list[str]] = {}
        self._clean_columns: dict[str, Columns] = {}
        nodes = [node for node in baseline.project.in_order(baseline.scope.nodes) if run_by_dbt(node)]
        self._obstacles = {node.id: self._obstacle(node) for node in nodes if node.kind != "seed"}
        self._untried = [node for node in nodes if node.kind != "seed" and not self._obstacles[node.id]]
        for node in (node for node in self._untried if node.contract or node.id in baseline.earlier):
            self._try_outside_dbt(node)

    def run(self, experiment: Experiment, watchers: Sequence[Watcher]) -> Trial:
        baseline, change, trial = self.baseline, experiment.change, Trial("replay")
        reach = baseline.reach(change)
        self._try_the_rest()
        self.overlay.make_way_for(baseline.roots_of(change), reach)
        patch = change.patch(self.db.local, baseline, trial)
        if patch is None:
            return trial
        with self._patched(patch):
            trial.selects = dict(patch.rows)
            self._renderer.forget_answers()
            observer = Observer(self.db, baseline, change, trial)
            has_clean_columns = self._keeps_columns(patch)
            for node in reach:
                self._has_clean_columns = has_clean_columns and not observer.saw_other_columns
                if node.kind != "test" or node.relation:
                    self._renderer.forget_answers()
                if not run_by_dbt(node) or observer.is_blocked(node):
                    observer.pass_through(node)
                elif observer.is_reached(node):
                    observer.see(node, self._run_node(node))
                else:
                    self.overlay.restore(node)
            observer.finish(experiment, watchers)
        return trial

    def evaluate(self, experiment: Experiment, tests: Set[str], earlier: Trial) -> Trial:
        """Only these tests, after a trial on other data. Models are views, so only the columns needed are read."""
        baseline, trial, project = self.baseline, Trial("replay", earlier.rows), self.baseline.project
        wanted = project.above(tests).union(tests)
        self._try_the_rest()
        self.overlay.restore_all_but([])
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
        self.overlay.restore_all_but([])
        nodes = [node for node in self.baseline.reach(patch) if run_by_dbt(node)]
        if obstacle := next(filter(None, (self._obstacles[node.id] for node in nodes)), None):
            raise Declined(obstacle)
        for node in (node for node in nodes if node.id in self.baseline.earlier):
            self.overlay.rewind(node, self.baseline.earlier[node.id])
        self._renderer.check_repeatable([node for node in nodes if node.kind == "model"])
        runs = {}
        with self._patched(patch):
            for node in nodes:
                self._renderer.forget_answers()
                runs[node.id] = self._run_node(node)
                if runs[node.id].status == "error":
                    raise Declined(f"{node.name} fails, and dbt knows what to skip then")
        return runs

    def step(self, node: Node) -> NodeRun:
        """One node of a load, on top of what the loads before have left."""
        self._renderer.forget_answers()
        return self._run_node(node, rewinds=False)

    def obstacle_among(self, nodes: list[Node]) -> str | None:
        self._try_the_rest()
        return next(filter(None, (self._obstacles.get(node.id) for node in nodes)), None)

    @contextmanager
    def at(self, clock: Clock) -> Iterator[Database]:
        """Queries meanwhile draw other random numbers."""
        usual, self.db.preamble = self.db.preamble, clock.preamble
        try:
            yield self.db
        finally:
            self.db.preamble = usual

    def compiled(self, node: Node) -> NodeRun:
        rendered = self._renderer.render(node)
        if node.kind != "test" or node.relation:
            self._renderer.forget_answers()
        return rendered

    def stored(self, node: Node, what: str, select: str) -> str:
        self.overlay.create(node, what, select)
        return str(node.relation)

    @contextmanager
    def _patched(self, patch: Patch, as_views: bool = False) -> Iterator[None]:
        if patch.unique_keys:
            raise Declined("dbt merges rows with other SQL for another unique_key")
        self.overlay.inject(patch.rows, as_views)
        self._views = NestedViews(self.baseline)
        try:
            with self._dbt.edited(patch):
                yield
        finally:
            self._views, self._has_clean_columns = None, False

    def _keeps_columns(self, patch: Patch) -> bool:
        """Only on DuckDB, where a view outlives the tables that it reads."""
        baseline = self.baseline
        return baseline.dialect == "duckdb" and all(
            node.id in baseline.contents and baseline.contents[node.id].has_columns(self.db.columns(str(node.relation)))
            for node in baseline.project.in_order(baseline.ids_of(patch.rows))
        )

    def _obstacle(self, node: Node) -> str | None:
        if reason := node_obstacle(self.baseline, node):
            return f"{node.name} {reason}"
        return f"{node.name} writes to the database while it is compiled" if self._renderer.writes(node) else None

    def _try_the_rest(self) -> None:
        """An error is a fault's doing only if the node runs here on clean data."""
        if self._untried and not self.baseline.was_replayed:
            self.overlay.restore_all_but([])
            for node in self._untried:
                self._try_outside_dbt(node)
            self._untried = []

    def _try_outside_dbt(self, node: Node) -> None:
        try:
            sql = self.baseline.run_of(node.id).sql
            self._clean_columns[node.id] = self._columns(sql)
            if earlier := self.baseline.earlier.get(node.id):
                self.overlay.rewind(node, earlier)
                self._add_rows(node, sql)
        except duckdb.Error:
            self._obstacles[node.id] = f"{node.name} does not run outside dbt"
        self.overlay.restore_all_but([])

    def _columns(self, sql: str) -> Columns:
        return self.db.columns(f"(\n{sql}\n) as dyetest_node")

    def _run_node(self, node: Node, as_view: bool = False, rewinds: bool = True) -> NodeRun:
        if obstacle := self._obstacles.get(node.id):
            raise Declined(obstacle)
        if earlier := self.baseline.earlier.get(node.id):
            if rewinds:
                self.overlay.rewind(node, earlier)
        elif node.keeps_state:
            # So that is_incremental() is false, as in a first load.
            self.overlay.drop(node)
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
        if node.increment and node.id in self.baseline.earlier:
            # Elsewhere than on DuckDB, dbt also widens a text column that has become too short.
            may_alter = node.increment.follows_columns or self.db.dialect != "duckdb"
            if may_alter and self._columns(sql) != self._clean_columns[node.id]:
                raise Declined(f"the columns of {node.name} changed, so dbt may alter its table")
            self._add_rows(node, sql)
        elif node.materialized == "snapshot":
            self.overlay.create(node, "table", self._around(node, self.baseline.run_of(node.id).created_as, sql))
        elif node.materialized == "view" or as_view:
            self._create_view(node, sql, may_store=not as_view)
        elif node.contract:
            self.overlay.fill(node, sql)
        else:
            self.overlay.create(node, "table", sql)
        return NodeRun()

    def _create_view(self, node: Node, sql: str, may_store: bool) -> None:
        if self._views:
            self._views.note(node, sql)
            if may_store and self._views.is_worth_storing(node):
                # A value that can't be computed is an error only for those who read it.
                with suppress(duckdb.DataError, duckdb.ProgrammingError):
                    return self.overlay.create(node, "table", sql)
        definition = self.baseline.definition(node) if self._has_clean_columns else None
        if definition and definition.is_view and sql == self.baseline.run_of(node.id).sql:
            self.overlay.restore(node)  # The clean view reads its parents by name, so it shows the fault as it is.
        else:
            self.overlay.create(node, "view", sql)

    def _add_rows(self, node: Node, sql: str) -> None:
        """Sends what the materialization did in the clean build."""
        if node.id not in self._scripts:
            self._scripts[node.id] = [
                one for one in self.baseline.run_of(node.id).script if not self.db.only_reads(one)
            ]
        script = self._scripts[node.id]
        try:
            for statement in script:
                self.db.fetch(self._around(node, statement, sql))
        finally:
            # dbt leaves its staging table to go with its connection.
            for staged in (name for statement in script for name in _CREATES.findall(statement)[:1]):
                self.db.fetch(f"drop table if exists {staged}")

    def _around(self, node: Node, statement: str, sql: str) -> str:
        """A statement of the clean build, with other SQL for the model, and at the time that dbt's clock shows."""
        parts = statement.split(self.baseline.run_of(node.id).sql)
        return sql.join(self.baseline.clock.moved(part, self._dbt.clock) for part in parts)
