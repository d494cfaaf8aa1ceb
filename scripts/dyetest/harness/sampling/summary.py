"""What a user is told of a sample."""

from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.results import SampledInput, SampleSummary


def summarise_sample(baseline: Baseline) -> SampleSummary | None:
    sample = baseline.sample
    if sample is None:
        return None
    inputs = [
        SampledInput(
            name=name,
            rows=baseline.contents[min(found.ids)].rows or 0,
            whole_rows=baseline.rows_of(name),
            by=drawn.by,
            share=drawn.share,
        )
        for name, found in baseline.scope.inputs.items()
        if (drawn := sample.inputs.get(name))
    ]
    tests = sample.sized & baseline.project.of_kind("test") & baseline.scope.nodes
    return SampleSummary(rows=sample.rows, inputs=inputs, whole_data_tests=sorted(baseline.project.names(tests)))


def inputs_seen_in_part(baseline: Baseline) -> list[str]:
    """Those of which only the sample came to this machine."""
    sample = baseline.sample
    cut = sample.cut if sample and not sample.is_whole_at_hand else set()
    return [name for name, found in baseline.scope.inputs.items() if found.ids & cut]
