"""Who hears of each fault, and the checks that nobody owns."""

from dyetest.common.errors import listed
from dyetest.common.screen import Screen
from dyetest.common.text import counted
from dyetest.harness.model.results import Results

_MOST_ROWS = 25
_ANSWERS = {True: "yes", False: "no", None: "unknown"}


def show_owners(screen: Screen, results: Results) -> None:
    """The first suite's, as in every summary."""
    rows = [
        [
            fault.name,
            routing.recipient or "nobody",
            fault.definition["repair_at"],
            routing.distance,
            *(_ANSWERS[answer] if routing.recipient else None for answer in (routing.authority, routing.access)),
        ]
        for fault in results.faults
        if (routing := fault.routing)
    ]
    if rows or results.unowned_checks:
        screen.heading(f"Owners in the suite {next(iter(results.suites))}" if rows else "Owners")
    if rows:
        header = ["fault", "goes to", "repair at", "distance", "authority", "access"]
        screen.table(header, rows[:_MOST_ROWS], right=["distance"])
    if len(rows) > _MOST_ROWS:
        screen.line(f"and {len(rows) - _MOST_ROWS} more in results.json", 2)
    if checks := results.unowned_checks:
        screen.line(f"No group owns {counted(len(checks), 'test')}: {listed(checks)}", 2)


def unmendable(results: Results) -> list[str]:
    """The faults that are noticed, but not by the owner of their repair."""
    return [
        f"{fault.name} goes to {fault.routing.recipient or 'nobody'}; the fix is at {fault.definition['repair_at']}"
        for fault in results.faults
        if fault.detector and fault.routing and not fault.routing.authority
    ]
