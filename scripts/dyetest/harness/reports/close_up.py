"""--only: one fault or benign change on the terminal, with its rows."""

from dyetest.common.screen import Screen
from dyetest.common.text import counted
from dyetest.common.values import STAND_IN
from dyetest.harness.model.verdicts import Alarm, BenignResult, Difference, FaultResult, Impact, Rows
from dyetest.harness.reports.text import damage_text, detector_text, what_happened

_MOST_IMPACTS = 10


def show_fault(screen: Screen, fault: FaultResult) -> None:
    screen.heading(f"{fault.name}, on {fault.input}")
    screen.line(f"{what_happened(fault)} {damage_text(fault)}. {fault.doubt or fault.note or ''}".strip())
    if fault.waived:
        screen.line(f"It is waived: {fault.waived}")
    rows = [
        [suite, verdict.outcome, detector_text(fault, verdict), verdict.lag] for suite, verdict in fault.suites.items()
    ]
    screen.line("")
    screen.table(["suite", "outcome", "detector", "lag"], rows, right=["lag"])
    show_impact(screen, fault.impact, ", in the sample" * fault.sampled)
    if sql := fault.definition.get("sql") or fault.sql:
        screen.heading("The SQL that corrupted the input")
        for line in sql.splitlines():
            screen.line("  " + line)
    shown = {name: fault.differences[name] for name in (fault.input, fault.furthest or "") if name in fault.differences}
    show_evidence(screen, fault.alarms, fault.errors, shown)


def show_impact(screen: Screen, impact: list[Impact], where: str = "") -> None:
    if impact:
        screen.heading("Impact on the served models" + where)
        header = ["model", "column", "measure", "before", "after", "change", "damage"]
        figures = [
            [
                one.model,
                one.column,
                one.measure,
                *(None if n is None else f"{n:,}" for n in (one.before, one.after)),
                None if one.change is None else f"{one.change:+,.1%}",
                f"{one.damage:.2f}",
            ]
            for one in impact[:_MOST_IMPACTS]
        ]
        screen.table(header, figures, right=header[3:])
        if any(one.before is None for one in impact[:_MOST_IMPACTS]):
            screen.line("A total is left blank where it could give a value away. --samples shows it.")


def show_benign(screen: Screen, change: BenignResult) -> None:
    screen.heading(f"The benign change {change.name} of {change.input} raised {counted(len(change.alarms), 'alarm')}.")
    if change.alarms:
        screen.line(f"If it is not harmless in your data, add `skip_benign: {change.name}` to the input's hints.")
    show_evidence(screen, change.alarms, change.errors, dict(list(change.differences.items())[:3]))


def show_evidence(
    screen: Screen,
    alarms: dict[str, Alarm],
    errors: dict[str, str],
    differences: dict[str, Difference],
    labels: tuple[str, str] = ("before", "after"),
) -> None:
    for name, alarm in alarms.items():
        verb = "failed" if alarm.status == "fail" else "warned"
        screen.heading(
            f"{name} {verb} at lag {alarm.lag}" + f": {counted(alarm.failures, 'result')}" * bool(alarm.failures)
        )
        if alarm.failing_rows:
            screen.table(alarm.failing_rows.columns, _with_nulls(alarm.failing_rows))
    for name, message in errors.items():
        screen.heading(f"{name} raised an error")
        screen.line(message, 2)
    for name, found in differences.items():
        screen.heading(f"{name}: {counted(found.rows_lost, 'row')} removed, {counted(found.rows_added, 'row')} added")
        for column, types in found.retyped.items():
            screen.line(f"{column} went from {types}.")
        sides = dict(zip(labels, (found.before, found.after), strict=True))
        shown = _columns_to_show(found)
        rows = [[label, *(row[at] for at in shown)] for label, side in sides.items() for row in _with_nulls(side)[:5]]
        if rows:
            screen.table(["", *(found.before.columns[at] for at in shown)], rows)
            if more := len(found.before.columns) - len(shown):
                screen.line(f"--json also has its {counted(more, 'other column')}.", style="dim")
    if STAND_IN in repr([alarms, errors, differences]):
        screen.line("")
        screen.line("Names and keys have stand-ins, and untouched columns are left out. --samples shows the real rows.")
    screen.line("")


def _with_nulls(sample: Rows) -> list[list[str]]:
    return [["NULL" if value is None else value for value in row] for row in sample.rows]


def _columns_to_show(found: Difference, most: int = 7) -> list[int]:
    """As many as a terminal has room for: the first, which is often the key, and then those that changed."""
    pairs = list(zip(found.before.rows, found.after.rows, strict=False))[: found.paired]
    places = range(len(found.before.columns))
    first = sorted(places, key=lambda at: at > 0 and all(old[at] == new[at] for old, new in pairs))
    return sorted(first[:most])
