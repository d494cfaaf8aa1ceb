"""A few faults on what is new or was edited, which show whether a test guards it."""

from collections.abc import Iterator, Mapping, Set
from itertools import chain, islice, zip_longest

from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.config import Fault
from dyetest.harness.model.novelty import Novelty
from dyetest.harness.model.reading import made_from
from dyetest.harness.planning.budget import Sweep
from dyetest.harness.planning.lineage import Lineage, Origin

_PER_INPUT, _PER_COLUMN, _PER_MODEL = 10, 4, 6


def probes(baseline: Baseline, sweep: Sweep, novelty: Novelty, taken: set[str]) -> list[Fault]:
    parts = [(sweep.part({name}), _PER_INPUT) for name in novelty.inputs]
    parts += [(sweep.part({name}, column), _PER_COLUMN) for name, column in novelty.columns]
    served = {node.name: node.id for node in baseline.project.in_order(baseline.scope.served)}
    parts += [(sweep.part({*_inputs_above(baseline, {served[model]})}), _PER_MODEL) for model in novelty.models]
    found = {
        fault.name: fault
        for part, most in parts
        for fault in islice((fault for fault in part.faults() if fault.name not in taken), most)
    }
    return list(found.values())


def focused(baseline: Baseline, sweep: Sweep, lineage: Lineage, focus: Mapping[str, Set[str]]) -> Iterator[Fault]:
    """In turns: faults in whole rows of each input of these nodes, and in each column that their words name."""
    project = baseline.project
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
        for parent, name in (one for one in named if one[1].lower() in focus[node.id]):
            places |= dict.fromkeys(_origins(baseline, lineage, parent, name))
    above = _inputs_above(baseline, focus.keys())
    in_columns = [sweep.part({name}, column).faults() for name, column in places]
    in_rows = [sweep.part({name}, "").faults() for name in above]
    # The columns get two turns, as they are nearest to the edit.
    turns = chain.from_iterable(zip_longest(*in_columns, *in_rows, *in_columns, sweep.part({*above}).faults()))
    seen = set()
    for fault in filter(None, turns):
        if fault.name not in seen:
            seen.add(fault.name)
            yield fault


def _origins(baseline: Baseline, lineage: Lineage, node: str, column: str) -> list[Origin]:
    """The column that it copies, or else all that it may be computed from."""
    if origin := lineage.origin(node, column):
        return [(origin[0], origin[1].lower())]
    names, inputs = made_from(baseline, node, column), _inputs_above(baseline, {node})
    return [(one, name) for one in inputs for name in map(str.lower, baseline.tables[one].columns) if name in names]


def _inputs_above(baseline: Baseline, nodes: Set[str]) -> list[str]:
    upstream = baseline.project.above(nodes).union(nodes)
    return [name for name, found in baseline.scope.inputs.items() if found.ids & upstream]
