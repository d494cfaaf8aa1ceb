"""A run's results on the terminal."""

import os
from collections import Counter
from pathlib import Path

from dyetest.common.errors import listed
from dyetest.common.screen import Screen
from dyetest.common.text import counted
from dyetest.harness.model.results import Results
from dyetest.harness.model.verdicts import Outcome
from dyetest.harness.reports.close_up import show_benign, show_fault
from dyetest.harness.reports.owners import show_owners
from dyetest.harness.reports.sweep import show_audit, show_findings, show_scores, show_thresholds
from dyetest.harness.reports.text import (
    change_lines,
    damage_text,
    detector_text,
    doubt_lines,
    extent_lines,
    other_failures,
    suite_text,
    waiver_lines,
)

_MOST_IN_A_LAG_TABLE = 25
_MOST_NOTES = 8
_ORDER: list[Outcome] = ["caught", "warned", "missed", "unknown", "crashed", "inert", "not_injected", "timeout"]


def show_results(results: Results, folder: Path, one_fault: bool, details: bool = False) -> None:
    screen = Screen()
    is_short = len(results.faults) <= _MOST_IN_A_LAG_TABLE
    if not (is_short or one_fault or details):
        _show_in_one_screen(screen, results, folder)
        return
    if results.faults and not one_fault:
        show_suites(screen, results, _MOST_NOTES)
    if one_fault and results.faults:
        show_fault(screen, results.faults[0])
    elif one_fault and results.benign:
        show_benign(screen, results.benign[0])
    elif not results.faults:
        screen.heading("No fault was run.")
        for line in extent_lines(results):
            screen.line(line, 2)
    elif is_short:
        for suite in results.suites:
            _show_lag_table(screen, results, suite)
        if results.findings:
            show_findings(screen, results, details=True)
    else:
        show_findings(screen, results, details=True)
        show_thresholds(screen, results)
        show_audit(screen, results)
        show_scores(screen, results)
    if not one_fault and (waivers := waiver_lines(results)):
        screen.heading("Waivers")
        for line in waivers:
            screen.line(line, 2)
    show_owners(screen, results)
    show_caveats(screen, results)
    screen.line("")
    show_engines(screen, results)
    show_ending(screen, results, folder)


def _show_in_one_screen(screen: Screen, results: Results, folder: Path) -> None:
    show_suites(screen, results, 1)
    show_untried(screen, results)
    show_findings(screen, results, details=False)
    screen.line("--details also shows waivers to paste, each test's record, and why something was not tried.")
    show_ending(screen, results, folder)


def show_untried(screen: Screen, results: Results) -> None:
    names: dict[str, list[str]] = {}
    for entry in results.left_out:
        names.setdefault(entry.what, []).append(entry.name)
    if untried := [f"{what} {listed(own, 2)}" for what, own in names.items()]:
        screen.line(f"Not tried: {'; '.join(untried)}.", 2)
    for line in [*results.spot_disagreements, *(line for line in waiver_lines(results) if "waived" not in line)]:
        screen.line(line, 2)


def show_ending(screen: Screen, results: Results, folder: Path) -> None:
    _show_comparison(screen, results)
    if results.failed_gates:
        screen.heading("Failed")
        failures = other_failures(results)
        if risks := len(results.failed_gates) - len(failures):
            failures.append(f"--fail-on-new-risk is not met: {counted(risks, 'new risk')}, listed above.")
        for line in failures:
            screen.line(line, 2, "red")
    if results.stop_cause:
        return  # The error that follows says so, and the files may not have been written.
    screen.line(f"The report is {near(folder) / 'report.html'}, with results.json and the other files beside it.")


def near(folder: Path) -> Path:
    return Path(os.path.relpath(folder)) if folder.resolve().is_relative_to(Path.cwd()) else folder


def _show_comparison(screen: Screen, results: Results) -> None:
    risks = [
        f"New risk: {risk.says}" + f" Its test would go in {risk.file}." * bool(risk.file) for risk in results.new_risks
    ]
    if lines := [*risks, *change_lines(results), *(one.says for one in results.new_exemptions)]:
        screen.heading("Compared with the old run")
        for line in lines:
            screen.line(line, 2)


def _show_lag_table(screen: Screen, results: Results, suite: str) -> None:
    screen.heading(f"Suite {suite}")
    verdicts = [(fault, fault.suites[suite]) for fault in results.faults]
    rows = [
        [
            fault.name,
            fault.rows,
            v.outcome + " (waived)" * bool(fault.waived),
            detector_text(fault, v),
            v.lag,
            fault.served + " by a full refresh" * (fault.build == "full_refresh" and fault.served == "changed"),
        ]
        for fault, v in verdicts
    ]
    screen.table(["fault", "rows", "outcome", "detector", "lag", "served"], rows, right=["rows", "lag"])
    for fault, verdict in verdicts:
        if verdict.outcome == "missed":
            # The first suite's misses follow as findings.
            if fault.outcome != "missed" or fault.note:
                screen.line(f"{fault.name}: {damage_text(fault)}. {verdict.doubt or fault.note or ''}".strip(), 2)
        elif verdict.doubt:
            screen.line(f"{fault.name}: {verdict.doubt}", 2)
        elif why := fault.note or (verdict.outcome == "crashed" and fault.errors.get(verdict.detector or "")):
            screen.line(f"{fault.name}: {why[:200]}", 2)


def show_suites(screen: Screen, results: Results, most_notes: int) -> None:
    screen.heading("Score")
    for name, suite in results.suites.items():
        screen.line(
            f"{name}: {suite_text(results, name)}",
            2,
            "bold",
        )
        screen.line(
            ", ".join(f"{suite.outcomes[outcome]} {outcome}" for outcome in _ORDER if outcome in suite.outcomes), 4
        )
        for line in doubt_lines(results, name)[:most_notes]:
            screen.line(line, 4)
        for change in [change for change in results.benign if change.suites[name].fired][:most_notes]:
            screen.line(f"false alarm: {change.input}.{change.name} fired {listed(change.suites[name].fired)}", 4)
    for line in extent_lines(results):
        screen.line(line, 2)


def show_caveats(screen: Screen, results: Results) -> None:
    notes: dict[str, list[str]] = {}
    for entry in results.left_out:
        below = f" Also left out, downstream of it: {listed(entry.below)}." if entry.below else ""
        notes.setdefault(entry.what, []).append(f"{entry.what} {entry.name}: {entry.reason[:300].rstrip('.')}.{below}")
    for model, columns in results.unstable.items():
        notes.setdefault("unstable", []).append(
            f"The model {model} differs between two clean builds in {listed(columns) or 'its rows'}. "
            f"A {results.noun} counts as changing it only where it goes beyond that."
        )
    for change in (change for change in results.benign if change.errors):
        notes.setdefault("benign", []).append(
            f"The benign change {change.name} of {change.input} broke {listed(change.errors)}."
        )
    if notes:
        screen.heading("Left out or uncertain")
    for lines in notes.values():
        for line in lines[:_MOST_NOTES]:
            screen.line(line, 2)
        if len(lines) > _MOST_NOTES:
            screen.line(f"and {len(lines) - _MOST_NOTES} more like it in results.json", 2)


def show_engines(screen: Screen, results: Results) -> None:
    replayed = sum(fault.engine == "replay" for fault in results.tried)
    if local := sum(fault.engine == "local" for fault in results.tried):
        places = f"{counted(local, 'fault')} ran on this machine, and {len(results.tried) - local} on the server."
        screen.line(f"{places} {results.spot_checks + results.verified} of the first were checked there.")
        for line in results.spot_disagreements:
            screen.line(line, 2)
    elif results.tried:
        which = f"{results.noun}s on the whole data" if results.sample else f"replayed {results.noun}s"
        checked = f" dbt confirmed {results.verified} of the {which}." if results.verified else ""
        rest = len(results.tried) - replayed
        both = f"{counted(replayed, results.noun)} ran on dbt's compiled SQL, and {rest} through dbt itself."
        screen.line((both if replayed else f"{counted(rest, results.noun)} ran through dbt.") + checked)
    for reason, times in Counter(fault.slow_because for fault in results.tried if fault.slow_because).most_common(5):
        screen.line(f"{times} because {reason}", 2)
