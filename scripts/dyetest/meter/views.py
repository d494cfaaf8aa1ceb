"""What the meter project's commands print."""

import json
from collections.abc import Iterator

from dyetest.common.errors import listed
from dyetest.common.text import counted
from dyetest.meter.load.landing import Delivery
from dyetest.meter.load.loading import Load, LoadedFile
from dyetest.meter.notify.events import Notified


def load_lines(result: Load) -> Iterator[str]:
    for one in result.files:
        if one.status == "repeated":
            yield f"{one.file}: already loaded as delivery {one.delivery}. Nothing to do."
        elif one.status == "withdrawn":
            yield f"{one.file}: not loaded. It is delivery {one.delivery}, which was withdrawn. --again loads it."
        else:
            verdict = "" if one.rejected is None else f", {one.accepted:,} accepted, {one.rejected:,} rejected"
            yield f"{one.file}: delivery {one.delivery}, {counted(one.read, 'row')} read{verdict}."
            yield from (f"  {line}" for line in _details(one))
    yield from _disagreements(result.files)
    yield from result.notes


def _disagreements(files: list[LoadedFile]) -> Iterator[str]:
    """With inbox/*, the order is the shell's, and says nothing about which file is right."""
    new = {one.delivery: one.file for one in files if one.status == "loaded"}
    for one in files:
        if one.replaces and (losers := [new[number] for number in one.replaces.deliveries if number in new]):
            yield f"{one.file} wins over {listed(losers)} only because it came later in this command."
            yield "  They disagree. If the wrong one won, load the right file once more by itself, with --again."


def _details(one: LoadedFile) -> Iterator[str]:
    for why in one.rejections:
        value = "" if why.first_value is None else f": '{why.first_value[:40]}'"
        yield f"{counted(why.rows, 'row')}: {why.reason} (test '{why.check}', first on line {why.first_line}{value})"
    if one.unknown_read_types:
        words = json.dumps(one.unknown_read_types, ensure_ascii=False)
        yield f"Read types that are not known: {words[1:-1]}."
        yield "In dyetest.yml, list each under actual, estimated or no_access, and load the file again. For estimates:"
        yield f"  load: {{read_types: {{estimated: {words}}}}}"
    if old := one.replaces:
        earlier = f"{'deliveries' if old.deliveries[1:] else 'delivery'} {listed(map(str, old.deliveries))}"
        yield f"Replaces {counted(old.readings, 'reading')} of {listed(old.periods)} from {earlier} with a new index."
        yield f"If this was not meant as a correction, undo it: dyetest withdraw {one.delivery} --reason '...'"
    if one.repeats:
        lines = " and ".join(map(str, one.repeats.first_lines))
        yield f"{counted(one.repeats.rows, 'row')} with the same reading as an earlier line (first: lines {lines})."
        yield "Lines that agree count once. Lines that differ go to quarantine, until you load the right one."
    for name, likely in one.missing_columns.items():
        if likely:
            yield f"The column {name} is missing. Is it now called {likely}? Then add to dyetest.yml, and load again:"
            yield f"  load: {{columns: {{{name}: {likely}}}}}"
        else:
            yield f"The column {name} is missing. Put its heading or its value into dyetest.yml and load again:"
            yield f"  load: {{columns: {{{name}: HEADING}}}}  or  load: {{constants: {{{name}: VALUE}}}}"
    if one.new_columns:
        yield f"Not in the contract (the var meter_contract), and kept as text: {', '.join(one.new_columns)}."
    if one.near_columns:
        mapping = ", ".join(f"{name}: {near}" for name, near in one.near_columns.items())
        yield f"If the file has {', '.join(one.near_columns)} under another name, add to dyetest.yml, and load again:"
        yield f"  load: {{columns: {{{mapping}}}}}"
    yield from one.notes
    if one.quarantined_whole:
        yield "So many rows are rejected that the whole delivery goes to quarantine, and `dbt build` will fail."
        yield f"Load a fixed file, or undo this load: dyetest withdraw {one.delivery} --reason '...'"


def notified_line(result: Notified) -> str:
    if not result.problem:
        return f"{result.receiver}: " + (f"sent {counted(result.sent, 'event')}." if result.sent else "nothing new.")
    kept = "Its events are" if result.waiting is None else f"Sent {result.sent:,}, and {result.waiting:,}"
    return f"{result.receiver}: FAILED. {result.problem} {kept} kept for the next `dyetest notify`."


def delivery_lines(deliveries: list[Delivery]) -> Iterator[str]:
    if not deliveries:
        yield "Nothing has been loaded. `dyetest load FILE` makes the first delivery."
        return
    width = max(len(one.source_file) for one in deliveries)
    yield f"delivery  loaded (UTC)      {'rows':>10}  file"
    for one in deliveries:
        remarks = [f"lacks {one.missing_columns}"] if one.missing_columns else []
        remarks += [f"withdrawn {one.withdrawn_at:%Y-%m-%d}: {one.withdrawn_reason}"] if one.withdrawn_at else []
        start = f"{one.delivery:>8}  {one.loaded_at:%Y-%m-%d %H:%M}  {one.row_count:>10,}"
        yield f"{start}  {one.source_file:<{width}}  {'; '.join(remarks)}".rstrip()
        for release in one.releases:
            what = "the file" if release.source_line is None else f"line {release.source_line}"
            who = f" by {release.released_by}" if release.released_by else ""
            yield f"{'':10}{what} was released on {release.released_at:%Y-%m-%d}{who}: {release.reason}"
