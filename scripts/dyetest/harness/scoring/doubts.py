"""What keeps a silent fault from being a plain miss, or plainly harmless."""

from collections.abc import Set
from typing import Literal

from dyetest.common.errors import listed
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.coverage import LeftOut
from dyetest.harness.model.records import Trial
from dyetest.harness.model.verdicts import Verdict


def silent_verdict(baseline: Baseline, trial: Trial, suite: Set[str], is_harmful: bool) -> Verdict:
    """For a fault on which no test of the suite fired and nothing crashed. Doubt never makes it `inert`."""
    project = baseline.project
    altered = set(project.names(trial.altered))
    outside = {
        *project.names(project.of_kind("test") - suite),
        *(one.name for one in project.dropped if not one.can_fire),
    }
    blind = [entry for entry in baseline.scope.left_out if _might_have_shown(entry, altered)]
    testing = [entry for entry in blind if set(entry.tests or [entry.name] * (entry.what == "test")) - outside]
    # A test that the user's own build can't use would not have noticed. One that only we can't run might have.
    if unrun := [entry for entry in testing if not entry.broken]:
        return _left_out("unknown", unrun, "might have noticed it")
    if is_harmful:
        return _left_out("missed", testing, "might notice it") if testing else Verdict(outcome="missed")
    if varying := trial.unsure & baseline.variations.keys():
        model = project.in_order(varying)[0]
        variation = baseline.variations[model.id]
        where = listed(variation.columns, 3) if variation.steady_digest is not None else "its rows"
        way_out = "Take out its random numbers" if variation.by_chance else "Break its ties in ORDER BY"
        return Verdict(
            outcome="unknown",
            doubt=f"{model.name} differs between two clean builds in {where}, and the fault's effect is no larger. "
            f"{way_out}, or put the model under `ignore` in dyetest.yml.",
        )
    models = [entry for entry in blind if entry.what != "test"]
    return _left_out("unknown", models, "might have changed") if models else Verdict(outcome="inert")


def open_verdict(baseline: Baseline, trial: Trial, suite: Set[str]) -> Verdict | None:
    """For a fault on which the sample can't tell, and which could not be made in the whole data."""
    is_all_open = bool(trial.open.keys() - baseline.project.of_kind("test"))
    if not (is_all_open or trial.open.keys() & suite):
        return None
    tests = [] if is_all_open else list(trial.open.keys() & suite)
    return Verdict(outcome="unknown", doubt=open_doubt(baseline, trial, tests))


def open_doubt(baseline: Baseline, trial: Trial, tests: list[str], also: str = "") -> str:
    names = listed(baseline.project.names(tests), 3)
    subject = f"whether {names} would notice {also}".strip() if tests else "what this fault does"
    way_out = "--sample off copies the whole input to this machine, and can tell."
    return f"The sample can't tell {subject}, and {trial.open_because}. {way_out}"


def may_reach_unseen(baseline: Baseline, trial: Trial) -> bool:
    """Whether the fault got as far as a model that was left out, and that is served or feeds one that is."""
    models = [entry for entry in baseline.scope.left_out if entry.what == "model"]
    if not models:
        return False
    altered, feeding = (set(baseline.project.names(ids)) for ids in (trial.altered, baseline.scope.feeds_served))
    return any(entry.name in feeding and _might_have_shown(entry, altered) for entry in models)


def _might_have_shown(entry: LeftOut, altered: set[str]) -> bool:
    if entry.what not in ("model", "test") or entry.is_wanted:
        return False
    # dbt can't say what a test with a misspelt ref was meant to read.
    return not altered.isdisjoint(entry.reads) or (entry.what == "test" and entry.broken and not entry.reads)


def _left_out(outcome: Literal["missed", "unknown"], entries: list[LeftOut], effect: str) -> Verdict:
    first = entries[0]
    subject = (
        f"The {first.what} {first.name}" if first.what == "test" or "changed" in effect else f"A test of {first.name}"
    )
    way_out = (
        "Fix that and run again." if first.broken else "If that can't be changed, put it under `ignore` in dyetest.yml."
    )
    reason = first.reason[:200].rstrip(".")
    doubt = (
        f"{subject} {effect}, but {'it' if subject.startswith('The') else first.name} was left out: {reason}. {way_out}"
    )
    return Verdict(outcome=outcome, doubt=doubt, left_out=[entry.name for entry in entries])
