"""What one worker process can be asked to do."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import duckdb

from dyetest.common.errors import BuildError, ConfigError, ServerError, gist
from dyetest.common.sql import QueryError
from dyetest.common.values import Values
from dyetest.databases.lease import Lease
from dyetest.harness.changes.plan import Plan
from dyetest.harness.execute.executors import Executors
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.change import Experiment
from dyetest.harness.model.plans import Request
from dyetest.harness.model.records import EngineChoice, Trial
from dyetest.harness.model.setup import Setup
from dyetest.harness.planning.planner import make_plan, newest_periods
from dyetest.harness.run.redact import Redactor
from dyetest.harness.sampling.wrapper import executors_of, sampled_if_large
from dyetest.harness.scoring.damage import check_importance
from dyetest.harness.workspaces.sites import open_site

_TRIES = 2


class Session:
    _executors: Executors

    def __init__(self, setup: Setup) -> None:
        self._site, self.budget = open_site(setup), setup.budget
        self._baseline: Baseline | None = None
        self._values: Values = "harmless"
        """Known before there is a baseline, whose errors may quote values."""

    @property
    def redactor(self) -> Redactor:
        site, values = self._site, self._baseline.values if self._baseline else self._values
        return Redactor(site.target.secrets(), site.setup.options.project_dir, values, self._baseline)

    def build(self, request: Request) -> tuple[Baseline, bytes]:
        """Builds the clean project. Returns the manifest too, for the other workers."""
        site, self._values = self._site, request.values
        periods = partial(newest_periods, config=request.config) if request.next_batch else None
        draft = self._baseline = site.survey(request)
        started = time.monotonic()
        site.build_clean(draft, request, periods)
        draft = replace(draft, seconds=time.monotonic() - started)
        self.adopt(sampled_if_large(site, draft, request, periods).frozen(), site.manifest)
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
        return make_plan(self._site.clean_data(baseline), baseline, request)

    def on_clean_data(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return function(*self._executors.most_clean_data(), *arguments)

    def run(self, experiment: Experiment) -> Trial:
        """What was seen while a query was disturbed is no evidence."""
        disturbances = self._site.disturbances
        for _ in range(_TRIES):
            try:
                trial = self._executors.run(experiment)
            except (ConfigError, duckdb.DataError) as error:
                trial = Trial("dbt", note=f"it could not be made. {gist(error)}")
            except (BuildError, duckdb.Error):
                if not disturbances:
                    raise
            if not disturbances:
                return trial
            cause = disturbances[-1]
            disturbances.clear()
            self._site.distrust()
            self.adopt(self._executors.baseline, self._site.manifest)
        doubt = "Its queries were stopped each time, and not by its data. Run again when the warehouse is less busy."
        return Trial("dbt", doubt=doubt, note=str(QueryError(cause)))

    def disturbance(self) -> ServerError | None:
        """One that is left from any other call, whose answer can't be trusted."""
        if not self._site.disturbances or self.budget.is_leaving:
            return None
        return ServerError(
            f"The warehouse stopped a query on clean data: {self._site.disturbances[-1].rstrip('.')}. "
            "Run again. If one model always runs into a limit, put it under `ignore` in dyetest.yml."
        )

    def count_queries(self, experiments: list[Experiment]) -> dict[EngineChoice, int]:
        return self._site.count_queries(self._executors.baseline, experiments)

    def lease(self) -> Lease | None:
        return self._site.lease()

    def leave(self, manifest: bytes) -> None:
        self._site.leave(manifest)
