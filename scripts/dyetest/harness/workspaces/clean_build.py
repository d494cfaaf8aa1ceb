"""Building the project on clean data, and finding out what in it can be relied on."""

from collections.abc import Callable
from dataclasses import replace

import duckdb

from dyetest.common.errors import gist
from dyetest.common.sql import Relation
from dyetest.databases.base import Database
from dyetest.dbt.graph import Node
from dyetest.harness.checks.freshness import newest_load
from dyetest.harness.driver.warm_dbt import Dbt
from dyetest.harness.model.baseline import Definition, Draft, run_by_dbt
from dyetest.harness.model.coverage import LeftOut
from dyetest.harness.model.records import PROJECT_HOOKS, NodeRun
from dyetest.harness.workspaces.hidden_edges import hidden_edges


def build_nodes(
    dbt: Dbt,
    baseline: Draft,
    definitions: Callable[[], dict[tuple[str, str, str], Definition]],
    drop: Callable[[Relation], None],
    make_room: Callable[[list[Node]], None],
    after_start_hooks: Callable[[], None] = lambda: None,
) -> None:
    """Builds the scope, in an order that also honours the dependencies that dbt does not know of.

    `make_room` gets the sandbox ready for nodes. It is called again for inputs that models turn out to read.
    """
    project, scope = baseline.project, baseline.scope
    nodes = project.in_order(scope.nodes)
    make_room(nodes)
    chosen = {node.id for node in nodes if run_by_dbt(node)}
    # A source may be a seed's table, and dbt does not know to wait for it.
    may_read_unseen = any(node.kind == "source" or not (node.kind == "seed" or node.parents) for node in nodes)
    seeds = chosen & project.of_kind("seed") if may_read_unseen else set()
    for step in filter(None, [seeds, chosen - seeds]):
        baseline.runs.update(dbt.build(step, after_start_hooks))
    if any(node.kind == "source" and node.parents for node in nodes):
        dbt.follow_edges_of(project)
    # dbt may have built a model before a table that it reads, and the model may then read yet other tables.
    late = {node.id for node in nodes if node.kind == "source" and node.parents - seeds}
    known: set[tuple[str, str]] = set()
    while True:
        baseline.definitions.update(definitions())
        edges = [edge for edge in hidden_edges(baseline) if edge not in known]
        known.update(edges)
        taken = _link(dbt, baseline, edges)
        make_room(project.in_order(taken))
        late |= taken | {child for _, child in edges}
        again = [node for node in project.in_order((late | project.below(late)) & scope.nodes) if run_by_dbt(node)]
        if not again:
            break
        for node in again:
            if node.relation and node.keeps_state:
                drop(node.relation)
        baseline.runs.update(dbt.build({node.id for node in again}, after_start_hooks))
        late = set()
    for node in project.in_order(scope.nodes):
        _render_freshness(dbt, baseline, node)


def _link(dbt: Dbt, baseline: Draft, edges: list[tuple[str, str]]) -> set[str]:
    """Returns the nodes that this makes inputs."""
    project, parents = baseline.project, {parent for parent, _ in edges}
    project.link(edges)
    for node in project.in_order(parents):
        if node.rule:
            node.relation = node.rule.stores_in
    if edges:
        dbt.follow_edges_of(project)
    return baseline.scope.take_in(project, parents)


def _render_freshness(dbt: Dbt, baseline: Draft, node: Node) -> None:
    if rule := node.freshness:
        run = dbt.render_for_source(min(node.parents), rule.query) if rule.is_template else NodeRun(sql=rule.query)
        node.freshness = replace(rule, query=baseline.clock.held(run.sql), is_template=False)
        if run.status == "error":
            baseline.runs[node.id] = run
        elif run.compile_queries:
            reason = "its loaded_at_query asks the database while it is rendered, and would not see a fault there"
            baseline.scope.leave_out(baseline.project, {node.id}, reason)


def judge_clean(db: Database, baseline: Draft, why_hooks_are_skipped: str, loads_again: bool) -> None:
    """A test below an incremental model may need its history, so if it `loads_again`, it is judged then."""
    _judge_freshness(db, baseline)
    project = baseline.project
    later = project.below(node.id for node in baseline.incremental_models() if loads_again) & project.of_kind("test")
    leave_out_failures(
        baseline, {node: run for node, run in baseline.runs.items() if node not in later}, "on clean data"
    )
    _note_hooks(baseline, why_hooks_are_skipped)


def _judge_freshness(db: Database, baseline: Draft) -> None:
    for node in baseline.project.in_order(baseline.scope.nodes):
        if node.freshness and baseline.run_of(node.id).status != "error":
            try:
                baseline.newest_loads[node.id] = newest_load(db, node.freshness)
                baseline.runs[node.id] = NodeRun("fail" if baseline.newest_loads[node.id] is None else "ok")
            except duckdb.Error as error:
                baseline.runs[node.id] = NodeRun("error", message=gist(error))


def leave_out_failures(baseline: Draft, runs: dict[str, NodeRun], when: str) -> None:
    """A model that fails takes all below it along. A test that is red detects nothing."""
    project, scope = baseline.project, baseline.scope
    built = set(scope.nodes)
    for node in project.in_order(scope.nodes):
        run = runs.get(node.id)
        if run is None or run.status == "ok" or node.id not in scope.nodes:
            continue
        if node.kind == "source":
            # Its readers may do without it, and are judged by their own result.
            scope.left_out.append(LeftOut(name=node.name, what="source", reason=f"it can't be read: {run.message}"))
        elif (
            run.status == "warn"
            and node.rule
            and node.rule.severity == "error"
            and baseline.run_of(node.id).status == "warn"
        ):
            continue  # It can still go from a warning to a failure.
        else:
            verb = {"warn": "warns", "skipped": "is skipped"}.get(run.status, "fails")
            known, reason = len(scope.left_out), f"it {verb} {when}" + (f": {run.message}" if run.message else "")
            if node.rule and node.relation and run.status in ("warn", "fail"):
                # It detects nothing, but goes on storing the failures that a model reads.
                if not any(node.id in suite for suite in scope.suites.values()):
                    continue
                scope.suites.update({name: suite - {node.id} for name, suite in scope.suites.items()})
                reads = project.names(node.parents)
                scope.left_out.append(LeftOut(name=node.name, what="test", reason=reason, reads=reads))
            else:
                scope.leave_out(project, {node.id}, reason)
            scope.left_out[known].broken = True
    drop_unread_inputs(baseline, built)


def drop_unread_inputs(baseline: Draft, before: set[str]) -> None:
    """After some of the nodes of `before` were left out."""
    project, scope = baseline.project, baseline.scope
    models = {node.id for node in project.in_order(before) if node.is_stored_model}
    for name, found in list(scope.inputs.items()):
        below = project.below(found.ids) & models
        if not found.ids <= scope.nodes or (below and not below & scope.nodes):
            scope.drop_input(name, "nothing that reads it was built")


def _note_hooks(baseline: Draft, why: str) -> None:
    for node_id, run in baseline.runs.items():
        name = node_id if node_id in PROJECT_HOOKS else baseline.project.nodes[node_id].name
        reasons = [f"skipped, as {why}: {statement}" for statement in dict.fromkeys(run.skipped)]
        if node_id in PROJECT_HOOKS and run.status == "error":
            reasons.append(f"it fails on clean data: {run.message}")
        baseline.scope.left_out.extend(LeftOut(name=name, what="hook", reason=reason) for reason in reasons)
