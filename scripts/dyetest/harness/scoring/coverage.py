"""How much of the project a score speaks for."""

from dyetest.dbt.graph import Node
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.coverage import Coverage, Graded, Ungraded
from dyetest.harness.model.verdicts import JUDGED, FaultResult
from dyetest.harness.planning.shards import shards_of


def find_coverage(baseline: Baseline, faults: list[FaultResult]) -> Coverage:
    """An input is graded once a fault in it has a verdict, and so is all that was built downstream of it."""
    project, scope = baseline.project, baseline.scope
    inputs = _project_inputs(baseline)
    shards = shards_of(baseline)
    graded = {name for fault in faults if fault.outcome in JUDGED for name in shards[scope.aliases[fault.input]]}
    obstacles = {name: _obstacle(baseline, name, nodes) for name, nodes in inputs.items() if name not in graded}
    roots = {node_id for name in graded for node_id in scope.inputs[name].ids}
    reached = (roots | project.below(roots)) & scope.nodes
    models = project.of_kind("model")
    tests = {node.id for node in project.in_order(project.of_kind("test")) if node.parents or not node.checker}
    dropped = {entry.name for entry in scope.left_out if entry.what == "test"} - set(project.names(tests))
    told = {name for entry in scope.left_out if not entry.is_wanted for name in [entry.name, *entry.below]}
    return Coverage(
        other_models=[name for name in project.names(models - reached) if name not in told],
        inputs=Graded(graded=len(graded), total=len(inputs)),
        models=Graded(graded=len(models & reached), total=len(models)),
        tests=Graded(graded=len(tests & reached), total=len(tests) + len(dropped)),
        ungraded=[
            Ungraded(name=name, reason=reason, selector="source:" * (nodes[0].kind == "source") + nodes[0].name)
            for name, nodes in inputs.items()
            if (reason := obstacles.get(name))
        ],
        without_faults=[
            name for name, why in obstacles.items() if not why and name in scope.inputs.keys() - scope.bystanders
        ],
    )


def _project_inputs(baseline: Baseline) -> dict[str, list[Node]]:
    """The seeds and sources that models read. A model that is named as an input stands for those upstream of it."""
    project, scope = baseline.project, baseline.scope
    tables: dict[str, list[Node]] = {}
    for node in project.nodes.values():
        if node.relation and node.name in scope.aliases:
            tables.setdefault(scope.aliases[node.name], []).append(node)
    named = scope.inputs.keys() | {entry.name for entry in scope.left_out if entry.what == "input"}
    models = project.of_kind("model")
    stood_for = project.above(node.id for name in named for node in tables.get(name, []) if node.id in models)
    read = project.above(models) - stood_for
    return {
        name: nodes
        for name, nodes in tables.items()
        if name in named or (any(node.id in read for node in nodes) and not any(node.id in models for node in nodes))
    }


def _obstacle(baseline: Baseline, name: str, nodes: list[Node]) -> str | None:
    """Why an input that the user wants graded can't be."""
    scope = baseline.scope
    entries = [entry for entry in scope.left_out if entry.name == name and entry.what != "hook"]
    if not any(node.id in scope.feeds_served for node in nodes) or any(entry.is_wanted for entry in entries):
        return None
    if name not in scope.inputs:
        return entries[0].reason if entries else "the models that read it were left out"
    is_empty = nodes[0].kind != "seed" and baseline.contents[min(scope.inputs[name].ids)].rows == 0
    return "it has no rows" if is_empty else None
