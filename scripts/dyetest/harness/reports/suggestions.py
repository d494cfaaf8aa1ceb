"""`dyetest suggest` on the terminal."""

import sys
from pathlib import Path

from dyetest.common.errors import listed
from dyetest.common.screen import Screen
from dyetest.common.text import counted, printable
from dyetest.harness.model.results import Results, Suggested
from dyetest.harness.reports.terminal import show_caveats, show_ending
from dyetest.harness.reports.text import (
    doubt_lines,
    extent_lines,
    finding_title,
    proof_text,
    share_text,
    suite_text,
)

_MOST_LINES = 15


def show_suggested(suggested: Suggested, is_written: bool, folder: Path) -> None:
    """The diff goes to standard output and the rest to standard error, so that it can be piped to `git apply`."""
    if not is_written:
        shown = "".join(printable(line.rstrip("\r")) + "\n" for line in suggested.diff.split("\n")[:-1])
        sys.stdout.buffer.write((shown if sys.stdout.isatty() else suggested.diff).encode())
        sys.stdout.flush()
    screen = Screen(stderr=not is_written)
    _show_suggestions(screen, suggested.results)
    show_caveats(screen, suggested.results)
    screen.line("")
    if suggested.files:
        screen.line(
            f"Changed: {listed(suggested.files, 20)}"
            if is_written
            else "Nothing was changed. Add --write to apply the diff."
        )
    if any(file.endswith(".sql") for file in suggested.files):
        screen.line(
            "To need no copied macros, add dyetest's repository to packages.yml, run `dbt deps`, and suggest again."
        )
    show_ending(screen, suggested.results, folder)


def _show_suggestions(screen: Screen, results: Results) -> None:
    suggestions, name = results.suggestions or [], next(iter(results.suites))
    screen.heading(f"Today, the suite '{name}' scores {suite_text(results, name)}")
    for line in [*extent_lines(results), *doubt_lines(results, name)[:_MOST_LINES]]:
        screen.line(line, 2)
    title = f"{counted(len(suggestions), 'test')} to add, with the share of damage noticed and blocked up to each"
    screen.heading(title if suggestions else "No test that was tried stops more damage than yours.")
    for number, found in enumerate(suggestions, 1):
        stopped = f"{share_text(found.damage_stopped)} {share_text(found.damage_blocked)}"
        screen.line(
            f"{number:>2}. {stopped}  {found.name}, in {found.file}"
            + " (only warns)" * ("severity: warn" in found.yaml),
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
        left = [name for name in finding.faults if name in results.uncaught]
        numbers = f"test{'s' * (len(tests) > 1)} {', '.join(map(str, tests))}"
        share = f"{len(finding.faults) - len(left)} of {counted(len(finding.faults), 'fault')}"
        verdict = f"{numbers} would notice {share}" if tests else "No suggestion helps"
        screen.line(f"{finding_title(finding)}. {verdict[0].upper()}{verdict[1:]}.", 2)
    if len(serious) > _MOST_LINES:
        screen.line(f"The report has {len(serious) - _MOST_LINES} more.", 2)
    faults = {fault.name: fault for fault in results.faults}
    if any(faults[name].kind == "stale" for name in results.uncaught):
        screen.line(
            "Only a freshness test notices a load that never came. If the data is an old copy, none can pass today:"
        )
        screen.line("give the day on which it was fresh, as in --vars '{as_of: 2026-01-31}'.")
