"""Choosing mutants: the likeliest slips in what feeds most, spread over the models."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice
from math import log
from random import Random

from dyetest.common.errors import ConfigError, unknown
from dyetest.harness.changes.mutants import Mutant
from dyetest.harness.changes.plan import Plan
from dyetest.harness.execute.executors import Executors
from dyetest.harness.model.change import Footprint
from dyetest.harness.model.coverage import LeftOut
from dyetest.harness.model.loads import Series
from dyetest.harness.model.plans import Mutation, Request
from dyetest.harness.planning.feeds import feeds_of
from dyetest.harness.planning.mutants.files import ModelFile
from dyetest.harness.planning.mutants.slips import Slip
from dyetest.harness.planning.series import Schedule

_SAME_OPERATOR, _SAME_LINE = 0.7, 0.6
"""For each mutant that a model has already and that shares this, a slip keeps so much of its rank."""


def plan_mutants(executors: Executors, request: Request, mutation: Mutation) -> Plan:
    choice = _Choice(executors, request)
    plan = Plan([], [], {}, [], models=[file.summary for file in choice.files.values()])
    if request.only:
        plan.mutants = [choice.named(request.only) or _refuse(choice, request.only)]
    else:
        for name in mutation.old_names:
            if mutant := choice.named(name):
                plan.mutants.append(mutant)
            else:
                plan.left_out.append(choice.why_not(name))
        plan.mutants += islice(choice.likeliest(mutation.is_new, {*mutation.old_names}), mutation.most)
    plan.mutants, red = choice.with_unit_tests(plan.mutants)
    plan.left_out += red
    return plan


def _refuse(choice: "_Choice", name: str) -> Mutant:
    known = [f"{model}.{slip}" for model, file in choice.files.items() for slip in file.slips]
    if name in known:
        raise ConfigError(f"The mutant {name} does not compile to other SQL that runs, so it is never tried.")
    raise ConfigError(unknown("mutant", name, known or choice.wanted))


class _Choice:
    def __init__(self, executors: Executors, request: Request) -> None:
        self._executors, self._request, self._baseline = executors, request, executors.baseline
        project, scope = self._baseline.project, self._baseline.scope
        models = project.in_order(project.of_kind("model") & scope.selected - scope.set_aside)
        self.wanted = {node.name: node for node in models if request.select or not node.is_in_a_package}
        if request.mutation and request.mutation.models is not None:
            self.wanted = {node.name: node for node in models if node.id in request.mutation.models}
        elif models and not self.wanted:
            package = models[-1].id.split(".")[1]
            raise ConfigError(f"Every model here is a package's. To mutate those, add --select package:{package}")
        overlay = self._overlay = executors.workspace.overlay(anew=False)
        overlay.restore_all_but([])
        self.files = {
            name: ModelFile(executors.workspace.dbt, overlay, self._baseline, node)
            for name, node in self.wanted.items()
            if node.id in scope.nodes and (request.only is None or _model_in(request.only) == name)
        }

    def named(self, name: str) -> Mutant | None:
        file = self.files.get(model := _model_in(name))
        return self._first_that_runs(file, file.slips.get(name.removeprefix(f"{model}."), [])) if file else None

    def why_not(self, name: str) -> LeftOut:
        model, entry = _model_in(name), LeftOut(name=name, what="mutant", reason="")
        if model in self.files or all(node.name != model for node in self._baseline.project.nodes.values()):
            entry.reason, entry.is_gone = "the SQL that it edits is no longer there", True
        else:
            entry.reason, entry.is_wanted = f"{model} is not part of this run", model not in self.wanted
        return entry

    def likeliest(self, is_new: Callable[[str, str], bool], taken: set[str]) -> Iterator[Mutant]:
        queues = [self._ranked(file, is_new, taken) for file in self.files.values()]
        # Each queue falls, so a slip is only compiled once it is the best of all.
        for _, attempt in heapq.merge(*queues, key=lambda entry: -entry[0]):
            if mutant := attempt():
                yield mutant

    def _ranked(
        self, file: ModelFile, is_new: Callable[[str, str], bool], taken: set[str]
    ) -> Iterator[tuple[float, Callable[[], Mutant | None]]]:
        model, lines = file.node.name, file.source.split("\n")
        served = self._baseline.scope.served & {file.node.id, *self._baseline.project.below([file.node.id])}
        feeds = 1 + log(len(served)) / 4 if served else 0.3
        left = {
            name: (slips[0], file.line_of(slips[0]), Random(f"{self._request.seed} {name}").uniform(0.85, 1))
            for name, slips in file.slips.items()
            if f"{model}.{name}" not in taken and is_new(model, lines[file.line_of(slips[0]) - 1])
        }
        made: Counter[object] = Counter()

        def rank(name: str) -> float:
            slip, line, luck = left[name]
            spread = _SAME_OPERATOR ** made[slip.operator] * _SAME_LINE ** made[line] / (1 + made[None])
            return feeds * slip.likelihood * luck * spread

        def attempt() -> Mutant | None:
            slip, line, _ = left.pop(best)
            if mutant := self._first_that_runs(file, file.slips[best]):
                made.update([slip.operator, line, None])
            return mutant

        while left:
            best = max(left, key=rank)
            yield rank(best), attempt

    def _first_that_runs(self, file: ModelFile, slips: list[Slip]) -> Mutant | None:
        for slip in slips:
            if builds := file.builds_changed_by(slip):
                name, node = f"{file.node.name}.{slip.name}", file.node
                return Mutant(
                    id=f"mutant.{name}",
                    name=name,
                    models=frozenset([node.id]),
                    footprint=Footprint(mixes_columns=slip.operator in ("similar_column", "reorder_coalesce")),
                    operator=slip.operator,
                    line=file.line_of(slip),
                    story=slip.story,
                    rule=slip.rule,
                    likelihood=slip.likelihood,
                    before=file.source,
                    after=slip.made_in(file.source),
                    unique_key=slip.unique_key,
                    loads=self._series.get(node.id) if all(builds) else None,
                )
        return None

    @cached_property
    def _series(self) -> dict[str, Series]:
        """For each incremental model."""
        feeds = feeds_of(self._overlay.db.local, self._baseline, self._request.config)
        return {model.id: series for feed in feeds for series in [Schedule(feed).usual()] for model in feed.models}

    def with_unit_tests(self, mutants: list[Mutant]) -> tuple[list[Mutant], list[LeftOut]]:
        """Those that pass on today's SQL, and why the others are left out."""
        baseline, dbt = self._baseline, self._executors.workspace.dbt
        reached = {mutant.id: {node.id for node in baseline.reach(mutant)} for mutant in mutants}
        anywhere, green, red = set[str]().union(*reached.values()), [], []
        for test in baseline.project.unit_tests.values():
            if test.model in anywhere and test.id not in baseline.scope.set_aside:
                run = dbt.unit_test(self._overlay.db, test, in_overlay=True)
                if run.status == "ok":
                    green.append(test)
                else:
                    reason = "it fails on today's SQL" + f": {run.message}" * bool(run.message)
                    model = baseline.project.names([test.model])
                    red.append(LeftOut(name=test.name, what="unit test", reason=reason, broken=True, reads=model))
        return [
            replace(
                mutant,
                unit_tests=[test for test in green if test.model in reached[mutant.id]],
                red_unit_tests=[one.name for one in red if one.reads == baseline.project.names(mutant.models)],
            )
            for mutant in mutants
        ], red


def _model_in(name: str) -> str:
    return name.rsplit(".", 2)[0]
