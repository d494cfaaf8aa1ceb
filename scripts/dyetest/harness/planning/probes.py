"""A few faults on what is new since an earlier run, which show whether a test guards it."""

from itertools import islice

from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.config import Fault
from dyetest.harness.model.novelty import Novelty
from dyetest.harness.planning.budget import Sweep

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


def _inputs_of(baseline: Baseline, model: str) -> set[str]:
    upstream = baseline.project.above(
        node.id for node in baseline.project.in_order(baseline.scope.served) if node.name == model
    )
    return {name for name, found in baseline.scope.inputs.items() if found.ids & upstream}
