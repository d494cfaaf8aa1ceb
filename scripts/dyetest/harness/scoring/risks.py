"""The damage that a change lets through, and that the run before it did not have."""

from collections.abc import Callable, Iterator
from typing import Literal

from dyetest.common.text import counted
from dyetest.harness.model.novelty import Outline, find_novelty, former_names
from dyetest.harness.model.results import Results
from dyetest.harness.model.review import NewRisk
from dyetest.harness.model.verdicts import DETECTED, ChangeResult, FaultResult, Impact, MutantResult
from dyetest.harness.scoring.damage import COSMETIC, MOST_IMPACTS, effect_in_words
from dyetest.harness.scoring.mutants import find_slips, is_serious

_MARGIN = 0.2
"""How much more damage is news. Where damage rises fastest, that takes an error more than twice as large."""
_ROWS_BEYOND_CHANCE = 20
_GUARDED = 0.5
"""The share of the damage to something new that the old tests must stop, unless a new test notices some of it."""


def new_risks(old: Results, new: Results) -> list[NewRisk]:
    if old.settings is None:
        return []
    if new.mutants is not None:
        return list(_in_new_sql(old, new.mutants))
    comparison = _Comparison(old, new)
    ranked = sorted([*comparison.grown(), *comparison.unguarded()], key=lambda pair: -pair[0])
    return [risk for _, risk in ranked]


def _in_new_sql(old: Results, mutants: list[MutantResult]) -> Iterator[NewRisk]:
    """Beside the old run's mutants, only those on lines that it did not have are tried."""
    known = {one.name for one in old.tried}
    for worst, *others in find_slips(one for one in mutants if one.name not in known and is_serious(one)):
        effect = f" {worst.effect}." * bool(worst.effect)
        says = f"The new SQL at {worst.file}:{worst.line} passes every test {worst.story}.{effect}"
        yield NewRisk(kind="new_sql", name=worst.model, says=says, faults=[one.name for one in (worst, *others)])


def blind_spot(old: Results) -> str | None:
    if old.settings is None:
        return "The old results record no damage or columns, so new risks could not be found. Write them again."
    if old.settings.select:
        what = "new inputs and new served models" if old.mutants is None else "new models"
        return f"The old run had --select, so {what} could not be told from old ones."
    return None


def risk_gate(results: Results) -> list[str]:
    lines = [risk.says for risk in results.new_risks]
    if results.not_run:
        lines.append("The run did not finish, so --fail-on-new-risk is not met. Add --resume to carry on.")
    return lines


def damage_to(fault: ChangeResult, model: str, column: str | None) -> float | None:
    """None if the fault left that figure right. One that did not fit into a full list may be as wrong as its last."""
    own = [one.damage for one in fault.impact if (one.model, _lower(one.column)) == (model, _lower(column))]
    is_full = len(fault.impact) >= MOST_IMPACTS
    return max(own, default=min(one.damage for one in fault.impact) if is_full else None)


class _Comparison:
    def __init__(self, old: Results, new: Results) -> None:
        self._old, self._new = old, new
        self._then, self._now = Outline.of_results(old), Outline.of_results(new)
        self._former = former_names(self._then.served, self._now.served)
        self._faults = [fault for fault in new.faults if not fault.waived]
        self._inputs = {alias: one for one in new.inputs for alias in [one.name, *one.aliases]}
        self._old_tests = {test for suite in old.suites.values() for test in suite.tests}

    def grown(self) -> Iterator[tuple[float, NewRisk]]:
        """One risk for each input and served model. A fault that was not missed before is a regression instead."""
        before = {fault.name: fault for fault in self._old.faults if fault.outcome == "missed"}
        groups: dict[tuple[str, str], list[tuple[FaultResult, Impact]]] = {}
        for fault in (fault for fault in self._faults if fault.outcome == "missed" and fault.name in before):
            for figure in (figure for figure in fault.impact if self._grew(before[fault.name], fault, figure)):
                groups.setdefault((fault.input, figure.model), []).append((fault, figure))
        for (name, model), group in groups.items():
            # Lost or added rows are the cause of whatever else went wrong with them.
            group.sort(key=lambda pair: (pair[1].measure != "rows", -pair[1].damage))
            fault, figure = group[0]
            was = damage_to(before[fault.name], self._former[model], figure.column)
            change = (
                "Before, this fault left that figure right."
                if was is None
                else f"The damage to that figure rose from {was:.2f} to {figure.damage:.2f}."
            )
            says = f"A fault in {name} now does more damage to {model}: {self._told(fault, figure)} {change}"
            faults = list(dict.fromkeys(fault.name for fault, _ in group))
            yield figure.damage, NewRisk(kind="damage_grew", name=name, says=says, faults=faults, file=self._file(name))

    def unguarded(self) -> Iterator[tuple[float, NewRisk]]:
        novelty = find_novelty(self._then, self._now)
        for name in novelty.inputs:
            yield from self._unless_guarded("new_input", name, self._faults_in(name), self._file(name))
        for name, column in novelty.columns:
            faults = [fault for fault in self._faults_in(name) if _lower(fault.column) == column]
            yield from self._unless_guarded("new_column", f"{name}.{column}", faults, self._file(name))
        for model in (model for model in self._new.models if model.name in novelty.models):
            faults = [fault for fault in self._faults if model.name in fault.changed]
            yield from self._unless_guarded("new_model", model.name, faults, model.file)

    def _grew(self, then: FaultResult, now: FaultResult, figure: Impact) -> bool:
        if figure.model not in self._former or figure.damage < COSMETIC or then.damage is None:
            return False
        model = self._former[figure.model]
        if _varies(self._old, model, figure.column) or _varies(self._new, figure.model, figure.column):
            return False
        was = damage_to(then, model, figure.column)
        if (then.definition.get("where"), then.rows) != (now.definition.get("where"), now.rows):
            # On other rows a figure can be more wrong by chance, so only one that such faults never moved is news.
            alike = (one for one in self._old.faults if (one.input, one.column) == (then.input, then.column))
            is_beyond_chance = then.rows >= _ROWS_BEYOND_CHANCE and figure.damage >= _MARGIN
            if not is_beyond_chance or any(damage_to(one, model, figure.column) is not None for one in alike):
                return False
        if figure.column and figure.column.lower() not in self._then.served[model]:
            # A column that was added or renamed shows an old gap once more, unless it makes the whole fault worse.
            return figure.damage - then.damage >= _MARGIN
        return was is None or (figure.damage - was >= _MARGIN and not self._was_reweighed(figure))

    def _was_reweighed(self, figure: Impact) -> bool:
        then, now = (one.settings.importance if one.settings else {} for one in (self._old, self._new))
        names = (figure.model.lower(), f"{figure.model}.{figure.column}".lower())
        return any(then.get(name) != now.get(name) for name in names)

    def _unless_guarded(
        self,
        kind: Literal["new_input", "new_column", "new_model"],
        name: str,
        faults: list[FaultResult],
        file: str | None,
    ) -> Iterator[tuple[float, NewRisk]]:
        model = name if kind == "new_model" else None
        harm = _harm_to(model)
        noticed = [fault for fault in faults if fault.outcome in DETECTED]
        missed = [fault for fault in faults if fault.outcome == "missed" and harm(fault) >= COSMETIC]
        if not missed or any(test not in self._old_tests for fault in noticed for test in fault.fired):
            return
        stopped = sum(harm(fault) for fault in noticed if fault.damage is not None)
        if stopped >= _GUARDED * (stopped + sum(map(harm, missed))):
            return
        missed.sort(key=lambda fault: -harm(fault) * fault.likelihood)
        figure = next((one for one in missed[0].impact if model in (None, one.model)), None)
        what = {"new_input": "input", "new_column": "column", "new_model": "served model"}[kind]
        says = (
            f"The new {what} {name} has no test of its own that noticed a fault, and "
            f"{counted(len(missed), 'harmful fault')} got through. "
            f"The worst was in {missed[0].input}: {self._told(missed[0], figure)}"
        )
        yield harm(missed[0]), NewRisk(kind=kind, name=name, says=says, faults=[f.name for f in missed], file=file)

    def _told(self, fault: FaultResult, figure: Impact | None) -> str:
        effect = effect_in_words(figure) if figure else "The damage could not be measured"
        return f"{fault.story}. {effect}, and no test noticed."

    def _faults_in(self, name: str) -> list[FaultResult]:
        return [fault for fault in self._faults if self._inputs.get(fault.input) is self._inputs[name]]

    def _file(self, name: str) -> str | None:
        return self._inputs[name].file if name in self._inputs else None


def _harm_to(model: str | None) -> Callable[[FaultResult], float]:
    """To one served model, or to any. Damage that could not be measured may be the worst."""

    def harm(fault: FaultResult) -> float:
        if fault.damage is None:
            return 1
        return max((one.damage for one in fault.impact if model in (None, one.model)), default=0)

    return harm


def _varies(results: Results, model: str, column: str | None) -> bool:
    """Which row wins a tie may differ between two runs, and with it the damage."""
    return model in results.unstable and (not results.unstable[model] or column in results.unstable[model])


def _lower(column: str | None) -> str | None:
    return column and column.lower()
