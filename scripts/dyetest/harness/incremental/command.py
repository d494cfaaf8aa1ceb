"""One run of `dyetest incremental`: from the caller's arguments to Results."""

from typing import Any

from pydantic import BaseModel

from dyetest.common.digests import digest
from dyetest.common.errors import ConfigError, unknown
from dyetest.common.options import StrPath
from dyetest.harness.incremental.verdicts import judge
from dyetest.harness.model.config import Promise
from dyetest.harness.model.differences import LoadTrial
from dyetest.harness.model.plans import Request
from dyetest.harness.model.records import EngineChoice
from dyetest.harness.model.results import Results
from dyetest.harness.model.verdicts import IncrementalResult, Score
from dyetest.harness.reports.incremental import finding_text
from dyetest.harness.run.grading import BuildOptions, Job
from dyetest.harness.run.keys import Keys
from dyetest.harness.run.runner import Runner
from dyetest.harness.sampling.summary import summarise_sample
from dyetest.harness.scoring.waivers import model_waiver_uses

_ORDER = ("crashed", "differs", "unknown", "same")


class IncrementalOptions(BuildOptions, total=False):
    """The flags of `dyetest incremental`, with times in seconds."""

    only: str | None
    engine: EngineChoice
    time_limit: float | None
    out: StrPath | None


class _Loaded(BaseModel, ser_json_inf_nan="constants"):
    trials: list[LoadTrial]


def check_models(job: Job, runner: Runner, is_gated: bool) -> Results:
    request = job.request
    baseline = runner.build(request)
    project, scope = baseline.project, baseline.scope
    every = {node.name: node for node in project.nodes.values() if node.increment}
    named = [("`incremental` in dyetest.yml", name) for name in request.config.incremental]
    for place, name in [*named, *[("--only", name) for name in [request.only] if name]]:
        if name not in every:
            raise ConfigError(f"{place}: " + unknown("incremental model or snapshot", name, every))
    wanted = [
        node
        for name, node in every.items()
        if node.id in scope.selected and node.id not in scope.set_aside and request.only in (None, name)
    ]
    job.begin(runner)
    key = digest([Keys(baseline).of_nodes(scope.nodes), request.config.as_written(), request.only, request.engine])
    loaded = kept = job.cache.get(key, _Loaded)
    if loaded is None:
        trials = runner.in_workspace("Running the loads", _try_loads, request) if baseline.incremental_models() else ()
        loaded = _Loaded(trials=list(trials))
        job.cache.put(key, loaded)
    by_model = {trial.model: trial for trial in loaded.trials}
    found = [
        judge(baseline, node, by_model.get(node.id), request.config.incremental.get(node.name, Promise()))
        for node in wanted
    ]
    found.sort(key=lambda one: (_ORDER.index(one.outcome), -max((i.damage for i in one.impact), default=0)))
    return Results(
        score=Score(),
        faults=[],
        incremental=found,
        reused=len(found) * bool(kept),
        project=project.name,
        sample=summarise_sample(baseline),
        left_out=list(scope.left_out),
        waivers=model_waiver_uses(baseline, found),
        gates=["--fail-on-difference"] * is_gated,
        failed_gates=_failures(found) * is_gated,
    )


def _try_loads(executors: Any, request: Request) -> tuple[LoadTrial, ...]:
    """In the worker. Only that imports dbt."""
    from dyetest.harness.incremental.search import try_loads

    return try_loads(executors, request)


def _failures(found: list[IncrementalResult]) -> list[str]:
    """A model that could not be judged is no evidence."""
    return [finding_text(one) for one in found if one.outcome != "same" and not one.waived]
