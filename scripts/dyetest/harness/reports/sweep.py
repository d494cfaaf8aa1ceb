"""The terminal's view of a sweep, which has too many faults for a lag table."""

import shlex
from collections import Counter
from collections.abc import Callable

from dyetest.common.errors import listed
from dyetest.common.screen import Screen
from dyetest.common.text import counted
from dyetest.harness.model.results import Results, TestAudit
from dyetest.harness.model.verdicts import Score
from dyetest.harness.reports.text import cosmetic_line, finding_title, miss_text, score_text, share_text

_MOST_LINES = 8


def show_findings(screen: Screen, results: Results, details: bool) -> None:
    suite, faults = next(iter(results.suites)), {fault.name: fault for fault in results.faults}
    if not results.findings:
        screen.heading(f"No misses (suite: {suite})")
        return
    serious, most = [finding for finding in results.findings if not finding.is_cosmetic], 10 if details else 5
    screen.heading(f"What to fix first (suite: {suite})")
    for number, finding in enumerate(serious[:most], 1):
        worst, more = faults[finding.faults[0]], len(finding.faults) - 1
        damage = "not known" if finding.damage is None else f"{finding.damage:.2f}"
        others = f", {counted(more, 'more fault')} missed" * bool(more)
        screen.line(f"{number:>2}. {finding_title(finding)} (damage {damage}{others})", 0, "bold")
        screen.line(miss_text(worst), 4)
        if details and finding.also_in:
            screen.line(f"The same fix is needed for {listed(finding.also_in)}.", 4)
        if details and worst.doubt:
            screen.line(worst.doubt, 4)
        screen.line(f"see:   --only {shlex.quote(worst.name)}", 4, "dim")
        for waiver in finding.waiver.splitlines() if details else []:
            screen.line(f"waive: {waiver}", 4, "dim")
    if rest := serious[most:] if details else results.findings[len(serious[:most]) :]:
        screen.line(f"The report has {counted(len(rest), 'more finding')}.")
    if details and (cosmetic := cosmetic_line(results)):
        screen.line(cosmetic)
    if serious:
        screen.line("Next, `dyetest suggest` writes tests for these. Add a finding's --only to see its rows.")
    if serious and details:
        screen.line("To live with one, put its lines under `waivers:` in dyetest.yml, with your reason.")


def show_thresholds(screen: Screen, results: Results) -> None:
    smallest: dict[str, int] = {}
    largest: dict[str, int] = {}
    for found in results.thresholds:
        if found.smallest_noticed is not None:
            smallest[found.kind] = min(found.smallest_noticed, smallest.get(found.kind, found.smallest_noticed))
        if found.largest_missed is not None:
            largest[found.kind] = max(found.largest_missed, largest.get(found.kind, 0))
    screen.heading("How many rows a fault must hit before a test notices")
    header = ["kind", "smallest noticed", "largest missed"]
    screen.table(header, [[kind, smallest[kind], largest.get(kind)] for kind in sorted(smallest)], right=header[1:])
    if never := sorted(largest.keys() - smallest.keys()):
        tried = ", ".join(f"{kind} ({largest[kind]:,})" for kind in never)
        screen.line(f"Never noticed, with the largest size tried: {tried}.", 2)


def show_audit(screen: Screen, results: Results) -> None:
    if results.tests:
        screen.heading("Tests")
    lines: dict[str, Callable[[TestAudit], str]] = {
        "only_one": lambda test: f"{test.name} is the only test that noticed {counted(test.alone, 'fault')}",
        "redundant": lambda test: (
            f"{test.name} noticed {counted(test.caught, 'fault')}, but so did {listed(test.covered_by, 2)}"
        ),
        "never_fired": lambda test: f"{test.name} never fired; {counted(test.reached, 'fault')} reached its model",
    }
    for verdict, tell in lines.items():
        tests = sorted(
            (test for test in results.tests if test.verdict == verdict), key=lambda t: (-t.alone, -t.caught, -t.reached)
        )
        for test in tests[:_MOST_LINES]:
            screen.line(tell(test), 2)
        if len(tests) > _MOST_LINES:
            screen.line(f"and {len(tests) - _MOST_LINES} more like it in results.json", 4)


def show_scores(screen: Screen, results: Results) -> None:
    alarms = Counter(change.input for change in results.benign if change.fired)

    def lowest(scores: dict[str, Score]) -> list[str]:
        return sorted(scores, key=lambda name: (scores[name].share, -scores[name].scored))[:_MOST_LINES]

    screen.heading("Lowest scores")
    groups = {"input": results.by_input, "column": results.by_column, "dimension": results.by_dimension}
    rows: list[list[object]] = [
        [
            by,
            name,
            score_text(scores[name]),
            share_text(scores[name].damage_stopped),
            share_text(scores[name].damage_blocked),
            alarms[name] if by == "input" else None,
        ]
        for by, scores in groups.items()
        for name in lowest(scores)
    ]
    rows += [["dimension", "accuracy", "not measured", None, None, None]]
    header = ["by", "name", "score", "damage noticed", "blocked", "false alarms"]
    screen.table(header, rows, right=header[3:])
