"""`dyetest suggest` on the terminal."""

import sys
from pathlib import Path

from dyetest.common.errors import listed
from dyetest.common.screen import Screen
from dyetest.common.text import counted
from dyetest.harness.model.results import Results, Suggested
from dyetest.harness.reports.terminal import near, show_caveats, show_ending
from dyetest.harness.reports.text import (
    TODAYS_ROWS,
    doubt_lines,
    extent_lines,
    finding_title,
    proof_text,
    share_text,
    suite_text,
)
from dyetest.harness.scoring.mutants import is_serious

_MOST_LINES = 15


def show_suggested(suggested: Suggested, is_written: bool, folder: Path) -> None:
    """Through a pipe, the diff goes to standard output and the rest to standard error, for `git apply`."""
    is_piped = not (is_written or sys.stdout.isatty())
    if is_piped:
        sys.stdout.buffer.write(suggested.diff.encode())
        sys.stdout.flush()
    screen, results = Screen(stderr=is_piped), suggested.results
    if results.nearly_met:
        screen.heading("Rules that a few of today's rows break")
        for line in results.nearly_met[:_MOST_LINES]:
            screen.line(line, 2)
    name = next(iter(results.suites))
    screen.heading(f"Today, the suite '{name}' scores {suite_text(results, name)}")
    for line in [*extent_lines(results), *doubt_lines(results, name)[:_MOST_LINES]]:
        screen.line(line, 2)
    (_show_data_tests if results.mutants is None else _show_unit_tests)(screen, results)
    show_caveats(screen, suggested.results)
    screen.line("")
    if suggested.files:
        unwritten = f"Nothing was changed. The diff is in {near(folder) / 'suggestions.diff'}, and --write applies it."
        screen.line(f"Changed: {listed(suggested.files, 20)}" if is_written else unwritten)
    show_ending(screen, suggested.results, folder)


def _show_unit_tests(screen: Screen, results: Results) -> None:
    suggestions, mutants = results.suggestions or [], {one.name: one for one in results.mutants or []}
    title = f"{counted(len(suggestions), 'unit test')} to add, with the share of damage noticed up to each"
    screen.heading(title if suggestions else "No unit test was found that notices a slip which yours miss.")
    for number, found in enumerate(suggestions, 1):
        screen.line(f"{number:>2}. {share_text(found.damage_stopped)}  {found.name}, in {found.file}", 0, "bold")
        screen.line(found.says, 4)
        first, more = mutants[found.catches[0]], len(found.catches) - 1
        others = f", and on {counted(more, 'other slip')}" * bool(more)
        screen.line(f"It fails on {found.input} {first.story}{others}.", 4, "dim")
    if suggestions:
        screen.line(TODAYS_ROWS)
    if left := [mutants[name] for name in results.uncaught if is_serious(mutants[name])]:
        places = listed(dict.fromkeys(f"{one.file}:{one.line}" for one in left))
        screen.line(
            f"No suggested test notices {counted(len(left), 'missed slip')}: {places}. "
            "They are beyond --max-tests, change a unique_key, or need more rows, a tie or real values to show."
        )


def _show_data_tests(screen: Screen, results: Results) -> None:
    suggestions = results.suggestions or []
    title = f"{counted(len(suggestions), 'test')} to add, with the share of damage noticed and blocked up to each"
    screen.heading(title if suggestions else "No test that was tried stops more damage than yours.")
    for number, found in enumerate(suggestions, 1):
        stopped = f"{share_text(found.damage_stopped)} {share_text(found.damage_blocked)}"
        screen.line(
            f"{number:>2}. {stopped}  {found.name}, in {found.file}" + " (only warns)" * found.only_warns,
            0,
            "bold",
        )
        screen.line(found.says, 4)
        closed = [finding_title(one) for one in results.findings if set(one.faults) & set(found.catches)]
        gains = [f"{counted(len(found.catches), 'missed fault')} ({listed(closed, 3)})".replace(" ()", "")] * bool(
            found.catches
        )
        gains += [f"{counted(len(found.earlier), 'other fault')} sooner"] * bool(found.earlier)
        screen.line(
            f"It notices {', and '.join(gains)}{f', at lag {found.lag}' * bool(found.lag)}. {proof_text(found)}",
            4,
            "dim",
        )
    if suggestions:
        screen.line(
            "None raised a false alarm. The shares leave out luck: a fault counts only if its test would have been "
            "chosen without it, so a test that notices a single fault adds nothing to them."
        )
    _show_findings(screen, results)


def _show_findings(screen: Screen, results: Results) -> None:
    serious = [finding for finding in results.findings if not finding.is_cosmetic]
    closers = {fault: number for number, found in enumerate(results.suggestions or [], 1) for fault in found.catches}
    if serious:
        screen.heading("The findings, worst first")
    for finding in serious[:_MOST_LINES]:
        tests = sorted({closers[name] for name in finding.faults if name in closers})
        numbers = f"test{'s' * (len(tests) > 1)} {', '.join(map(str, tests))}"
        share = f"{len(closers.keys() & finding.faults)} of {counted(len(finding.faults), 'fault')}"
        verdict = f"{numbers} would notice {share}" if tests else "No suggestion helps"
        screen.line(f"{finding_title(finding)}. {verdict[0].upper()}{verdict[1:]}. {finding.why_open or ''}".strip(), 2)
    if len(serious) > _MOST_LINES:
        screen.line(f"The report has {len(serious) - _MOST_LINES} more.", 2)
    faults = {fault.name: fault for fault in results.faults}
    if any(faults[name].kind == "stale" for name in results.uncaught):
        screen.line(
            "If the data is an old copy, give the day on which it was fresh, as in --vars '{as_of: 2026-01-31}'."
        )
