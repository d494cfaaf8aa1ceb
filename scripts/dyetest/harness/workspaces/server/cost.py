"""How many queries a run sends to the server, where each may cost money."""

from dataclasses import replace
from typing import get_args

from dyetest.databases.server import Server
from dyetest.dbt.graph import Node
from dyetest.harness.model.baseline import Baseline, run_by_dbt
from dyetest.harness.model.change import Experiment
from dyetest.harness.model.records import EngineChoice

_TO_MEASURE = 2
_TO_RESTORE = 2
_TO_FETCH = 2
_TO_SAMPLE = 3
_TO_UNIT_TEST = 8


def count_queries(server: Server, baseline: Baseline, experiments: list[Experiment]) -> dict[EngineChoice, int]:
    """For each engine, with the clean builds, and as if every change reached all that is below its input."""
    nodes = baseline.project.in_order(baseline.scope.nodes)
    clean = _to_build(baseline, nodes, False, True) + _to_inject(server, baseline, list(baseline.scope.inputs), True)
    clean_builds = 5 if baseline.earlier else 2
    each = {
        engine: [_to_try(server, baseline, replace(one, engine=engine)) for one in experiments]
        for engine in get_args(EngineChoice)
    }
    # About one fault of each input is checked on the server.
    costs = zip(experiments, each["local"], strict=True)
    checks = sum({name: cost for one, cost in costs for name in one.change.inputs[:1]}.values())
    sent = [cost for cost, one in zip(each["local"], experiments, strict=True) if _needs_the_server(baseline, one)]
    each["local"] = [_TO_FETCH * len(baseline.copies), checks, *sent]
    return {engine: clean_builds * clean + sum(costs) for engine, costs in each.items()}


def _needs_the_server(baseline: Baseline, experiment: Experiment) -> bool:
    """As far as that is known before a fault runs locally."""
    change, unproven = experiment.change, baseline.mirror.obstacles if baseline.mirror else {}
    return change.footprint.retypes or any(node.id in unproven for node in baseline.reach(change))


def _to_try(server: Server, baseline: Baseline, experiment: Experiment) -> int:
    reach, inputs = baseline.reach(experiment.change), list(experiment.change.inputs)
    needs_dbt = experiment.engine == "dbt" or any(node.special or baseline.run_of(node.id).hooks for node in reach)
    is_replayed = server.can_replay and not needs_dbt
    to_build = _to_build(baseline, reach, is_replayed, experiment.samples)
    to_build += sum(_TO_UNIT_TEST for test in experiment.change.unit_tests if test.model in experiment.change.models)
    return (
        _to_inject(server, baseline, inputs, experiment.samples) + to_build + _TO_SAMPLE * (baseline.values != "none")
    )


def _to_inject(server: Server, baseline: Baseline, inputs: list[str], samples: bool) -> int:
    # A fault may send every row twice.
    sizes = (2 * (baseline.contents[min(baseline.scope.inputs[name].ids)].rows or 0) for name in inputs)
    return sum(
        2 + _TO_RESTORE + server.statements_to_load(rows) + (_TO_MEASURE + _TO_SAMPLE) * samples for rows in sizes
    )


def _to_build(baseline: Baseline, nodes: list[Node], is_replayed: bool, samples: bool) -> int:
    # dbt begins by listing the schemas, and what is in each.
    total = 0 if is_replayed else 3 + len({schema for _, schema, _ in baseline.definitions})
    for node in nodes:
        run = baseline.run_of(node.id)
        if not run_by_dbt(node):
            total += _TO_FETCH if node.freshness else 0
        elif is_replayed:
            total += (
                4 * (node.id in baseline.earlier)
                + 1
                + len(run.compile_queries)
                + 2 * (node.contract or bool(node.rule and node.rule.stores_failures))
            )
        else:
            total += run.statements
        if node.is_stored_model:
            total += _TO_MEASURE + _TO_RESTORE + _TO_SAMPLE * samples + (node.id in baseline.scope.served)
    return total
