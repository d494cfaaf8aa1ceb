"""The phrases that several reports share."""

from collections import Counter

from dyetest.common.errors import listed
from dyetest.common.text import counted
from dyetest.harness.model.results import FaultResult, Results, Score, Verdict


def score_text(score: Score) -> str:
    if score.share is None:
        return "no score"
    # Rounded down, so that a suite with a miss never shows 1.00.
    return f"{score.detected * 100 // score.scored / 100:.2f} ({score.detected} of {score.scored})"


def coverage_text(results: Results) -> str:
    if (found := results.coverage) is None:
        return "Coverage was not recorded."
    parts = {"input": found.inputs, "model": found.models, "test": found.tests}
    inputs, models, tests = (f"{part.graded:,} of {counted(part.total, noun)}" for noun, part in parts.items())
    return f"Graded {inputs}, {models} and {tests}."


def alarms_text(results: Results, suite: str) -> str:
    alarms = counted(results.suites[suite].false_alarms, "false alarm")
    return f"{alarms} in {counted(len(results.benign), 'benign change')}"


def extent_lines(results: Results) -> list[str]:
    """What every suite's score does and does not speak for."""
    ungraded = results.coverage.ungraded if results.coverage else []
    lines = [coverage_text(results)]
    if ungraded:
        lines.append(f"Not graded, though they reach a served model: {listed(one.name for one in ungraded)}.")
    if results.nothing_selected:
        lines.append("No fault reaches the selected nodes, so there is nothing to grade and the gates pass.")
    if results.stopped:
        cause = "The time limit passed" if results.stopped == "time_limit" else "Interrupted"
        waiting = f" {len(results.not_run)} not run: {listed(results.not_run, 3)}." * bool(results.not_run)
        lines.append(f"{cause}.{waiting} Add --resume to carry on.")
    if results.not_compared:
        lines.append(
            "Worse than before, but on other rows of a newer period, and their tests still fire on other faults: "
            f"{listed(results.not_compared)}."
        )
    return lines


def detector_text(fault: FaultResult, verdict: Verdict) -> str | None:
    """The first test to fire may only have warned, while a later one failed."""
    alarm = fault.alarms.get(verdict.detector or "")
    return (
        f"{verdict.detector} (warning)"
        if verdict.outcome == "caught" and alarm and alarm.status == "warn"
        else verdict.detector
    )


def damage_text(fault: FaultResult) -> str:
    if fault.furthest is None:
        return "changed an input that is itself served" if fault.served == "changed" else "changed no downstream model"
    if fault.served == "changed":
        return f"reached {fault.furthest}, a served model"
    return f"reached {fault.furthest}, {counted(fault.furthest_lag or 0, 'model')} downstream"


def doubt_lines(results: Results, suite: str) -> list[str]:
    """Each cause of an `unknown`, or of a miss that is no plain one, with the number of faults that it concerns."""
    verdicts = (fault.suites[suite] for fault in results.faults)
    causes = Counter((verdict.outcome, verdict.doubt) for verdict in verdicts if verdict.doubt)
    ordered = sorted(causes.most_common(), key=lambda cause: cause[0][0] != "unknown")
    return [f"{times} {outcome}: {doubt}" for (outcome, doubt), times in ordered]
