"""What to look at before publishing, though it does not stand in the way."""

import re
from collections.abc import Iterator
from statistics import median
from typing import Any

from dyetest.common.answer import BUILD, Finding, Step
from dyetest.common.errors import listed
from dyetest.common.text import counted
from dyetest.meter.status.facts import Alert, Facts
from dyetest.meter.status.words import amount, month_beside, percent

MOSTLY_SPREAD = 0.5
# A quarterly round settles the two months before it.
_MONTHS_OF_A_ROUND = 3
# A month may be half covered and still be usual.
_USUAL_FACTORS = (0.1, 2)
_METRICS = {
    "count(*)": "{} readings",
    "age in periods": "the newest reads are {} months old",
    "max(daily_use)": "a meter used {} a day",
    "max(use_against_all_regions)": "a meter used {} times as much as in all regions",
}


def released(facts: Facts, month: str) -> Iterator[Finding]:
    """A release overrules the one check that would have stopped such a figure."""
    totals = {(row["region"], row["unit"], row["period"]): row["consumption"] for row in facts.totals}
    found: dict[int, list[tuple[float, str]]] = {}
    for release in facts.releases:
        region, unit, period = release["region"], release["unit"], release["period"]
        if (total := totals.get((region, unit, period))) is None:
            continue
        others = {key[2]: value for key, value in totals.items() if key[:2] == (region, unit) and key[2] != period}
        usual = [value for one, value in others.items() if one < period][-12:] or list(others.values())
        text = f"{region} has {amount(total)} {unit} in {month_beside(period, month)}"
        if not usual or not median(usual):
            found.setdefault(int(release["delivery"]), []).append((0, f"{text}, and no usual month to compare"))
        elif not _USUAL_FACTORS[0] < (factor := float(total / median(usual))) < _USUAL_FACTORS[1]:
            text += f", {amount(factor, 0 if abs(factor) >= 10 else 2)} times its usual month"
            found.setdefault(int(release["delivery"]), []).append((abs(factor), text))
    for delivery, figures in found.items():
        others_too = f" {counted(len(figures) - 1, 'other total')} stood out too." * (len(figures) > 1)
        text = f"With the release of {facts.file_name(delivery)}, {max(figures)[1]}.{others_too}"
        withdraw = Step("If it is wrong", f"dyetest withdraw {delivery} --reason 'the file is wrong'")
        yield Finding("released", text, [withdraw, BUILD])


def restated(facts: Facts, month: str) -> Iterator[Finding]:
    changes = [f"{_cell(row, month)} by {amount(row['difference'], sign='+')} {row['unit']}" for row in facts.restated]
    if changes:
        step = Step("To see why", "dyetest export --what restatements")
        yield Finding("restated", f"Published months were restated: {listed(changes, 2)}.", [step])


def spread(facts: Facts, month: str) -> Iterator[Finding]:
    recent = sorted({row["period"] for row in facts.totals if row["period"] <= month})[-_MONTHS_OF_A_ROUND:]
    if places := [
        f"{_cell(row, month)} ({percent(row['share_spread'])})"
        for row in facts.spread
        if row["period"] in recent and row["share_spread"] > MOSTLY_SPREAD
    ]:
        yield Finding("spread", f"Not read in the month, and spread from other months' reads: {listed(places, 3)}.")


def alerts(facts: Facts, month: str | None) -> Iterator[Finding]:
    """The newest month's first."""
    for alert in sorted(facts.alerts, key=lambda one: str(one.row.get("period") or month), reverse=True):
        place, problem = _place(alert.row, month), _problem(alert)
        test = f"test {alert.name}" + f", and {alert.count - 1:,} more" * (alert.count > 1)
        yield Finding("alerts", f"Warning{place and ' for '}{place}: {problem} ({test}).")


def _cell(row: dict[str, Any], month: str) -> str:
    return f"{row['region']} in {month_beside(row['period'], month)}"


def _is_share(row: dict[str, Any]) -> bool:
    """Then its group is a value of some column, and no place."""
    return str(row.get("metric")).startswith("share ")


def _place(row: dict[str, Any], month: str | None) -> str:
    group, period = row.get("group_value") or row.get("region"), str(row.get("period"))
    where = [str(group)] if group and group != "(all)" and not _is_share(row) else []
    when = [month_beside(period, month)] if re.fullmatch(r"\d{4}-(0[1-9]|1[0-2])", period) else []
    return " in ".join(where + when)


def _problem(alert: Alert) -> str:
    row = alert.row
    if row.keys() >= {"field", "label", "problem"}:
        return f"the {row['field']} '{row['label']}': {row['problem']}"
    if row.get("problem") or row.get("observed") is None or not row.keys() >= {"metric", "expected_low"}:
        return str(row.get("problem") or alert.message or counted(alert.count, "failing row")).rstrip(".")
    metric, shown = str(row["metric"]), percent if _is_share(row) else amount
    observed, low, high = shown(row["observed"]), row["expected_low"], row.get("expected_high")
    if _is_share(row):
        found = f"the {metric} is {observed} for '{row.get('group_value')}'"
    elif metric.startswith("meters "):
        found = f"{observed} {metric}"
    else:
        found = _METRICS[metric].format(observed) if metric in _METRICS else f"{metric} is {observed}"
    if high is None:
        return found if low is None else f"{found}, where at least {shown(low)} is usual"
    usual = f"{shown(low)} to {shown(high)}" if low else f"up to {shown(high)}" if high else shown(high)
    return f"{found}, where {usual} is usual"
