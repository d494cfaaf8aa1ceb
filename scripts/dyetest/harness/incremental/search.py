"""In a worker: which incremental models differ from a full refresh, and the smallest series of loads that shows it."""

from collections.abc import Set
from dataclasses import replace
from functools import cache

from dyetest.harness.execute.executors import Executors
from dyetest.harness.execute.loaders import Loaders
from dyetest.harness.incremental.loading import Loading
from dyetest.harness.model.config import Promise
from dyetest.harness.model.differences import LoadTrial
from dyetest.harness.model.loads import Series
from dyetest.harness.model.plans import Request
from dyetest.harness.planning.feeds import Feed, feeds_of
from dyetest.harness.planning.series import Schedule
from dyetest.harness.scoring.waivers import waiver_of_model


def try_loads(executors: Executors, request: Request) -> tuple[LoadTrial, ...]:
    baseline = executors.baseline
    search = _Search(executors, request)
    for feed in feeds_of(executors.site.clean_data(baseline), baseline, request.config, makes_up_times=True):
        search.try_feed(feed)
    return tuple(search.trials.values())


class _Search:
    def __init__(self, executors: Executors, request: Request) -> None:
        self._executors, self._request, self._project = executors, request, executors.baseline.project
        self._loaders, self._knows_ties = Loaders(executors, request.engine), False
        self.trials: dict[str, LoadTrial] = {}

    def try_feed(self, feed: Feed) -> None:
        own = {model.id for model in feed.models if self._request.only in (None, model.name)}
        paths = {model: self._project.in_order(self._project.above([model]) | {model}) for model in own}
        # One model that needs dbt should not slow down all the others.
        quick = {model for model in own if self._loaders.can_replay(paths[model])}
        for models in filter(None, [quick, own - quick]):
            self._try_models(feed, Schedule(feed), models)

    def _try_models(self, feed: Feed, schedule: Schedule, own: set[str]) -> None:
        usual = self._loading(schedule.usual(), own).trials(with_tests=True)
        # A model above this feed's may have been tried with its own lead.
        news = {
            model: one for model, one in usual.items() if not (model in self.trials and self.trials[model].has_trouble)
        }
        self.trials = {**news, **self.trials, **{model: news[model] for model in own & news.keys()}}
        troubled = {model for model, trial in usual.items() if trial.has_trouble}
        baseline = self._executors.baseline
        unwaived = {model for model in troubled if not waiver_of_model(baseline, self._project.nodes[model].name)}
        for model in own & troubled & news.keys() & self._project.below(unwaived):
            first = self._project.names(unwaived & self._project.above([model]))[0]
            self.trials[model].doubt = f"It reads {first}, which differs. Mend or waive that first."
        self._shrink(
            schedule, {model: usual[model] for model in (troubled & news.keys()) - self._project.below(unwaived)}
        )
        sound = {model for model in own - self._project.below(troubled) if not self.trials[model].has_trouble}
        sound -= {model for model in sound if self.trials[model].doubt}
        if feed.arrival:
            # An input that is a model has columns that it works out, which made-up changes would leave stale.
            is_raw = not baseline.ids_of([feed.lead.name]) & self._project.of_kind("model")
            self._try_tolerances(schedule, sound if is_raw else set())
            return
        for model in sound:
            self.trials[model].doubt = (
                f"No column of {feed.lead.name} tells its loads apart, so only a run with nothing new was tried. "
                "Name one as the input's `period` in dyetest.yml."
            )

    def _shrink(self, schedule: Schedule, troubled: dict[str, LoadTrial]) -> None:
        """What no series shows again, once ties are known, was a tie."""
        if not self._knows_ties and any(trial.mismatch for trial in troubled.values()):
            self._executors.check_stability(self._request.engine)
            self._knows_ties = True
        left = {model: trial for model, trial in troubled.items() if model in self._executors.baseline.scope.nodes}
        for series in schedule.smallest_first():
            if not left:
                break
            with_tests = any(trial.seen.runs and not trial.crashed for trial in left.values())
            found = self._loading(series, left.keys()).trials(with_tests)
            self.trials |= {model: found[model] for model in left}
            self._add_details(series, [found[model] for model in left])
            left = {model: trial for model, trial in left.items() if not found[model].has_trouble}

    def _try_tolerances(self, schedule: Schedule, models: Set[str]) -> None:
        if not models:
            return
        promises = {model: self._request.config.incremental.get(self._project.nodes[model].name) for model in models}
        compared = {model for model in models if self.trials[model].is_compared}
        late = schedule.late(max((one.late_days or 0 for one in promises.values() if one), default=0))
        days = list(late)

        @cache
        def loaded(late_by: int) -> dict[str, LoadTrial]:
            return self._loading(late[late_by], compared).trials(with_tests=False)

        for model in sorted(compared) if days else []:
            taken, lost = -1, len(days)
            # Most models take all late rows or none, so the two ends are tried first.
            while lost - taken > 1:
                at = 0 if taken < 0 else lost - 1 if lost == len(days) else (taken + lost) // 2
                taken, lost = (at, lost) if not self._first_trouble(loaded(days[at]), model) else (taken, at)
            limit = days[lost] if lost < len(days) else None
            self.trials[model].late_days = (days[taken] if taken >= 0 else 0, limit)
            if limit and (promise := promises[model]) and limit <= (promise.late_days or 0):
                self._break_promise(late[limit], loaded(limit), model)
        for series in schedule.other_tolerances():
            tried = models if series.kind == "updates" else compared
            found = self._loading(series, tried).trials(with_tests=tried != compared) if tried else {}
            for model in sorted(tried):
                if not found[model].doubt:
                    holds = self.trials[model].tolerated[series.kind] = not self._first_trouble(found, model)
                    if not holds and getattr(promises[model] or Promise(), series.kind):
                        self._break_promise(series, found, model)

    def _first_trouble(self, found: dict[str, LoadTrial], model: str) -> LoadTrial | None:
        """A model gets no more rows than the one above it took in."""
        path = self._project.in_order((self._project.above([model]) | {model}) & found.keys())
        return next((found[node.id] for node in path if found[node.id].has_trouble or found[node.id].doubt), None)

    def _break_promise(self, series: Series, found: dict[str, LoadTrial], model: str) -> None:
        known, first = self.trials[model], self._first_trouble(found, model)
        if known.has_trouble or first is None:
            return
        if first.model == model:
            self._add_details(series, [first])
            self.trials[model] = replace(first, tolerated=known.tolerated, late_days=known.late_days)
        else:
            known.doubt = f"It reads {self._project.nodes[first.model].name}, which does not keep its promise."

    def _add_details(self, series: Series, trials: list[LoadTrial]) -> None:
        if differing := [trial for trial in trials if trial.mismatch]:
            self._loading(series, {trial.model for trial in differing}).add_details(differing)

    def _loading(self, series: Series, models: Set[str]) -> Loading:
        return Loading(self._executors, self._loaders, series, models)
