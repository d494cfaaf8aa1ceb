"""What the verdicts add up to: scores, the gaps behind the misses, and an audit of the tests."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import TypeVar

from dyetest.harness.model.kinds import KINDS
from dyetest.harness.model.results import (
    DETECTED,
    BenignResult,
    FaultResult,
    Finding,
    Score,
    Suite,
    TestAudit,
    Threshold,
    Verdict,
)

Key = TypeVar("Key")


def score(verdicts: Iterable[Verdict]) -> Score:
    outcomes = Counter(verdict.outcome for verdict in verdicts)
    detected = outcomes["caught"] + outcomes["warned"]
    return Score(detected=detected, scored=detected + outcomes["missed"])


def summarise_suite(name: str, tests: list[str], faults: list[FaultResult], benign: list[BenignResult]) -> Suite:
    verdicts = [fault.suites[name] for fault in faults]
    return Suite(
        score=score(verdicts),
        outcomes=dict(Counter(verdict.outcome for verdict in verdicts)),
        false_alarms=sum(bool(change.suites[name].fired) for change in benign),
        tests=tests,
    )


def scores_by(faults: list[FaultResult], key: Callable[[FaultResult], str | None]) -> dict[str, Score]:
    scores = {name: score(group) for name, group in _grouped(faults, key).items() if name}
    return {name: scores[name] for name in sorted(scores) if scores[name].scored}


def find_gaps(faults: list[FaultResult]) -> list[Finding]:
    def harm(fault: FaultResult) -> tuple[object, ...]:
        return fault.served == "changed", fault.furthest_lag or 0, fault.rows

    misses = sorted((fault for fault in faults if fault.outcome == "missed"), key=harm, reverse=True)
    findings = [
        Finding(
            input=name,
            column=column,
            gap=gap.title,
            dimension=gap.dimension,
            served=group[0].served == "changed",
            furthest=group[0].furthest,
            furthest_lag=group[0].furthest_lag,
            faults=[fault.name for fault in group],
        )
        for (name, column, gap), group in _grouped(misses, lambda f: (f.input, f.column, KINDS[f.kind].gap)).items()
    ]
    return sorted(findings, key=lambda found: (not found.served, -(found.furthest_lag or 0), -len(found.faults)))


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
