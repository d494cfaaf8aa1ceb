"""The meter project on the command line. What is slow to import is imported when a command runs."""

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from dyetest.cli.shared import file_options, json_option, print_json, target_options, to_option
from dyetest.cli.status import read_status
from dyetest.common.options import dbt_options
from dyetest.common.text import counted, say


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--empty", is_flag=True, help="Leave out the sample data, so that you can load your own readings.")
@click.option("--upgrade", is_flag=True, help="Bring a project that `init` wrote up to date, and keep your edits.")
@click.option("--dry-run", is_flag=True, help="With --upgrade: show what would change, and change nothing.")
@click.option("--force", is_flag=True, help="With --upgrade: go on where it would stop, and save your edits.")
@json_option
@target_options
def init(folder: Path, empty: bool, upgrade: bool, **of_upgrade: Any) -> None:
    """Create the meter project, an example dbt project, or upgrade it."""
    if upgrade and empty:
        raise click.UsageError("Leave out --empty. An upgrade sees for itself whether the project has the sample.")
    if upgrade:
        return _upgrade(folder, **of_upgrade)
    if given := [name.removeprefix("as_").replace("_", "-") for name, value in of_upgrade.items() if value]:
        raise click.UsageError(f"--{given[0]} needs --upgrade.")

    from dyetest.common.versions import meter_project_needs
    from dyetest.meter.scaffold import write_project

    write_project(folder, empty=empty)
    if need := meter_project_needs():
        click.echo(f"Note: {need}", err=True)
    steps = ["dyetest load FILE", "dbt build"] if empty else ["dbt build", "dyetest run"]
    click.echo("\n  ".join(["Created the meter project. Next:\n", f"cd {shlex.quote(str(folder))}", *steps]))


def _upgrade(folder: Path, as_json: bool, **given: Any) -> None:
    from dyetest.meter.upgrade.upgrading import upgrade
    from dyetest.meter.upgrade.views import show_upgrade

    result = upgrade(folder, on_trial=lambda: say(["Trying the new models on your data."], err=True), **given)
    print_json(asdict(result)) if as_json else show_upgrade(result, folder)
    if result.status == "stopped":
        raise SystemExit(1)


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@file_options
@click.option("--again", is_flag=True, help="Load a file even if it was loaded or withdrawn before.")
@json_option
def load(files: tuple[str, ...], again: bool, as_json: bool, **place: Any) -> None:
    """Load readings from CSV, TSV, xlsx, Parquet or JSON Lines files."""
    from dyetest.meter import views
    from dyetest.meter.load import loading

    flags = {name: place.pop(name) for name in ("decimal", "dates", "sheet", "encoding")}
    result = loading.load(dbt_options(**place), files, again=again, **flags)
    print_json(result) if as_json else say(views.load_lines(result))


@click.command()
@json_option
def deliveries(as_json: bool, **place: Any) -> None:
    """List the files that were loaded, withdrawn or released."""
    from dyetest.meter import views
    from dyetest.meter.load import landing

    found = landing.deliveries(dbt_options(**place))
    print_json(found) if as_json else say(views.delivery_lines(found))


@click.command()
@click.argument("delivery")
@click.option("--reason", metavar="TEXT", required=True, help="The reason, which is stored with the delivery.")
@json_option
def withdraw(delivery: str, reason: str, as_json: bool, **place: Any) -> None:
    """Undo a load, by its delivery number or file name. Its rows are kept, but no longer used."""
    from dyetest.meter.load import landing

    one = landing.withdraw(dbt_options(**place), delivery, reason)
    done = f"Withdrew delivery {one.delivery}, {one.source_file}. The next `dbt build` takes it out of the results."
    print_json(one) if as_json else say([done])


@click.command()
@click.argument("delivery")
@click.option(
    "--line", metavar="N", type=click.IntRange(1, 10**15), help="Release only the read on this line of the file."
)
@click.option("--reason", metavar="TEXT", required=True, help="Why it is right. This is stored with the release.")
@click.option("--by", metavar="NAME", help="Who decided. Default: your login name.")
@json_option
def release(delivery: str, line: int | None, reason: str, by: str | None, as_json: bool, **place: Any) -> None:
    """Say that a held file or read is right, so that it is served. DELIVERY is a number or a file name."""
    from dyetest.meter.load import releases

    one = releases.release(dbt_options(**place), delivery, line, reason, by)
    what = f"{f'line {line} of ' if line else ''}delivery {one.delivery}, {one.source_file}"
    print_json(one.releases[-1]) if as_json else say(
        [f"Released {what}. The next `dbt build` serves whatever of it is held."]
    )


@click.command()
@click.argument("file", required=False, type=click.Path(path_type=Path))
@click.option(
    "--what",
    type=click.Choice(["totals", "means", "restatements", "attention"]),
    default="totals",
    help="The monthly totals (the default), their means, the figures that changed, or the meters to visit.",
)
@click.option(
    "--as-of", metavar="TIME", help="The figures as they stood then, in UTC: 2026-11-30 or '2026-11-30 14:05'."
)
@click.option("--draft", is_flag=True, help="Export every figure, also those that can't be published.")
@json_option
def export(file: Path | None, what: str, as_of: str | None, draft: bool, as_json: bool, **place: Any) -> None:
    """Export the monthly totals that can be published. FILE is a .csv or .xlsx file. Without it, CSV is printed."""
    from dyetest.meter import export

    options = dbt_options(**place)
    if file:
        export.check_target(file)
    table = export.exported(options, what, as_of, None if draft else lambda: read_status(options).answer)
    say(table.notes, err=True)
    if file:
        export.write(table, file)
        say([f"Wrote {counted(len(table.rows), 'row')} to {file}."], err=True)
    if as_json:
        print_json(table.records())
    elif not file:
        click.echo(export.as_csv(table), nl=False)


@click.command()
@to_option
@json_option
def notify(to: tuple[str, ...], samples: bool, as_json: bool, **place: Any) -> None:
    """Send new test failures to Slack, email, a webhook or a file."""
    from dyetest.meter import views
    from dyetest.meter.notify import events

    results = events.notify(dbt_options(**place), to, samples)
    print_json(results) if as_json else say(map(views.notified_line, results))
    raise SystemExit(events.exit_status(results))


COMMANDS = (load, deliveries, withdraw, release, export, notify)
