"""The conditions that a user sets for CI. Each failure is one line that names its cause."""

import json
from pathlib import Path

from pydantic import ValidationError

from dyetest.common.errors import ConfigError, listed
from dyetest.common.text import counted
from dyetest.common.yaml_files import read_bytes
from dyetest.harness.model.config import Fault
from dyetest.harness.model.coverage import LeftOut
from dyetest.harness.model.kinds import BENIGN_CHANGES
from dyetest.harness.model.results import FORMAT, Results, Suite
from dyetest.harness.model.verdicts import DETECTED, JUDGED, ChangeResult, FaultResult, Verdict
from dyetest.harness.scoring.findings import summarise_suite

_MAX_RESULTS_BYTES = 200_000_000


def load_results(path: Path) -> Results:
    file = path / "results.json" if path.is_dir() else path
    try:
        results = Results.model_validate(json.loads(read_bytes(file, _MAX_RESULTS_BYTES)))
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"]))
        raise ConfigError(
            f"{file} is not a results.json that this dyetest can read ({place} {problem['msg']}).".replace("( ", "(")
        ) from None
    except (ValueError, RecursionError):
        raise ConfigError(f"{file} is not a results.json that this dyetest can read (it is not JSON).") from None
    if results.format > FORMAT:
        raise ConfigError(f"{file} has format {results.format}, and this dyetest reads {FORMAT}. Upgrade dyetest.")
    return results


def faults_of(results: Results) -> list[Fault]:
    try:
        return [Fault.model_validate(fault.definition) for fault in results.faults]
    except ValidationError:
        raise ConfigError(
            "The old results do not say how their faults were made. Write them again with `dyetest run`."
        ) from None


def score_gate(results: Results, least: float) -> list[str]:
    what = "input" if results.mutants is None else "model"
    lines = [
        f"The {what} {one.name} reaches a served model, and could not be graded: {one.reason[:200].rstrip('.')}. "
        f'Fix that, or set it aside in dyetest.yml with `ignore: ["{one.selector}"]`.'
        for one in (results.coverage.ungraded if results.coverage else [])
    ]
    detected, scored = results.score.detected, results.score.scored
    if not scored:
        cause = f"No {results.noun} {'could be scored' if results.tried else 'ran'}"
        return lines if results.nothing_selected else [f"{cause}, so --fail-under is not met.", *lines]
    if detected / scored < least:
        return [f"The score {detected / scored:.3f} ({detected} of {scored}) is under {least:g}.", *lines]
    doubtful = {
        "timed out": sum(fault.outcome == "timeout" for fault in results.tried),
        "unknown": sum(fault.outcome == "unknown" for fault in results.tried),
        "not run": len(results.not_run) - len(_benign_not_run(results)),
        "left out": len(_lost_faults(results)),
    }
    if detected / (total := scored + sum(doubtful.values())) < least:
        causes = ", ".join(f"{times} {cause}" for cause, times in doubtful.items() if times)
        lines.append(
            f"The score is {detected / total:.3f} ({detected} of {total}), which is under {least:g}, "
            f"when the {results.noun}s without a verdict count as misses: {causes}."
        )
    return lines


def damage_gate(results: Results, least: float, only_failures: bool = False) -> list[str]:
    """Held to the same evidence as the score."""
    flag, verb = ("--min-damage-blocked", "blocked") if only_failures else ("--min-damage-stopped", "noticed")
    lines = [line.replace("--fail-under", flag) for line in score_gate(results, 0)]
    counting, doubts = ("caught",) if only_failures else DETECTED, ("unknown", "timeout")
    against = [one for one in results.tried if one.outcome in {*DETECTED, "missed", *doubts}.difference(counting)]
    unjudged = len(results.not_run) - len(_benign_not_run(results)) + len(_lost_faults(results))
    stopped = sum(fault.damage or 0 for fault in results.tried if fault.outcome in counting)
    # Where the damage is not known, it may be the worst.
    whole = stopped + sum(1 if fault.damage is None else fault.damage for fault in against) + unjudged
    if not whole:
        no_damage = [f"No {results.noun} did any damage to a served model, so {flag} is not met."]
        return lines or ([] if results.nothing_selected else no_damage)
    share = results.score.damage_blocked if only_failures else results.score.damage_stopped
    if share is not None and share < least:
        return [f"The tests {verb} {share:.3f} of the damage, which is under {least:g}.", *lines]
    if stopped / whole < least:
        doubtful = unjudged + sum(fault.outcome in doubts for fault in against)
        lines.append(
            f"The tests {verb} {stopped / whole:.3f} of the damage, which is under {least:g}, "
            f"when the {counted(doubtful, results.noun)} without a verdict count as misses."
        )
    return lines


def lag_gate(results: Results, most: int) -> list[str]:
    late = [fault for fault in results.tried if fault.outcome in DETECTED and (fault.lag or 0) > most]
    lines = [f"{fault.name} is noticed at lag {fault.lag}, later than {most}." for fault in late]
    if waiting := len(results.not_run) - len(_benign_not_run(results)):
        lines.append(
            f"{counted(waiting, results.noun)} did not run, so --max-lag is not met. Add --resume to carry on."
        )
    elif not (results.score.scored or results.nothing_selected):
        lines.append(f"No {results.noun} was noticed or missed, so --max-lag is not met.")
    return lines


def false_alarm_gate(results: Results, most: int) -> list[str]:
    alarms = [f"{change.input}.{change.name}" for change in results.benign if change.fired]
    doubtful = (change for change in results.benign if change.errors or change.not_evaluated)
    untried = [f"{change.input}.{change.name}" for change in doubtful if not change.fired]
    untried += _benign_not_run(results)
    if len(alarms) > most:
        return [f"There are more false alarms than {most}: {len(alarms)}, on {listed(alarms)}."]
    if len(alarms) + len(untried) > most:
        return [
            f"There may be more false alarms than {most}, as these benign changes raised an error or did not run: "
            f"{listed(untried)}. To do without one, name it under its input's `skip_benign` in dyetest.yml."
        ]
    if not (results.nothing_selected or any(not change.errors or change.fired for change in results.benign)):
        return ["No benign change ran, so --max-false-alarms is not met."]
    return []


def lost_checkers(results: Results) -> list[str]:
    """With any gate: a run without one of its suites is not the run that the user asked for."""
    return [
        f"The checker {entry.name} was not graded: {entry.reason[:200].rstrip('.')}. "
        "Fix that, or remove it from `checkers` in dyetest.yml."
        for entry in results.left_out
        if entry.what == "checker"
    ]


def is_rightly_empty(results: Results) -> bool:
    """For a run with --select: whether there was nothing to try, and not because something failed."""
    is_hindered = _lost_faults(results) or (results.coverage and results.coverage.ungraded)
    return not (results.tried or results.not_run or is_hindered)


def _benign_not_run(results: Results) -> list[str]:
    return [name for name in results.not_run if "." in name and name.rpartition(".")[2] in BENIGN_CHANGES]


def _lost_faults(results: Results) -> list[LeftOut]:
    return [
        entry for entry in results.left_out if entry.what == results.noun and not (entry.is_wanted or entry.is_gone)
    ]


def suites_before(old: Results, new: Results) -> dict[str, Suite]:
    """On the faults and benign changes that both runs have."""
    ran, tried = {fault.name for fault in new.tried}, {(change.input, change.name) for change in new.benign}
    faults = [fault.model_copy(update={"waived": None}) for fault in old.tried if fault.name in ran]
    benign = [change for change in old.benign if (change.input, change.name) in tried]
    return {name: summarise_suite(name, [], faults, benign) for name in old.suites if name in new.suites}


def suites_now(old: Results, new: Results) -> dict[str, Suite]:
    return suites_before(new, old)


def regressions(old: Results, new: Results) -> list[str]:
    before = {fault.name: fault for fault in old.tried}
    lines = [f"The suite {suite} of the old run is gone." for suite in old.suites if suite not in new.suites]
    for fault in (fault for fault in new.tried if fault.name in before):
        for suite, was in before[fault.name].suites.items():
            change = suite in fault.suites and worsening(was, fault.suites[suite])
            if change and not _may_be_chance(before[fault.name], fault, suite, new):
                cause = f" {doubt}" if (doubt := fault.suites[suite].doubt) else ""
                lines.append(f"{fault.name} {change} in the suite {suite}. It was {told(was)}.{cause}")
    for entry in (entry for entry in _lost_faults(new) if entry.name in before):
        if noticed := [was for was in before[entry.name].suites.values() if was.outcome in DETECTED]:
            lines.append(f"{entry.name} is now left out: {entry.reason.rstrip('.')}. It was {told(noticed[0])}.")
    if unjudged := before.keys() & set(new.not_run):
        lines.append(f"{len(unjudged)} of the old run's {new.noun}s were not run, so they could not be compared.")
    elif not any(fault.name in before and fault.outcome in JUDGED for fault in new.tried):
        # A pull request may rewrite all the SQL that the old mutants edited.
        is_elsewhere = (
            new.nothing_selected
            or bool(new.mutants)
            or (before and before.keys() <= {entry.name for entry in new.left_out if entry.is_wanted})
        )
        lines += [] if is_elsewhere else [f"None of the old run's {new.noun}s could run, so nothing was compared."]
    return lines


def not_compared(old: Results, new: Results) -> list[str]:
    before = {fault.name: fault for fault in old.tried}
    return [
        fault.name
        for fault in new.tried
        if fault.name in before
        and any(
            worsening(was, fault.suites[suite]) and _may_be_chance(before[fault.name], fault, suite, new)
            for suite, was in before[fault.name].suites.items()
            if suite in fault.suites
        )
    ]


def _may_be_chance(then: ChangeResult, now: ChangeResult, suite: str, new: Results) -> bool:
    """A fault on part of the newest period strikes other rows once new data has come, and those may matter less.

    That explains a worse verdict only while the test that noticed it still fires, as early and as loudly."""
    if not (isinstance(then, FaultResult) and isinstance(now, FaultResult)):
        return False
    is_moved = then.definition.get("where") != now.definition.get("where") and not now.name.endswith(".all_newest")
    if not is_moved or now.suites[suite].outcome not in JUDGED:
        return False
    was = then.suites[suite]
    return all(
        any(
            test in other.suites[suite].fired
            and other.alarms[test].lag <= then.alarms[test].lag
            and other.alarms[test].status in ("fail", then.alarms[test].status)
            for other in new.faults
            if other.input == now.input
        )
        for test in was.fired
    )


def worsening(was: Verdict, now: Verdict) -> str | None:
    if now.outcome == "missed" and was.outcome in (*DETECTED, "crashed", "inert"):
        return "is now missed"
    if was.outcome in DETECTED and now.outcome in ("timeout", "unknown"):
        return "now times out" if now.outcome == "timeout" else "is now unknown"
    if was.outcome not in DETECTED or now.outcome not in DETECTED:
        return None
    if (was.outcome, now.outcome) == ("caught", "warned"):
        return "now only raises a warning"
    return f"is now noticed later, at lag {now.lag}," if (now.lag or 0) > (was.lag or 0) else None


def told(verdict: Verdict) -> str:
    return verdict.outcome + (f" by {verdict.detector} at lag {verdict.lag}" if verdict.detector else "")
