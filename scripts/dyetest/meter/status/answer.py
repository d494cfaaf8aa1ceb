"""From the facts to one answer. Whatever is in doubt stands in the way of publishing."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

from dyetest.common.answer import BUILD, Answer, Finding, Step
from dyetest.common.errors import listed
from dyetest.common.text import counted
from dyetest.dbt.warehouse import Rows
from dyetest.meter.doubts import DOUBTS, findings
from dyetest.meter.status import notes as noted
from dyetest.meter.status.changes import Change
from dyetest.meter.status.facts import Facts
from dyetest.meter.status.words import month_name, percent

_RUN = Step("Run", BUILD.command)
_WHICH = Step("To see which", "dyetest export --what attention")
_BECAUSE = {kind: doubt.because for kind, doubt in DOUBTS.items()} | {
    "not_built": "a build is due",
    "unfinished": "the last build did not finish",
    "halted": "a test stopped the build",
    "test_error": "a test could not run",
    "quarantined": "a file is in quarantine",
    "held_file": "a file is held",
    "withdrawn": "its reads were withdrawn",
    "silent_region": "a region sent nothing",
    "incomplete": "reads are missing",
    "no_totals": "totals are missing",
    "split_region": "a region has two names",
}
# Where meters are read at the month's end, its reads cover about as much of it as the share that was read.
_SHORTFALL_TO_MENTION = 0.1


def month_answer(facts: Facts, ledger: Answer) -> Answer:
    """`ledger` is what the ledger alone says."""
    if facts.reads_landing and facts.backlog.is_empty:
        doubt = Finding("nothing_loaded", "No readings are loaded.", [Step("Run", "dyetest load FILE"), BUILD])
        return Answer(False, "Nothing can be published yet.", [doubt])
    if ledger.doubts and ledger.doubts[0].kind == "never_built":
        return ledger
    period = facts.month
    notes = [note for note in ledger.notes if note.kind not in ("quarantine", "alerts")]
    alerts = list(noted.alerts(facts, period))
    if unseen := _unseen(facts):
        # What the tests found is about the data before this, but a broken model will stop the next build too.
        return _refusal(None, [unseen, *(doubt for doubt in ledger.doubts if doubt.kind == "test_error")], [])
    doubts = [*(_with_suspects(doubt, facts) for doubt in ledger.doubts), *_quarantined(facts), *_held_files(facts)]
    doubts += findings(facts.doubts, facts.totals, facts.file_name)
    if facts.regions is None or facts.backlog.changes:
        partial = Finding("unfinished", "The last build left out some of the models.", [_RUN])
        return _refusal(None, doubts if ledger.doubts else [*doubts, partial], [*notes, *alerts])
    moved = [*noted.released(facts, period), *noted.restated(facts, period)] if period else []
    if facts.withdrawn:
        newest = max((row["period"] for row in facts.totals), default="")
        doubts += [_withdrawn(facts, facts.withdrawn[0]), *_split_regions(facts, newest)]
        return _refusal(period, doubts, [*moved, *notes, *alerts])
    if not facts.regions or not period:
        text = "No meter has two reads that give a month's use."
        too_few = Finding("no_totals", text, [Step("Load more", "dyetest load FILE"), BUILD])
        return _refusal(None, doubts or [too_few], [*notes, *alerts])
    notes += noted.spread(facts, period)
    doubts += [*_missing_reads(facts, facts.regions, period), *_split_regions(facts, period)]
    if doubts:
        return _refusal(period, doubts, [*_served_regions(facts, facts.regions, period), *moved, *notes, *alerts])
    due = sum(row["meters_due"] for row in facts.regions)
    read, estimated = (
        sum(row[name] for row in facts.regions) / max(due, 1) for name in ("meters_read", "meters_estimated")
    )
    headline = f"{month_name(period)} can be published: {percent(read)} of meters read, {percent(estimated)} estimated."
    notes = [
        *moved,
        *_coverage(facts, facts.regions, period, float(read + estimated)),
        *notes,
        *alerts[:1],
        *_left_out(facts, facts.regions),
        *alerts[1:],
    ]
    return Answer(True, headline, [], notes, period)


def _refusal(period: str | None, doubts: list[Finding], notes: list[Finding]) -> Answer:
    subject = month_name(period) if period else "The figures"
    return Answer(False, f"{subject} can't be published yet: {_BECAUSE[doubts[0].kind]}.", doubts, notes, period)


def _unseen(facts: Facts) -> Finding | None:
    def told(change: Change) -> str:
        return f"the {change.kind} of {facts.file_name(change.delivery)}"

    if changes := [change for change in facts.backlog.changes if not change.is_seen]:
        return Finding("not_built", f"No build has seen {listed(map(told, changes), 2)}.", [_RUN])
    if facts.backlog.has_other_rows:
        return Finding("not_built", "The landing table has changed since the last build.", [_RUN])
    return None


def _with_suspects(doubt: Finding, facts: Facts) -> Finding:
    """A halt is most likely the fault of a file that has come since the last whole build."""
    loads = [change.delivery for change in facts.backlog.changes if change.kind == "load"]
    if doubt.kind != "halted" or not loads:
        return doubt
    names = listed((facts.file_name(number) for number in reversed(loads)), 2)
    steps = _correction(loads[0]) if len(loads) == 1 else _correction("DELIVERY")
    return replace(doubt, text=f"Not served: {names}. {doubt.text}", steps=[*steps, doubt.steps[0], BUILD])


def _correction(delivery: object) -> list[Step]:
    return [
        Step("If it is wrong", f"dyetest withdraw {delivery} --reason 'the file is wrong'"),
        Step("and", "dyetest load CORRECTED_FILE"),
    ]


def _quarantined(facts: Facts) -> Iterator[Finding]:
    for delivery, reasons in groupby(facts.quarantined, lambda row: int(row["delivery"])):
        first, places = next(reasons), [row for row in facts.quarantined_places if row["delivery"] == delivery]
        rows = counted(int(first["row_count"]), "row")
        text = f"{facts.file_name(delivery)} is rejected whole. In {rows}, {first['reason']}."
        withdraw, load = _correction(delivery)
        steps = [replace(withdraw, when="Run"), load, BUILD] if facts.files else [_RUN]
        yield Finding("quarantined", text, steps, _served_among(facts, places))


def _served_among(facts: Facts, places: Rows) -> list[tuple[str, str]]:
    """A rejected row with no region may be any region's, and one with no month is most likely the newest month's."""
    cells = _places(facts.totals)
    newest = facts.month if facts.regions else max((period for _, period in cells), default="")
    return [
        (region, period)
        for region, period in cells
        if any(
            (row["region"] or region).strip().casefold() == region.strip().casefold()
            and (row["period"] if re.fullmatch(r"\d{4}-\d\d", row["period"] or "") else newest) == period
            for row in places
        )
    ]


def _places(rows: Iterable[dict[str, Any]]) -> list[tuple[str, str]]:
    return sorted({(row["region"], row["period"]) for row in rows})


def _held_files(facts: Facts) -> Iterator[Finding]:
    for delivery, group in groupby(facts.held_files, lambda row: int(row["delivery"])):
        parts = list(group)
        regions, periods = (sorted({part[name] for part in parts}) for name in ("region", "period"))
        doubtful, reads = (int(sum(part[name] for part in parts)) for name in ("doubtful_reads", "reads"))
        text = (
            f"{facts.file_name(delivery)} is held for {listed(regions, 2)} in {listed(map(month_name, periods), 2)}: "
            f"{parts[0]['reason']} ({doubtful:,} of {reads:,})."
        )
        release = Step("If it is right", f"dyetest release {delivery} --reason 'the reads were checked'")
        steps = [*_correction(delivery), release, BUILD] if facts.files else []
        yield Finding("held_file", text, steps, _places(parts))


def _missing_reads(facts: Facts, regions: Rows, period: str) -> Iterator[Finding]:
    held = {part["region"] for part in facts.held_files if part["period"] == period}
    regions = [row for row in regions if row["region"] not in held]
    month, load = month_name(period), [Step("When they come", "dyetest load FILE"), BUILD]
    if silent := [row for row in regions if row["state"] == "silent"]:
        names = listed(_region(row, regions) for row in silent)
        yield Finding("silent_region", f"No reads for {month} have come from {names}.", load, _places(silent))
    if short := [row for row in regions if row["state"] == "incomplete"]:
        unread = {
            _region(row, regions): (row["meters_missed"] + row["meters_held"], row["meters_due"]) for row in short
        }
        counts = (f"{int(count):,} of {int(due):,} in {name}" for name, (count, due) in unread.items())
        text = f"Meters with no usable read in {month}: {listed(counts, 3)}."
        yield Finding("incomplete", text, [_WHICH, *load], _places(short))
    served = {(row["region"], row["unit"]) for row in facts.totals if row["period"] == period}
    # A new region may start with first reads, unless all do.
    expected = {(row["region"], row["unit"]) for row in facts.totals} - served
    read = [row for row in regions if row["state"] == "complete" and row["meters_due"]]
    if lacking := [row for row in read if not facts.totals or (row["region"], row["unit"]) in expected]:
        names = listed((_region(row, regions) for row in lacking), 3)
        text = (
            f"{month} has reads and no total for {names}. Use is counted between two reads of a meter "
            "that are at most max_gap_months apart."
        )
        yield Finding("no_totals", text, [Step("With other reads", "dyetest load FILE"), BUILD], _places(lacking))


def _withdrawn(facts: Facts, month: dict[str, Any]) -> Finding:
    period, name = month["period"], facts.file_name(month["withdrawn_delivery"])
    text = f"{name} was withdrawn, and no other reads for {month_name(period)} have come."
    steps = [Step("When they come", "dyetest load CORRECTED_FILE"), BUILD]
    return Finding("withdrawn", text, steps, sorted({(row["region"], period) for row in facts.totals}))


def _split_regions(facts: Facts, period: str) -> Iterator[Finding]:
    """Each spelling gets a total of its own, and neither is the region's."""
    reads: Counter[str] = Counter()
    for row in facts.spellings:
        reads[row["region"]] += int(row["reads"])
    for totals in facts.split_totals:
        usual, *rare = sorted({row["region"] for row in totals}, key=lambda name: (reads[name], name), reverse=True)
        if all(row["period"] != period for row in totals):
            continue
        deliveries = sorted({int(row["delivery"]) for row in facts.spellings if row["region"] in rare})
        odd = listed((f"'{name}'" for name in rare), 2)
        text = f"The totals are split between {odd} and '{usual}'."
        text += f" {odd} {'is' if len(rare) == 1 else 'are'} in {listed(map(facts.file_name, deliveries), 2)}."
        steps = [*_correction(deliveries[0] if len(deliveries) == 1 else "DELIVERY"), BUILD] if facts.files else [_RUN]
        yield Finding("split_region", text, steps, _places(totals))


def _region(row: dict[str, Any], regions: Rows) -> str:
    has_services = sum(other["region"] == row["region"] for other in regions) > 1
    return f"{row['region']} ({row['unit']})" if has_services else str(row["region"])


def _served_regions(facts: Facts, regions: Rows, period: str) -> Iterator[Finding]:
    doubted = {part["region"] for part in facts.held_files if part["period"] == period}
    doubted |= {row["region"] for rows in facts.doubts.values() for row in rows}
    doubted |= {row["region"] for row in regions if row["state"] != "complete"}
    if served := sorted({row["region"] for row in facts.totals if row["period"] == period} - doubted):
        yield Finding("served", f"{month_name(period)} is served for {listed(served, 4)}.")


def _coverage(facts: Facts, regions: Rows, period: str, share_read: float) -> Iterator[Finding]:
    """A month that is read in its middle is only half known until the next reads come, and nothing is wrong."""
    shares = {(row["region"], row["unit"]): row["share_covered"] for row in facts.totals if row["period"] == period}
    weights = {(row["region"], row["unit"]): max(row["meters_due"] + row["meters_not_due"], 1) for row in regions}
    covered = sum((shares.get(key) or 0) * weight for key, weight in weights.items()) / sum(weights.values())
    if covered < share_read - _SHORTFALL_TO_MENTION:
        yield Finding(
            "partly_covered",
            f"So far the reads cover {percent(covered)} of {month_name(period)}, as is usual unless every meter is "
            "read at each month's end. Its totals will rise with the next reads.",
        )
    if later := [row["period"] for row in facts.totals if row["period"] > period]:
        yield Finding("early_reads", f"{month_name(max(later))} has only a few early reads, so leave its totals out.")


def _left_out(facts: Facts, regions: Rows) -> Iterator[Finding]:
    if count := facts.held_reads and int(facts.held_reads[0]["of_the_month"]):
        read = facts.held_reads[0]
        line = read["source_line"] and int(read["source_line"])
        place = f"Line {line} of {facts.file_name(read['delivery'])}" if line else f"A read of {read['subscriber']}"
        others = f" So {'are' if count > 2 else 'is'} {counted(count - 1, 'other read')}." * (count > 1)
        release = f"dyetest release {int(read['delivery'])} --line {line} --reason 'the read was checked'"
        can_release = line and read["check_name"] == "counter_falls"
        steps = [Step("If it is right", release)] if can_release else []
        yield Finding("held_reads", f"{place} is held: {read['reason']}.{others}", steps)
    if not facts.reads_landing:
        yield Finding("sample", "These are the sample's figures, since the var meter_source is `sample`.")
    if count := int(sum(row["meters_held"] + row["meters_missed"] for row in regions)):
        yield Finding("attention", f"No usable read: {counted(count, 'meter')}.", [_WHICH])
