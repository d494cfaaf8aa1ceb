"""The fast engine: runs dbt's compiled SQL again, only where the fault has changed something."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal

import duckdb

from dyetest.common.errors import gist
from dyetest.common.sql import Columns
from dyetest.databases.base import Database
from dyetest.dbt.graph import Node, Rule
from dyetest.harness.driver.warm_dbt import Dbt
from dyetest.harness.engines.freshness import judge_freshness
from dyetest.harness.engines.inputs import changed_inputs
from dyetest.harness.engines.observe import Observer
from dyetest.harness.engines.overlay import Overlay
from dyetest.harness.engines.rendering import NeedsDbt, Renderer, lists_relations
from dyetest.harness.engines.samples import take_failing_rows
from dyetest.harness.model.baseline import Baseline, run_by_dbt
from dyetest.harness.model.clock import Clock
from dyetest.harness.model.records import PROJECT_HOOKS, Experiment, NodeRun, Trial

_ONLY_DEFINES = re.compile(r"(\s|--[^\n]*\n)*create\s+(or\s+replace\s+)?(macro|function|schema)\b", re.I)
_FEW_ROWS = 200_000
_MOST_FAILING_ROWS = 10
_ROWID = re.compile(r"\b(rowid|ctid)\b", re.I)


def whole_project_obstacle(baseline: Baseline) -> str | None:
    if baseline.has_plugins:
        return "the profile loads plugins or file systems"
    for hook in PROJECT_HOOKS:
        try:
            parts = [part.query for sql in baseline.run_of(hook).hooks for part in duckdb.extract_statements(sql)]
        except duckdb.Error:
            continue
        if not all(_ONLY_DEFINES.match(part) for part in parts):
            return f"the project has an {hook} hook"
    return None


def node_obstacle(baseline: Baseline, node: Node) -> str | None:
    """Why its compiled SQL is not all that dbt does for it."""
    run = baseline.run_of(node.id)
    reasons = {
        f"uses {node.special}": node.special,
        "adds to an earlier batch": node.id in baseline.earlier,
        "has a hook": run.hooks,
        "has a sql_header": run.has_header,
        f"is built with the project's own {run.own_macro}": run.own_macro,
        "is a snapshot of an unusual form": node.materialized == "snapshot" and run.created_as.count(run.sql) != 1,
        "reads the catalog or row ids": lists_relations(run.sql) or _ROWID.search(run.sql),
        "reads its own table": node.relation and str(node.relation) in re.sub(r"'[^']*'|--.*", "", run.sql),
    }
    return next((reason for reason, applies in reasons.items() if applies), None)


def reported_rows(rule: Rule, sql: str) -> str:
    return f"{sql}\n" + (f"limit {rule.limit}\n" if rule.limit is not None else "")


def verdict_query(rule: Rule, rows: str) -> str:
    calc = rule.fail_calc
    return f"select {calc}, {calc} {rule.warn_if}, {calc} {rule.error_if} from (\n{rows}) dbt_internal_test"


class ReplayEngine:
    def __init__(self, dbt: Dbt, overlay: Overlay, baseline: Baseline) -> None:
        self._baseline, self._overlay, self._db = baseline, overlay, overlay.db
        overlay.restore_all_but([])
        self._renderer = Renderer(dbt, self._db, baseline)
        self._clean_columns: dict[str, Columns] = {}
        nodes = [node for node in baseline.project.in_order(baseline.scope.nodes) if run_by_dbt(node)]
        self._obstacles = {node.id: self._obstacle(node) for node in nodes if node.kind != "seed"}
        self._untried = [node for node in nodes if node.kind != "seed" and not self._obstacles[node.id]]
        for node in (node for node in self._untried if node.contract):
            self._try_outside_dbt(node)

    def run(self, experiment: Experiment) -> Trial:
        """Raises NeedsDbt as soon as the fault reaches something that can't be replayed."""
        baseline, trial = self._baseline, Trial("replay")
        roots = baseline.roots_of(experiment.change)
        reach = baseline.reach(roots)
        self._try_the_rest()
        self._overlay.make_way_for(roots, reach)
        selects = changed_inputs(self._db.local, baseline, experiment.change, trial)
        if not selects:
            return trial
        self._inject(selects)
        trial.selects = selects if baseline.sample else {}
        self._renderer.forget_answers()
        observer = Observer(self._db, baseline, experiment.change, trial)
        for node in reach:
            if node.kind != "test" or node.relation:
                self._renderer.forget_answers()
            if not run_by_dbt(node) or observer.is_blocked(node):
                observer.pass_through(node)
            elif observer.is_reached(node):
                observer.see(node, self._run_node(node))
            else:
                self._overlay.restore(node)
        observer.finish(experiment)
        return trial

    def evaluate(self, experiment: Experiment, sampled: Trial) -> Trial:
        """Only the tests that the sample left open. Models are views, so that only the columns needed are read."""
        baseline, trial, project = self._baseline, Trial("replay"), self._baseline.project
        roots = baseline.roots_of(experiment.change)
        wanted = sampled.open.keys() | project.above(sampled.open)
        reach = [node for node in baseline.reach(roots) if node.id in wanted]
        self._try_the_rest()
        self._overlay.restore_all_but([])
        # An input has the same name in both builds, so the sample's SELECT serves, unless it reads a copy.
        selects, trial.rows = sampled.selects, sampled.rows
        is_own = bool(selects) and not any(
            "temp.dyetest_" in select or "read_csv(" in select for select in selects.values()
        )
        if not (is_own or (selects := changed_inputs(self._db.local, baseline, experiment.change, trial))):
            return Trial("replay")
        self._overlay.inject(selects, as_views=is_own)
        for node in reach:
            self._renderer.forget_answers()
            if node.freshness:
                run = judge_freshness(self._db, node.freshness, baseline.newest_loads[node.id])
            elif run_by_dbt(node):
                rows = baseline.contents[node.id].rows if node.id in baseline.contents else 0
                is_worth_storing = (rows or 0) <= _FEW_ROWS and len(project.children[node.id] & wanted) > 1
                run = self._run_node(node, as_view=not is_worth_storing)
            else:
                continue
            if run.status not in ("ok", baseline.run_of(node.id).status):
                trial.runs[node.id] = run
        if experiment.samples:
            take_failing_rows(self._db, trial, _MOST_FAILING_ROWS)
        return trial

    def rebuild(self, selects: dict[str, str]) -> dict[str, NodeRun]:
        """Runs every node downstream of these inputs, changed or not. The overlay must be clean now."""
        baseline = self._baseline
        roots = {node_id for name in selects for node_id in baseline.scope.inputs[name].ids}
        nodes = [node for node in baseline.reach(roots) if run_by_dbt(node)]
        if obstacle := next(filter(None, (self._obstacles[node.id] for node in nodes)), None):
            raise NeedsDbt(obstacle)
        self._renderer.check_repeatable([node for node in nodes if node.kind == "model"])
        self._overlay.inject(selects)
        runs = {}
        for node in nodes:
            self._renderer.forget_answers()
            runs[node.id] = self._run_node(node)
            if runs[node.id].status == "error":
                raise NeedsDbt(f"{node.name} fails, and dbt knows what to skip then")
        return runs

    @contextmanager
    def at(self, clock: Clock) -> Iterator[Database]:
        """Queries meanwhile draw other random numbers."""
        usual, self._db.preamble = self._db.preamble, clock.preamble
        try:
            yield self._db
        finally:
            self._db.preamble = usual

    def _inject(self, selects: dict[str, str]) -> None:
        self._overlay.inject(selects)

    def _obstacle(self, node: Node) -> str | None:
        if reason := node_obstacle(self._baseline, node):
            return f"{node.name} {reason}"
        return f"{node.name} writes to the database while it is compiled" if self._renderer.writes(node) else None

    def _try_the_rest(self) -> None:
        """An error is a fault's doing only if the node runs here on clean data."""
        if self._untried and not self._baseline.was_replayed:
            self._overlay.restore_all_but([])
            for node in self._untried:
                self._try_outside_dbt(node)
            self._untried = []

    def _try_outside_dbt(self, node: Node) -> None:
        try:
            self._clean_columns[node.id] = self._columns(self._baseline.run_of(node.id).sql)
        except duckdb.Error:
            self._obstacles[node.id] = f"{node.name} does not run outside dbt"

    def _columns(self, sql: str) -> Columns:
        return self._db.columns(f"(\n{sql}\n) as dyetest_node")

    def _run_node(self, node: Node, as_view: bool = False) -> NodeRun:
        if obstacle := self._obstacles[node.id]:
            raise NeedsDbt(obstacle)
        if node.keeps_state:
            # So that is_incremental() is false, as in a first load.
            self._overlay.drop(node)
        rendered = self._renderer.render(node)
        if node.kind != "test" or node.relation:
            self._renderer.forget_answers()
        if rendered.status == "error":
            return rendered
        try:
            sql = rendered.sql
            return self._test(node, node.rule, sql) if node.rule else self._build(node, sql, as_view)
        except (duckdb.InternalException, duckdb.FatalException, duckdb.OutOfMemoryException):
            raise
        except duckdb.Error as error:
            return NodeRun("error", message=gist(error))

    def _build(self, node: Node, sql: str, as_view: bool) -> NodeRun:
        if node.contract and self._columns(sql) != self._clean_columns[node.id]:
            raise NeedsDbt(f"{node.name} has a contract, and its columns changed")
        if node.materialized == "snapshot":
            clean = self._baseline.run_of(node.id)
            self._overlay.create(node, "table", clean.created_as.replace(clean.sql, sql))
        elif node.materialized == "view" or as_view:
            self._overlay.create(node, "view", sql)
        elif node.contract:
            self._overlay.fill(node, sql)
        else:
            self._overlay.create(node, "table", sql)
        return NodeRun()

    def _test(self, node: Node, rule: Rule, sql: str) -> NodeRun:
        rows = reported_rows(rule, sql)
        if node.relation:
            self._overlay.create(node, "table" if rule.stores_failures else "view", rows)
            rows = f"select * from {node.relation}"
        elif rule.stores_failures:
            # Storing computes every column, where counting would not.
            rows = f"select * from {self._db.stored(rows)}"
        match self._db.fetch(verdict_query(rule, rows)):
            # On PostgreSQL a sum of integers is a numeric, which dbt too takes for a whole number.
            case [(int() | Decimal() as number, bool(warns), bool(fails))] if _is_whole(number):
                failures = int(number)
                if (fails and rule.severity == "error") or (warns and self._baseline.project.warnings_are_errors):
                    return NodeRun("fail", failures, sql=sql)
                return NodeRun("warn", failures, sql=sql) if warns else NodeRun()
        raise NeedsDbt(f"the fail_calc of {node.name} is not one whole number")


def _is_whole(number: int | Decimal) -> bool:
    return not isinstance(number, bool) and Decimal(number).is_finite() and number == int(number)
