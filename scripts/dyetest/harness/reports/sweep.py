"""The terminal's view of a sweep, which has too many faults for a lag table."""

from collections import Counter
from collections.abc import Callable

from dyetest.common.errors import listed
from dyetest.common.screen import Screen
from dyetest.common.text import counted
from dyetest.harness.model.results import Results, Score, TestAudit
from dyetest.harness.reports.text import damage_text, score_text

_MOST_FINDINGS = 15
_MOST_LINES = 8


def show_findings(screen: Screen, results: Results) -> None:
    suite, faults = next(iter(results.suites)), {fault.name: fault for fault in results.faults}
    if not results.findings:
        screen.heading(f"No misses (suite: {suite})")
        return
    screen.heading(f"Misses, worst first (suite: {suite})")
    for number, finding in enumerate(results.findings[:_MOST_FINDINGS], 1):
        worst = faults[finding.faults[0]]
        place = finding.input + (f".{finding.column}" if finding.column else "")
        kinds = dict.fromkeys(faults[name].kind for name in finding.faults)
        screen.line(
            f"{number:>2}. {place}: {finding.gap} ({len(finding.faults)} missed: {listed(kinds, 4)})", 0, "bold"
        )
        screen.line(f"{worst.story}. It hit {counted(worst.rows, 'row')} and {damage_text(worst)}.", 4)
        screen.line(f"--only {worst.name}", 4, "dim")
    if rest := results.findings[_MOST_FINDINGS:]:
        screen.line(f"and {counted(len(rest), 'more finding')} in results.json", 4)
    screen.line("To see a finding's SQL and rows, run the same command again with the --only shown under it.")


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
    rows = [["input", name, score_text(results.by_input[name]), alarms[name]] for name in lowest(results.by_input)]
    rows += [["column", name, score_text(results.by_column[name]), None] for name in lowest(results.by_column)]
    rows += [["dimension", name, score_text(results.by_dimension[name]), None] for name in lowest(results.by_dimension)]
    rows += [["dimension", "accuracy", "not measured", None]]
    screen.table(["by", "name", "score", "false alarms"], rows, right=["false alarms"])
