"""What one worker process can be asked to do."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import duckdb

from dyetest.common.errors import ConfigError, Disturbed, gist
from dyetest.common.values import Values
from dyetest.databases.lease import Lease
from dyetest.harness.changes.plan import Plan
from dyetest.harness.execute.executors import Executors
from dyetest.harness.execute.series import run_with_series
from dyetest.harness.model.baseline import Baseline, Draft
from dyetest.harness.model.change import Experiment
from dyetest.harness.model.plans import Request
from dyetest.harness.model.records import EngineChoice, Trial
from dyetest.harness.model.scope import DraftScope
from dyetest.harness.model.setup import Setup
from dyetest.harness.planning.feeds import two_loads
from dyetest.harness.planning.mutants.choice import plan_mutants
from dyetest.harness.planning.planner import make_plan
from dyetest.harness.run.redact import Redactor
from dyetest.harness.sampling.wrapper import executors_of, sampled_if_large
from dyetest.harness.scoring.damage import check_importance
from dyetest.harness.workspaces.sites import open_site


class Session:
    _executors: Executors

    def __init__(self, setup: Setup) -> None:
        self._site, self.budget = open_site(setup), setup.budget
        self._baseline: Baseline | None = None
        self._surveyed: Draft | None = None
        self._values: Values = "harmless"
        """Known before there is a baseline, whose errors may quote values."""

    @property
    def redactor(self) -> Redactor:
        site, values = self._site, self._baseline.values if self._baseline else self._values
        return Redactor(site.target.secrets(), site.setup.options.project_dir, values, self._baseline)

    def survey(self, request: Request) -> Draft:
        """Parses the project, and builds nothing."""
        self._values = request.values
        self._baseline = self._surveyed = self._site.survey(request)
        return self._surveyed

    def build(self, request: Request, scope: DraftScope | None = None) -> tuple[Baseline, bytes]:
        """Builds the clean project, or after a survey a part of it. Returns the manifest too, for the other workers."""
        site, draft = self._site, self._surveyed or self.survey(request)
        draft = self._baseline = replace(draft, scope=scope or draft.scope)
        loads = partial(two_loads, config=request.config) if request.next_batch else None
        started = time.monotonic()
        site.build_clean(draft, request, loads)
        draft = replace(draft, seconds=time.monotonic() - started)
        self.adopt(sampled_if_large(site, draft, request, loads).frozen(), site.manifest)
        return self._executors.baseline, site.manifest

    def adopt(self, baseline: Baseline, manifest: bytes) -> None:
        self._executors = executors_of(self._site, self._site.open(baseline, manifest))
        self._baseline = self._executors.baseline

    def check_stability(self, request: Request) -> Baseline:
        self._executors.check_stability(request.engine)
        self._baseline = self._executors.baseline
        return self._baseline

    def plan(self, request: Request) -> Plan:
        baseline = self._executors.baseline
        check_importance(baseline)
        if request.mutation:
            return plan_mutants(self._executors, request, request.mutation)
        return make_plan(self._site.clean_data(baseline), baseline, request)

    def on_clean_data(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return function(*self._executors.most_clean_data(), *arguments)

    def in_workspace(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return function(self._executors, *arguments)

    def run(self, experiment: Experiment) -> Trial:
        try:
            return run_with_series(self._executors, experiment)
        except (ConfigError, duckdb.DataError) as error:
            return Trial("dbt", note=f"it could not be made. {gist(error)}")

    def disturbance(self) -> Disturbed | None:
        """What was seen while a query was disturbed is no evidence, so this takes the place of any answer."""
        if not self._site.disturbances or self.budget.is_leaving:
            return None
        return Disturbed(
            f"The warehouse stopped a query: {self._site.disturbances[-1].rstrip('.')}. "
            "Run again. If one model always runs into a limit, put it under `ignore` in dyetest.yml."
        )

    def count_queries(self, experiments: list[Experiment]) -> dict[EngineChoice, int]:
        return self._site.count_queries(self._executors.baseline, experiments)

    def lease(self) -> Lease | None:
        return self._site.lease()

    def leave(self, manifest: bytes) -> None:
        self._site.leave(manifest)
