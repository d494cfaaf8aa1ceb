"""--next-batch: a clean build in two loads, the earlier periods and then the newest."""

from dataclasses import replace
from datetime import timedelta

from dyetest.harness.engines.clean_build import leave_out_failures
from dyetest.harness.engines.real_dbt import DbtEngine


def build_in_two_loads(engine: DbtEngine, newest: dict[str, str]) -> None:
    """`newest` holds the condition for each input's newest period. An input with no period is whole in both loads."""
    baseline = engine.baseline
    whole = {name: f"select * from {baseline.tables[name].source}" for name in baseline.topmost_inputs()}
    earlier = {name: f"{select} where ({newest.get(name, 'false')}) is not true" for name, select in whole.items()}
    with engine.opened() as db:
        # A model may tell new rows from old ones by the time at which it loaded them.
        with engine.at(replace(baseline.clock, now=baseline.clock.now - timedelta(minutes=1))):
            first = engine.build(db, earlier)
        models = {node: run for node, run in first.items() if node in baseline.project.of_kind("model")}
        leave_out_failures(baseline, models, "on the earlier periods alone")
        built = baseline.project.in_order(models.keys() & baseline.scope.nodes)
        kept = {node.id: engine.keep(db, node, number) for number, node in enumerate(built) if node.keeps_state}
        second = engine.build(
            db, {name: whole[name] for name in whole if name in baseline.scope.inputs}, from_nothing=False
        )
        baseline.runs |= second
        leave_out_failures(baseline, second, "on clean data that comes in two loads")
        baseline.earlier = kept
