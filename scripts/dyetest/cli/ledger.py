"""The ledger on the command line. What is slow to import is imported when a command runs."""

import re
from typing import Any

import click

from dyetest.cli.shared import json_option, print_json
from dyetest.cli.status import status
from dyetest.common.options import dbt_options
from dyetest.common.text import say


@click.command()
@click.argument("checks", metavar="TEST...", nargs=-1, required=True)
@json_option
def recheck(checks: tuple[str, ...], as_json: bool, **place: Any) -> None:
    """Run a test on earlier data to find when it began to fail."""
    from dyetest.meter.recheck import recheck, story

    results = []
    for one in recheck(dbt_options(**place), checks):
        results.append(one)
        version = f"version {one.version} of {one.dataset}, up to delivery {max(one.deliveries, default=0)}"
        say([f"{one.check} on {version}: {one.outcome}" + (f", because {one.message}" if one.message else "")], as_json)
    print_json(results) if as_json else say(story(results))


@click.command()
@click.option("--region", metavar="NAME", help="Trace this region's mean, or its total for --period, to readings.")
@click.option("--subscriber", metavar="ID", help="Trace this subscriber's reading for --period downstream.")
@click.option("--period", metavar="YYYY-MM", help="The month to trace.")
@click.option("--limit", metavar="N", type=click.IntRange(min=0), help="List N readings (0 is all). Default: 20.")
@json_option
def trace(
    region: str | None, subscriber: str | None, period: str | None, limit: int | None, as_json: bool, **place: Any
) -> None:
    """Trace a published number to its readings, or the other way."""
    if bool(region) == bool(subscriber) or (subscriber and not period):
        raise click.UsageError("Give --region, with or without --period, or else --subscriber and --period.")
    if period and not re.fullmatch("[0-9]{4}-(0[1-9]|1[0-2])", period):
        raise click.BadParameter(f"'{period}' is not a month such as 2026-07.", param_hint="--period")
    from dyetest.dbt.commands import DbtCommands
    from dyetest.meter import trace

    options = dbt_options(**place)
    dbt = DbtCommands(options)
    if region:
        most = limit if limit is not None else 0 if as_json else 20
        (print_json if as_json else trace.show_back)(trace.trace_back(dbt, options.project_dir, region, period, most))
    elif subscriber and period:
        found = trace.trace_forward(dbt, options.project_dir, subscriber, period)
        (print_json if as_json else trace.show_forward)(found)


@click.command()
@click.argument("periods", metavar="N", type=click.IntRange(min=1))
@click.option("--delete", is_flag=True, help="Delete the rows permanently. Default: only show what would be deleted.")
@json_option
def retain(periods: int, delete: bool, as_json: bool, **place: Any) -> None:
    """Keep the last N months of readings and archive older totals."""
    from dyetest.dbt.commands import DbtCommands
    from dyetest.meter.retention import retain, retention_lines

    result = retain(DbtCommands(dbt_options(**place)), periods, delete)
    print_json(result) if as_json else say(retention_lines(result))


COMMANDS = (status, recheck, trace, retain)
