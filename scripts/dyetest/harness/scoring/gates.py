"""The conditions that a user sets for CI. Each failure is one line that names its cause."""

from collections.abc import Collection
from pathlib import Path

from pydantic import ValidationError

from dyetest.common.errors import ConfigError
from dyetest.common.yaml_files import read_text
from dyetest.harness.model.config import Fault
from dyetest.harness.model.results import DETECTED, FORMAT, FaultResult, Results, Suite, Verdict
from dyetest.harness.scoring.findings import summarise_suite

_MAX_RESULTS_BYTES = 200_000_000


def load_results(path: Path) -> Results:
    file = path / "results.json" if path.is_dir() else path
    try:
        results = Results.model_validate_json(read_text(file, _MAX_RESULTS_BYTES))
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"]))
        raise ConfigError(
            f"{file} is not a results.json that this dyetest can read ({place} {problem['msg']}).".replace("( ", "(")
        ) from None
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
    share = results.score.share
    if share is None:
        # With --select there may be nothing to try, which is no failure. Faults that all crash prove nothing, though.
        return ["No fault could be scored, so --fail-under is not met."] if results.faults or results.not_run else []
    counted = f"{results.score.detected} of {results.score.scored}"
    return [f"The score {share:.3f} ({counted}) is under {least:g}."] if share < least else []


def lag_gate(results: Results, most: int) -> list[str]:
    late = [fault for fault in results.faults if fault.outcome in DETECTED and (fault.lag or 0) > most]
    return [f"{fault.name} is noticed at lag {fault.lag}, later than {most}." for fault in late]


def suites_before(old: Results, new: Results) -> dict[str, Suite]:
    ran = {fault.name for fault in new.faults}
    faults = [fault for fault in old.faults if fault.name in ran]
    return {name: summarise_suite(name, [], faults, old.benign) for name in old.suites if name in new.suites}


def regressions(old: Results, new: Results) -> list[str]:
    before = {fault.name: fault for fault in old.faults}
    lines = [f"The suite {suite} of the old run is gone." for suite in old.suites if suite not in new.suites]
    for fault in (fault for fault in new.faults if fault.name in before):
        for suite, was in before[fault.name].suites.items():
            if suite in fault.suites and (change := _worsening(was, fault.suites[suite])):
                lines.append(f"{fault.name} {change} in the suite {suite}. It was {_told(was)}.")
    if unjudged := before.keys() & set(new.not_run):
        lines.append(f"{len(unjudged)} of the old run's faults were not run, so they could not be compared.")
    return lines


def _worsening(was: Verdict, now: Verdict) -> str | None:
    if now.outcome == "missed" and was.outcome in (*DETECTED, "crashed", "inert"):
        return "is now missed"
    if was.outcome not in DETECTED or now.outcome not in DETECTED:
        return None
    if (was.outcome, now.outcome) == ("caught", "warned"):
        return "now only raises a warning"
    return f"is now noticed later, at lag {now.lag}," if (now.lag or 0) > (was.lag or 0) else None


def _told(verdict: Verdict) -> str:
    return verdict.outcome + (f" by {verdict.detector} at lag {verdict.lag}" if verdict.detector else "")


def disagreement(replayed: FaultResult, real: FaultResult, uncountable: Collection[str] = ()) -> str | None:
    """For --verify: how the two engines differ on a fault. The `uncountable` models' rows vary by themselves."""
    own_counts = {model: rows for model, rows in replayed.row_counts.items() if model in uncountable}
    real = real.model_copy(update={"row_counts": real.row_counts | own_counts})
    fields = ("rows", "suites", "changed", "served", "row_counts")
    differing = [
        f"{name}: replay {getattr(replayed, name)}, dbt {getattr(real, name)}"
        for name in fields
        if getattr(replayed, name) != getattr(real, name)
    ]
    return (
        f"The engines disagree on {real.name}. Use --engine dbt, and please report this. {differing[0]}"
        if differing
        else None
    )
