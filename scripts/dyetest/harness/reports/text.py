"""The phrases that several reports share."""

from collections import Counter

from dyetest.common.errors import listed
from dyetest.common.text import counted
from dyetest.harness.model.results import Finding, Results
from dyetest.harness.model.suggestions import Suggestion
from dyetest.harness.model.verdicts import ChangeResult, FaultResult, Score, Verdict

TODAYS_ROWS = (
    "The expected rows are what each model does today, which may be wrong. Read them before you merge. "
    "dbt passed each test on today's SQL, and failed it on its slips."
)


def score_text(score: Score) -> str:
    if score.share is None:
        return "no score"
    # Rounded down, so that a suite with a miss never shows 1.00.
    return f"{score.detected * 100 // score.scored / 100:.2f} ({score.detected} of {score.scored})"


def share_text(share: float | None) -> str:
    """Rounded down, like the score."""
    return "n/a" if share is None else f"{int(share * 100 + 1e-9) / 100:.2f}"


def shares_text(score: Score) -> str:
    return f"damage noticed {share_text(score.damage_stopped)}, blocked {share_text(score.damage_blocked)}"


def suite_text(results: Results, suite: str) -> str:
    score = results.suites[suite].score
    return f"{score_text(score)}, {shares_text(score)}" + f", {alarms_text(results, suite)}" * (results.mutants is None)


def coverage_text(results: Results) -> str:
    if (found := results.coverage) is None:
        return "Coverage was not recorded."
    parts = {"input": found.inputs, "model": found.models, "test": found.tests}
    inputs, models, tests = (f"{part.graded:,} of {counted(part.total, noun)}" for noun, part in parts.items())
    if results.mutants is not None:
        return f"Mutated {models}, and ran {tests} and {counted(len(results.unit_tests), 'unit test')} on them."
    return f"Graded {inputs}, {models} and {tests}."


def alarms_text(results: Results, suite: str) -> str:
    alarms = counted(results.suites[suite].false_alarms, "false alarm")
    return f"{alarms} in {counted(len(results.benign), 'benign change')}"


def sample_lines(results: Results) -> list[str]:
    if not (results.sample and results.sample.inputs):
        return []
    lines = []
    for entity in dict.fromkeys(one.by for one in results.sample.inputs):
        sizes = [
            f"{one.rows:,} of {one.whole_rows:,} rows of {one.name}"
            for one in results.sample.inputs
            if one.by == entity
        ]
        lines.append(f"Sampled by {entity}: {listed(sizes)}.")
    lines[-1] += " Row counts and totals are those of the sample."
    if whole := [one.name for one in results.tried if not one.sampled]:
        lines[-1] += f" Those of {counted(len(whole), results.noun)} are of the whole data: {listed(whole, 2)}."
    settled = sum(bool(fault.on_whole_data) for fault in results.faults)
    if settled:
        tests = {test for fault in results.faults for test in fault.on_whole_data}
        lines.append(
            f"For {counted(settled, 'fault')}, tests were also evaluated on the whole data: {listed(sorted(tests), 3)}."
        )
    if untried := [change for change in results.benign if change.not_evaluated]:
        tests = {test for change in untried for test in change.not_evaluated}
        lines.append(
            f"On {counted(len(untried), 'benign change')}, these could not be evaluated: {listed(sorted(tests), 3)}."
        )
    return lines


def extent_lines(results: Results) -> list[str]:
    """What every suite's score does and does not speak for."""
    ungraded = results.coverage.ungraded if results.coverage else []
    lines = [coverage_text(results), *sample_lines(results)]
    if results.built_from_scratch:
        lines.append(
            f"These incremental models and snapshots were built from scratch: {listed(results.built_from_scratch)}. "
            f"An incremental run may treat a {results.noun} otherwise."
        )
    if later := [one.name for one in results.tried if one.build == "full_refresh"]:
        lines.append(
            f"{results.noun.title()}s arrive in the next incremental run. That does not read old rows again, "
            f"so the next full refresh gave the verdict on {listed(later, 2)}."
        )
    if without := results.score_without_red_rules:
        lines.append(
            f"These freshness rules are already red on today's data: {listed(results.red_freshness_rules, 3)}. "
            f"Without them, the score is {score_text(without)}, {shares_text(without)}."
        )
    if ungraded:
        lines.append(f"Not graded, though they reach a served model: {listed(one.name for one in ungraded)}.")
    if results.coverage and results.coverage.without_faults and results.faults:
        lines.append(f"No fault was tried in {listed(results.coverage.without_faults, 3)}.")
    if waived := sum(bool(one.waived) for one in results.tried):
        lines.append(f"{counted(waived, f'waived {results.noun}')} {'is' if waived == 1 else 'are'} not scored.")
    lines += reuse_lines(results)
    if results.nothing_selected:
        lines.append(f"No {results.noun} reaches the selected nodes, so there is nothing to grade and the gates pass.")
    if results.stopped:
        early = "The run stopped early" if results.stop_cause else "Interrupted"
        cause = "The time limit passed" if results.stopped == "time_limit" else early
        waiting = f" {len(results.not_run)} not run: {listed(results.not_run, 3)}." * bool(results.not_run)
        lines.append(f"{cause}.{waiting} Add --resume to carry on.")
    if results.not_compared:
        lines.append(
            "Worse than before, but on other rows of a newer period, and their tests still fire on other faults: "
            f"{listed(results.not_compared)}."
        )
    return lines


def reuse_lines(results: Results) -> list[str]:
    total = sum(len(own or []) for own in (results.faults, results.benign, results.mutants, results.incremental))
    return [f"{results.reused:,} of {counted(total, 'result')} came from the cache."] * bool(results.reused)


def detector_text(fault: ChangeResult, verdict: Verdict) -> str | None:
    """The first test to fire may only have warned, while a later one failed."""
    alarm = fault.alarms.get(verdict.detector or "")
    return (
        f"{verdict.detector} (warning)"
        if verdict.outcome == "caught" and alarm and alarm.status == "warn"
        else verdict.detector
    )


def what_happened(fault: FaultResult) -> str:
    """A sentence that starts as its column is spelt."""
    about, rows = fault.definition.get("about"), counted(fault.rows, "row")
    story = fault.story.removesuffix(f" ({about})")
    story = story if story.startswith(fault.column or "\0") else story[:1].upper() + story[1:]
    return story + (f" in {rows}" if fault.column else f": {rows}") + f" ({about})" * bool(about) + "."


def damage_text(fault: ChangeResult) -> str:
    """What came of a fault, as a sentence without its full stop."""
    when = {"full_refresh": " at the next full refresh", "series": " after a series of loads"}
    return _harm(fault) + when.get(fault.build or "", "")


def _harm(fault: ChangeResult) -> str:
    if fault.effect:
        return fault.effect
    if fault.served == "not_built":
        unbuilt = [model for model, rows in fault.row_counts.items() if rows is None]
        return f"dbt did not build {listed(unbuilt, 3) or 'the served models'}"
    if fault.served == "unknown" and fault.furthest is None:
        return "What it did to the served models could not be measured"
    if fault.furthest is None:
        return "It changed an input that is itself served" if fault.served == "changed" else "It changed no model"
    if fault.served == "changed":
        return f"It changed {fault.furthest}, a served model"
    return f"It changed {fault.furthest}" + " but no served model" * (fault.served == "same")


def miss_text(fault: FaultResult) -> str:
    return f"{what_happened(fault)} {damage_text(fault)}, and no test noticed."


def finding_title(finding: Finding) -> str:
    return f"{finding.input}{f'.{finding.column}' * bool(finding.column)}: {finding.gap}"


def cosmetic_line(results: Results) -> str | None:
    """The findings that are not worth a ticket, folded into one line."""
    places = [found.input + f".{found.column}" * bool(found.column) for found in results.findings if found.is_cosmetic]
    if not places:
        return None
    gaps = counted(len(places), "gap" if len(places) == len(results.findings) else "more gap")
    return f"{gaps} did little or no damage to a served model: {listed(dict.fromkeys(places))}."


def waiver_lines(results: Results) -> list[str]:
    lines = []
    for waiver in results.waivers:
        subject = (
            waiver.input
            + f".{waiver.column}" * bool(waiver.column)
            + f" ({', '.join(waiver.kinds)})" * bool(waiver.kinds)
        )
        if waiver.status == "expired":
            lines.append(f"The waiver of {subject} expired on {waiver.until}. Renew or remove it.")
        elif waiver.status == "unused":
            lines.append(f"The waiver of {subject} matches nothing in this run. Check its spelling, or remove it.")
        else:
            until = f" until {waiver.until}" * bool(waiver.until)
            what = (
                f"{subject} is" if results.incremental else f"{counted(len(waiver.faults), results.noun)} of {subject}"
            )
            lines.append(f"{what} waived{until}: {waiver.reason}")
    return lines


def doubt_lines(results: Results, suite: str) -> list[str]:
    """Each cause of an `unknown`, or of a miss that is no plain one, with the number of faults that it concerns."""
    verdicts = (fault.suites[suite] for fault in results.tried)
    causes = Counter((verdict.outcome, verdict.doubt) for verdict in verdicts if verdict.doubt)
    ordered = sorted(causes.most_common(), key=lambda cause: cause[0][0] != "unknown")
    return [f"{times} {outcome}: {doubt}" for (outcome, doubt), times in ordered]


def change_lines(results: Results) -> list[str]:
    """With --against: how each suite's figures moved, on the faults that ran both times."""
    lines = []
    for name, now in results.compared.items():
        then = results.previous[name]
        figures = {
            "the score": (score_text(then.score), score_text(now.score)),
            "false alarms": (str(then.false_alarms), str(now.false_alarms)),
        }
        if then.score.damage_stopped is not None:
            figures["damage noticed"] = share_text(then.score.damage_stopped), share_text(now.score.damage_stopped)
            figures["damage blocked"] = share_text(then.score.damage_blocked), share_text(now.score.damage_blocked)
        if moved := [f"{what} went from {old} to {new}" for what, (old, new) in figures.items() if old != new]:
            lines.append(f"In the suite {name}, on what both runs tried, {', and '.join(moved)}.")
    if results.compared and not lines:
        lines.append("On what both runs tried, the scores are as they were.")
    if results.blind_spot:
        lines.append(results.blind_spot)
    elif results.compared and not (results.new_risks or results.stopped):
        lines.append("No new risk was found.")
    return lines


def other_failures(results: Results) -> list[str]:
    """For a report that tells the new risks in a place of their own."""
    told = {risk.says for risk in results.new_risks}
    return [line for line in results.failed_gates if line not in told]


def names_in(results: Results) -> set[str]:
    """The user's own words that a sentence about these results may hold."""
    names = {*results.suites, *(one.name for one in results.inputs), *(one.name for one in results.models)}
    names |= {test.name for test in results.tests} | {waiver.reason for waiver in results.waivers}
    names |= {one.reason[:200].rstrip(".") for one in results.left_out if one.broken or one.what == "checker"}
    for fault in results.faults:
        values = (fault.definition.get(key) for key in ("column", "other", "value"))
        names |= {fault.name, *filter(None, [*values, *(one.column for one in fault.impact)])}
        names |= {fault.routing.recipient} if fault.routing and fault.routing.recipient else set()
    for mutant in results.mutants or []:
        names |= {mutant.name, f"{mutant.file}:{mutant.line}", *filter(None, (one.column for one in mutant.impact))}
    for found in results.incremental or []:
        names |= {found.model, found.file, *found.columns, *found.alarms}
    names |= {*results.removed_tests, *results.removed_models, *filter(None, (one.column for one in results.figures))}
    # A fault's value of 0 is no reason to show every 0 as code.
    return {name for name in names if not name.isdigit()}


def proof_text(suggestion: Suggestion) -> str:
    if suggestion.periods_tried >= 4:
        return f"It was silent on {counted(suggestion.periods_tried, 'later period')}."
    if suggestion.is_learned:
        return "There is too little history to know that its limits will hold, so check them."
    return "Its rule needs no history."
