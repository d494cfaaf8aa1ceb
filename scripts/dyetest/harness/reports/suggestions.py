"""`dyetest suggest` on the terminal."""

import sys
from collections import Counter
from pathlib import Path

from dyetest.common.errors import listed
from dyetest.common.screen import Screen
from dyetest.common.text import counted, printable
from dyetest.harness.model.results import Results, Suggested
from dyetest.harness.reports.terminal import show_caveats, show_ending
from dyetest.harness.reports.text import alarms_text, doubt_lines, extent_lines, score_text

_MOST_UNCAUGHT = 15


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
    show_ending(screen, suggested.results, folder)


def _show_suggestions(screen: Screen, results: Results) -> None:
    faults = {fault.name: fault for fault in results.faults}
    suggestions = results.suggestions or []
    screen.heading(
        f"{counted(len(suggestions), 'test')} to add" if suggestions else "None of the tests tried improves on yours."
    )
    for found in suggestions:
        kinds = Counter(faults[name].kind for name in found.catches)
        screen.line(f"{found.input}: {found.says}", 2)
        screen.line(
            f"notices {counted(len(found.catches), 'fault')}: {listed((kind for kind, _ in kinds.most_common()), 4)}",
            6,
            "dim",
        )
    places: dict[str, Counter[str]] = {}
    for fault in (faults[name] for name in results.uncaught):
        places.setdefault(fault.input + (f".{fault.column}" if fault.column else ""), Counter())[fault.kind] += 1
    if places:
        screen.heading(f"No test could catch {counted(len(results.uncaught), 'fault')}")
    for place in sorted(places, key=lambda place: -places[place].total())[:_MOST_UNCAUGHT]:
        screen.line(f"{place}: " + ", ".join(f"{kind} ({times})" for kind, times in places[place].most_common()), 2)
    if len(places) > _MOST_UNCAUGHT:
        screen.line("and more: see `uncaught` in results.json", 2)
    name, suite = next(iter(results.suites.items()))
    closed = {name for found in suggestions for name in found.catches if faults[name].outcome == "missed"}
    after = suite.score.model_copy(update={"detected": suite.score.detected + len(closed)})
    screen.heading(f"Score of the suite {name}: {score_text(suite.score)}, {alarms_text(results, name)}")
    for line in [*extent_lines(results), *doubt_lines(results, name)[:_MOST_UNCAUGHT]]:
        screen.line(line)
    if suggestions:
        screen.line(f"With these tests: {score_text(after)} on the same faults, and no new false alarm.")
        screen.line("They were picked for these faults. To score them on others, run `dyetest run --sweep --seed N`.")
