"""A few faults on what is new or was edited, which show whether a test guards it."""

from collections.abc import Iterator, Mapping, Set
from itertools import chain, islice, zip_longest

from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.config import Fault
from dyetest.harness.model.novelty import Novelty
from dyetest.harness.planning.budget import Sweep
from dyetest.harness.planning.lineage import Lineage

_PER_INPUT, _PER_COLUMN, _PER_MODEL = 10, 4, 6


def probes(baseline: Baseline, sweep: Sweep, novelty: Novelty, taken: set[str]) -> list[Fault]:
    parts = [(sweep.part({name}), _PER_INPUT) for name in novelty.inputs]
    parts += [(sweep.part({name}, column), _PER_COLUMN) for name, column in novelty.columns]
    parts += [(sweep.part(_inputs_of(baseline, model)), _PER_MODEL) for model in novelty.models]
    found = {
        fault.name: fault
        for part, most in parts
        for fault in islice((fault for fault in part.faults() if fault.name not in taken), most)
    }
    return list(found.values())


def focused(baseline: Baseline, sweep: Sweep, lineage: Lineage, focus: Mapping[str, Set[str]]) -> Iterator[Fault]:
    """In turns: faults in whole rows of each input of these nodes, and in each column that their words name."""
    project, inputs = baseline.project, baseline.scope.inputs
    places: dict[tuple[str, str], None] = {}
    for node in project.in_order(focus.keys()):
        parents = project.in_order(
            node.parents.union(*(project.nodes[one].parents for one in baseline.ephemerals_in(node)))
        )
        named = [
            (one.id, name)
            for one in parents
            if one.id in baseline.contents
            for name in baseline.contents[one.id].columns
        ]
        origins = (lineage.origin(parent, name) for parent, name in named if name.lower() in focus[node.id])
        places |= dict.fromkeys((name, column.lower()) for name, column in filter(None, origins))
    upstream = project.above(focus).union(focus)
    above = [name for name, found in inputs.items() if found.ids & upstream]
    parts = [*(sweep.part({name}, "") for name in above), *(sweep.part({name}, column) for name, column in places)]
    turns = chain.from_iterable(zip_longest(*(part.faults() for part in [*parts, sweep.part({*above})])))
    seen = set()
    for fault in filter(None, turns):
        if fault.name not in seen:
            seen.add(fault.name)
            yield fault


def _inputs_of(baseline: Baseline, model: str) -> set[str]:
    upstream = baseline.project.above(
        node.id for node in baseline.project.in_order(baseline.scope.served) if node.name == model
    )
    return {name for name, found in baseline.scope.inputs.items() if found.ids & upstream}
