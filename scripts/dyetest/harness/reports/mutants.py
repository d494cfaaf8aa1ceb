"""`dyetest mutate` in words, and on the terminal."""

import shlex
from collections import Counter
from pathlib import Path

from dyetest.common.errors import listed
from dyetest.common.screen import Screen
from dyetest.common.text import counted
from dyetest.harness.model.results import Results
from dyetest.harness.model.verdicts import MutantResult, MutatedModel
from dyetest.harness.reports.close_up import show_evidence, show_impact
from dyetest.harness.reports.terminal import show_caveats, show_ending, show_engines, show_suites, show_untried
from dyetest.harness.reports.text import damage_text, score_text, share_text, waiver_lines
from dyetest.harness.scoring.mutants import find_slips, is_serious
from dyetest.harness.scoring.waivers import waiver_to_paste_for

_MUCH = 0.25


def verdict_text(mutant: MutantResult) -> str:
    """The slip and what came of it, as a sentence that starts in lower case."""
    harm = damage_text(mutant)
    harm = harm[0].lower() + harm[1:] if harm.startswith(("Total ", "The ", "It ", "One ", "What ")) else harm
    noticed = f"{mutant.detector} {'warned' if mutant.outcome == 'warned' else 'noticed'} at lag {mutant.lag}"
    endings = {
        "missed": f"{harm}, and no test noticed",
        "inert": "no row of today's data changes",
        "crashed": f"{mutant.detector} raises an error",
        "timeout": "the build ran out of time",
        "unknown": "dyetest can't tell what happens",
    }
    ending = endings.get(mutant.outcome) or (f"{harm}, and {noticed}" if mutant.changed else noticed)
    return f"{mutant.story}, {ending}." + f" {mutant.doubt}" * bool(mutant.doubt)


def slip_text(mutant: MutantResult) -> str:
    return f"{mutant.file}:{mutant.line}: {verdict_text(mutant)}"


def serious_slips(results: Results) -> list[list[MutantResult]]:
    return [group for group in find_slips(results.mutants or []) if is_serious(group[0])]


def unmutated_text(model: MutatedModel) -> str | None:
    if model.not_mutated == 1 or not model.why:
        return model.why and f"It is not mutated, as {model.why}."
    return f"{model.not_mutated:.0%} of its SQL is not mutated, as {model.why}."


def remarks(results: Results) -> list[str]:
    """What the score does not show."""
    lines = []
    if inert := [mutant for mutant in results.mutants or [] if mutant.outcome == "inert"]:
        models = listed((model for model, _ in Counter(one.model for one in inert).most_common()), 3)
        verb = "changes" if len(inert) == 1 else "change"
        lines.append(f"{counted(len(inert), 'mutant')} {verb} no row, as today's data has no case for it, in {models}.")
    if idle := [test.name for test in results.unit_tests if not test.caught]:
        lines.append(f"These unit tests failed on no mutant of their model: {listed(idle, 3)}.")
    hidden = sorted(
        (one for one in results.mutated_models if one.not_mutated >= _MUCH), key=lambda one: -one.not_mutated
    )
    if hidden:
        shares = listed((f"{one.not_mutated:.0%} of {one.name}" for one in hidden), 3)
        lines.append(f"Some SQL could not be mutated, such as that of macros: {shares}.")
    return lines


def show_mutants(results: Results, folder: Path, only_one: bool, details: bool) -> None:
    screen = Screen()
    if only_one and results.mutants:
        _show_one(screen, results.mutants[0])
    else:
        show_suites(screen, results, 8 if details else 1)
        for line in remarks(results):
            screen.line(line, 2)
        if not details:
            show_untried(screen, results)
        _show_findings(screen, results, details)
        _show_models(screen, results, details)
    if details:
        for line in waiver_lines(results):
            screen.line(line)
        show_caveats(screen, results)
        screen.line("")
    if details or results.verified:
        show_engines(screen, results)
    show_ending(screen, results, folder)


def _show_findings(screen: Screen, results: Results, details: bool) -> None:
    serious, most = serious_slips(results), 10 if details else 5
    rest = len(find_slips(results.mutants or [])) - len(serious[:most])
    calm = "No slip that passes every test does much damage" if rest else "No slip that changes rows passes every test"
    screen.heading("Slips that would pass every test" if serious else calm)
    for number, (worst, *_) in enumerate(serious[:most], 1):
        screen.line(f"{number:>2}. {slip_text(worst)}")
        screen.line(f"see:   --only {shlex.quote(worst.name)}", 4, "dim")
        if details:
            screen.line(f"waive: {waiver_to_paste_for(worst.name, 'mutant')}", 4, "dim")
    if rest:
        screen.line(f"Slips on {counted(rest, 'other line')} passed too. The report marks them in each model's source.")
    if serious:
        screen.line(
            "Next, `dyetest suggest --unit-tests` writes tests for these. Add a finding's --only to see its rows."
        )


def _show_models(screen: Screen, results: Results, details: bool) -> None:
    models = sorted(
        results.mutated_models, key=lambda one: (one.score.share is None, one.score.share, -one.score.scored)
    )
    if details:
        screen.heading("Models")
        header = ["model", "score", "damage noticed", "inert", "not mutated"]
        rows = [
            [one.name, score_text(one.score), share_text(one.score.damage_stopped), one.inert, f"{one.not_mutated:.0%}"]
            for one in models
        ]
        screen.table(header, rows, right=header[2:])
    elif scored := [f"{one.name} {score_text(one.score)}" for one in models if one.score.scored]:
        screen.line(f"The lowest scores: {', '.join(scored[:3])}. --details has every model's.")


def _show_one(screen: Screen, mutant: MutantResult) -> None:
    screen.heading(f"{mutant.name} is {mutant.outcome}")
    screen.line(f"{slip_text(mutant)} {mutant.note or ''}".strip())
    if mutant.waived:
        screen.line(f"It is waived: {mutant.waived}")
    screen.line("")
    for line in mutant.patch.replace("\r", "").expandtabs(4).splitlines():
        screen.line(line, 0, {"+": "green", "-": "red"}.get(line[:1], ""))
    show_impact(screen, mutant.impact, ", in the sample" * mutant.sampled)
    shown = {name: rows for name, rows in mutant.differences.items() if name in (mutant.model, mutant.furthest)}
    show_evidence(screen, mutant.alarms, mutant.errors, shown)
