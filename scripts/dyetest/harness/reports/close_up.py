"""--only: one fault or benign change on the terminal, with its rows."""

from dyetest.common.screen import Screen
from dyetest.common.text import counted
from dyetest.harness.model.results import BenignResult, Difference, FaultResult, Rows
from dyetest.harness.reports.text import damage_text, detector_text


def show_fault(screen: Screen, fault: FaultResult) -> None:
    screen.heading(f"{fault.name}: {fault.story}")
    screen.line(f"It hit {counted(fault.rows, 'row')} of {fault.input} and {damage_text(fault)}. {fault.note or ''}")
    rows = [
        [suite, verdict.outcome, detector_text(fault, verdict), verdict.lag] for suite, verdict in fault.suites.items()
    ]
    screen.line("")
    screen.table(["suite", "outcome", "detector", "lag"], rows, right=["lag"])
    if sql := fault.definition.get("sql") or fault.sql:
        screen.heading("The SQL that corrupted the input")
        for line in sql.splitlines():
            screen.line("  " + line)
    shown = {name: fault.differences[name] for name in (fault.input, fault.furthest or "") if name in fault.differences}
    _show_evidence(screen, fault, shown)


def show_benign(screen: Screen, change: BenignResult) -> None:
    screen.heading(f"The benign change {change.name} of {change.input} raised {counted(len(change.alarms), 'alarm')}.")
    if change.alarms:
        screen.line(f"If it is not harmless in your data, add `skip_benign: {change.name}` to the input's hints.")
    _show_evidence(screen, change, dict(list(change.differences.items())[:3]))


def _show_evidence(screen: Screen, result: FaultResult | BenignResult, differences: dict[str, Difference]) -> None:
    for name, alarm in result.alarms.items():
        verb = "failed" if alarm.status == "fail" else "warned"
        screen.heading(f"{name} {verb} at lag {alarm.lag}: {counted(alarm.failures, 'result')}")
        if alarm.failing_rows:
            screen.table(alarm.failing_rows.columns, _with_nulls(alarm.failing_rows))
    for name, message in result.errors.items():
        screen.heading(f"{name} raised an error")
        screen.line(message, 2)
    for name, found in differences.items():
        screen.heading(f"{name}: {counted(found.rows_lost, 'row')} removed, {counted(found.rows_added, 'row')} added")
        for column, types in found.retyped.items():
            screen.line(f"{column} went from {types}.")
        sides = {"before": found.before, "after": found.after}
        if rows := [[label, *row] for label, side in sides.items() for row in _with_nulls(side)[:5]]:
            screen.table(["", *found.before.columns], rows)
    screen.line("")


def _with_nulls(sample: Rows) -> list[list[str]]:
    return [["NULL" if value is None else value for value in row] for row in sample.rows]
