"""What the verdicts add up to: scores, the gaps behind the misses, and an audit of the tests."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from math import prod
from typing import TypeVar

from dyetest.harness.model.kinds import KINDS, REPEATED
from dyetest.harness.model.results import Finding, Results, Suite, TestAudit, Threshold
from dyetest.harness.model.verdicts import DETECTED, BenignResult, ChangeResult, FaultResult, Outcome, Score
from dyetest.harness.scoring.damage import COSMETIC
from dyetest.harness.scoring.waivers import waiver_to_paste

Key = TypeVar("Key")
FIRST_FINDINGS = 10
_MOST_RANKED = 50
_LEAST_KEPT = 0.5
"""Of its rank, however much a finding has in common with earlier ones."""
_UNMEASURED = 0.5
"""Where a fault ranks whose damage is not known."""


def score(faults: Iterable[ChangeResult], suite: str | None = None) -> Score:
    """Of the first suite, unless another is named."""
    outcomes = _outcomes(faults, suite)
    caught, warned, missed = (
        [fault for fault, outcome in outcomes if outcome == wanted] for wanted in ("caught", "warned", "missed")
    )
    return Score(
        detected=len(caught) + len(warned),
        scored=len(caught) + len(warned) + len(missed),
        damage_stopped=damage_stopped([*caught, *warned], missed),
        damage_blocked=damage_stopped(caught, [*warned, *missed]),
    )


def score_without(faults: Iterable[FaultResult], tests: Collection[str]) -> Score:
    """Of the first suite, if it lacked these tests."""

    def without(fault: FaultResult) -> FaultResult:
        if fault.outcome not in DETECTED:
            return fault
        left = {fault.alarms[test].status for test in fault.fired if test not in tests}
        silent = "crashed" if fault.errors else "missed" if fault.changed or fault.served == "changed" else "inert"
        return fault.model_copy(update={"outcome": "caught" if "fail" in left else "warned" if left else silent})

    return score(map(without, faults))


def _outcomes(faults: Iterable[ChangeResult], suite: str | None) -> list[tuple[ChangeResult, Outcome]]:
    """Without the waived misses. Another suite may have noticed a fault that is waived."""
    outcomes = ((fault, fault.suites[suite].outcome if suite else fault.outcome) for fault in faults)
    return [(fault, outcome) for fault, outcome in outcomes if not (fault.waived and outcome == "missed")]


def damage_stopped(detected: Sequence[ChangeResult], missed: Sequence[ChangeResult]) -> float | None:
    """Damage that could not be measured counts in full against a suite, and not at all for it."""
    if all(fault.damage is None for fault in [*detected, *missed]):
        return None
    stopped = sum(fault.damage or 0 for fault in detected)
    whole = stopped + sum(1 if fault.damage is None else fault.damage for fault in missed)
    return round(stopped / whole, 6) if whole else None


def share_with(results: Results, suite: str, counting: Collection[str], added: set[str]) -> float | None:
    """Of the damage, that of the changes with these outcomes, and of the missed ones that are `added`."""
    scored = [one for one in results.tried if not one.waived and one.suites[suite].outcome in (*DETECTED, "missed")]
    counted = {one.name for one in scored if one.suites[suite].outcome in counting} | added
    return damage_stopped([f for f in scored if f.name in counted], [f for f in scored if f.name not in counted])


def summarise_suite(name: str, tests: list[str], faults: Sequence[ChangeResult], benign: list[BenignResult]) -> Suite:
    return Suite(
        score=score(faults, name),
        outcomes=dict(Counter(outcome for _, outcome in _outcomes(faults, name))),
        false_alarms=sum(bool(change.suites[name].fired) for change in benign),
        tests=tests,
    )


def scores_by(faults: list[FaultResult], key: Callable[[FaultResult], str | None]) -> dict[str, Score]:
    scores = {name: score(group) for name, group in _grouped(faults, key).items() if name}
    return {name: scores[name] for name in sorted(scores) if scores[name].scored}


def gap_of(fault: FaultResult) -> str:
    """Older results did not record it."""
    return fault.gap or KINDS[fault.kind].gap.title


def find_gaps(faults: list[FaultResult], suite: str | None = None) -> list[Finding]:
    """One finding for each fix, in an order in which the first ones differ."""
    misses = (f for f in faults if (f.suites[suite] if suite else f).outcome == "missed" and not f.waived)
    groups = list(_grouped(sorted(misses, key=_urgency, reverse=True), _fix_of).values())
    told: Counter[object] = Counter()

    def standing(group: list[FaultResult]) -> tuple[bool, float]:
        is_serious, harm, *_ = _urgency(group[0])
        return is_serious, harm * max(
            prod(share ** told[trait] for trait, share in _traits(group[0]).items()), _LEAST_KEPT
        )

    findings: list[Finding] = []
    while groups:
        best = max(range(len(groups)), key=lambda at: standing(groups[at])) if len(findings) < _MOST_RANKED else 0
        told.update(_traits(groups[best][0]).keys())
        findings.append(_finding(groups.pop(best)))
    return findings


def _urgency(fault: FaultResult) -> tuple[bool, float, int, int]:
    damage = _UNMEASURED if fault.damage is None else fault.damage
    return damage >= COSMETIC, round(damage * fault.likelihood, 3), fault.furthest_lag or 0, fault.rows


def _traits(fault: FaultResult) -> dict[object, float]:
    """For each earlier finding that shares one, a finding keeps this much of its rank."""
    figure = [(one.model, one.column) for one in fault.impact[:1]]
    return {("input", fault.input): 0.75, ("gap", gap_of(fault)): 0.9, ("figure", *figure): 0.9}


def _fix_of(fault: FaultResult) -> object:
    """Older results did not record it."""
    return fault.fix or (fault.input, (_column_of(fault) or gap_of(fault)).lower())


def _column_of(fault: FaultResult) -> str | None:
    return None if gap_of(fault) == REPEATED.title else fault.column


def _finding(group: list[FaultResult]) -> Finding:
    worst, places = group[0], _grouped(group, lambda fault: (fault.input, _column_of(fault)))
    return Finding(
        input=worst.input,
        column=_column_of(worst),
        also_in=[".".join(filter(None, place)) for place in list(places)[1:]],
        gap=gap_of(worst),
        dimension=KINDS[worst.kind].gap.dimension,
        served=worst.served == "changed",
        furthest=worst.furthest,
        furthest_lag=worst.furthest_lag,
        faults=[fault.name for fault in group],
        damage=worst.damage,
        is_cosmetic=worst.damage is not None and worst.damage < COSMETIC,
        waiver="\n".join(waiver_to_paste(*place, {fault.kind for fault in own}) for place, own in places.items()),
    )


def find_thresholds(faults: list[FaultResult]) -> list[Threshold]:
    scored = [fault for fault in faults if fault.outcome in (*DETECTED, "missed")]
    return [
        Threshold(
            input=name,
            column=column,
            kind=kind,
            smallest_noticed=min((fault.rows for fault in group if fault.outcome in DETECTED), default=None),
            largest_missed=max((fault.rows for fault in group if fault.outcome == "missed"), default=None),
        )
        for (name, column, kind), group in _grouped(scored, lambda f: (f.input, f.column, f.kind)).items()
    ]


def audit_tests(
    suites: dict[str, Suite], faults: list[FaultResult], benign: list[BenignResult], reached: Counter[str]
) -> list[TestAudit]:
    audits: dict[str, TestAudit] = {}
    for suite_name, suite in suites.items():
        catches: dict[str, list[FaultResult]] = {test: [] for test in suite.tests}
        for fault in faults:
            for test in fault.suites[suite_name].fired:
                catches[test].append(fault)
        alarms = Counter(test for change in benign for test in change.suites[suite_name].fired)
        for test in (test for test in suite.tests if test not in audits):
            audit = audits[test] = TestAudit(name=test, suite=suite_name, caught=len(catches[test]))
            audit.false_alarms, audit.reached = alarms[test], reached[test]
            audit.alone = sum(fault.suites[suite_name].fired == [test] for fault in catches[test])
            audit.covered_by = _covering(test, suite_name, catches)
            if not audit.caught:
                audit.verdict = "never_fired"
            elif audit.alone or audit.covered_by:
                audit.verdict = "only_one" if audit.alone else "redundant"
    return list(audits.values())


def _covering(test: str, suite: str, catches: dict[str, list[FaultResult]]) -> list[str]:
    def covers(one: str, other: str) -> bool:
        return all(
            one in fault.alarms
            and fault.alarms[one].lag <= fault.alarms[other].lag
            and fault.alarms[one].status in ("fail", fault.alarms[other].status)
            for fault in catches[other]
        )

    rivals = catches[test][0].suites[suite].fired if catches[test] else []
    # Of two tests that do the same, the first by name stays, so that following the audit never removes both.
    return [
        rival for rival in rivals if rival != test and covers(rival, test) and (rival < test or not covers(test, rival))
    ]


def _grouped(faults: Iterable[FaultResult], key: Callable[[FaultResult], Key]) -> dict[Key, list[FaultResult]]:
    groups: dict[Key, list[FaultResult]] = {}
    for fault in faults:
        groups.setdefault(key(fault), []).append(fault)
    return groups
