"""What the warehouse's commands print."""

from collections.abc import Iterable, Iterator

import click

from dyetest.reports.text import counted, printable
from dyetest.warehouse.events import Notified
from dyetest.warehouse.landing import Delivery
from dyetest.warehouse.loading import Load, LoadedFile


def say(lines: Iterable[str], err: bool = False) -> None:
    for line in lines:
        click.echo(printable(line), err=err)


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
    yield from result.notes


def _details(one: LoadedFile) -> Iterator[str]:
    for why in one.rejections:
        yield f"{counted(why.rows, 'row')}: {why.reason} (check {why.check}, first on line {why.first_line})"
    for name, likely in one.missing_columns.items():
        if likely:
            yield f"The column {name} is missing. Is it now called {likely}? Then add to dyetest.yml, and load again:"
            yield f"  load: {{columns: {{{name}: {likely}}}}}"
        else:
            yield f"The column {name} is missing. Put its heading or its value into dyetest.yml and load again:"
            yield f"  load: {{columns: {{{name}: HEADING}}}}  or  load: {{constants: {{{name}: VALUE}}}}"
    if one.new_columns:
        yield f"Not in the contract, and kept as text: {', '.join(one.new_columns)}."
    yield from one.notes
    if one.quarantined_whole:
        yield "So many rows are rejected that the whole delivery goes to quarantine, and `dbt build` will fail."
        yield f"Load a mended file, or take this one back: dyetest withdraw {one.delivery} --reason '...'"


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
