"""How many queries a plan sends to the server, where each may cost money."""

from dyetest.engines.baseline import Baseline, run_by_dbt
from dyetest.engines.records import Experiment
from dyetest.project import Node
from dyetest.servers.server import Server

_TO_MEASURE = 2
_TO_RESTORE = 2
_TO_FETCH = 2


def count_queries(server: Server, baseline: Baseline, experiments: list[Experiment]) -> int:
    """If every change reached all that is below its input. Most stop short of that."""
    return sum(_queries(server, baseline, experiment) for experiment in experiments)


def _queries(server: Server, baseline: Baseline, experiment: Experiment) -> int:
    reach = baseline.reach(baseline.roots_of(experiment.change))
    is_replayed = server.can_replay and experiment.engine == "auto" and not any(node.special for node in reach)
    # A build begins by listing the schemas, and what is in each.
    total = 0 if is_replayed else 3 + len({schema for _, schema, _ in baseline.definitions})
    for changed in baseline.inputs_of(experiment.change):
        rows = baseline.contents[min(changed.ids)].rows or 0
        total += 2 + _TO_RESTORE + server.statements_to_load(2 * rows) + 2 * _TO_FETCH * experiment.samples
    for node in reach:
        total += _to_run(baseline, node, is_replayed)
        if node.is_stored_model:
            total += _TO_MEASURE + _TO_RESTORE + 2 * _TO_FETCH * experiment.samples
    return total


def _to_run(baseline: Baseline, node: Node, is_replayed: bool) -> int:
    if not run_by_dbt(node):
        return _TO_FETCH if node.freshness else 0
    run = baseline.run_of(node.id)
    if not is_replayed:
        return run.statements
    return 1 + len(run.questions) + 2 * (node.contract or bool(node.rule and node.rule.stores_failures))
