"""The ledger on the command line. What is slow to import is imported when a command runs."""

import re
from dataclasses import asdict
from typing import Any

import click

from dyetest.common.json_output import json_option, print_json
from dyetest.common.options import dbt_options


@click.command()
@json_option
def status(as_json: bool, **place: Any) -> None:
    """Show each dataset's state, and what is stale, failing, held back, let through or suspect."""
    from dyetest.dbt.commands import DbtCommands
    from dyetest.ledger.status import show_status, status

    (print_json if as_json else show_status)(status(DbtCommands(dbt_options(**place))))


@click.command()
@click.argument("checks", metavar="CHECK...", nargs=-1, required=True)
@json_option
def recheck(checks: tuple[str, ...], as_json: bool, **place: Any) -> None:
    """Judge the warehouse's earlier versions by a new or changed check, to find when it began to fail."""
    from dyetest.common.text import say
    from dyetest.meter.recheck import recheck, story

    results = []
    for one in recheck(dbt_options(**place), checks):
        results.append(one)
        version = f"version {one.version} of {one.dataset}, up to delivery {max(one.deliveries, default=0)}"
        say([f"{one.check} on {version}: {one.outcome}" + (f", as {one.message}" if one.message else "")], as_json)
    print_json([asdict(one) for one in results]) if as_json else say(story(results))


@click.command()
@click.option("--region", metavar="NAME", help="Back from this region's served mean, or with --period from one cell.")
@click.option("--subscriber", metavar="ID", help="Forward from this subscriber's reading of --period.")
@click.option("--period", metavar="YYYY-MM", help="The month.")
@click.option("--limit", metavar="N", type=click.IntRange(min=0), help="Readings to list. Default: 20; 0 or JSON: all.")
@json_option
def trace(
    region: str | None, subscriber: str | None, period: str | None, limit: int | None, as_json: bool, **place: Any
) -> None:
    """Follow a served value back to its readings and their lines, or a reading forward to where it ends."""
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
@click.option("--delete", is_flag=True, help="Delete for good. Without it, only show what would be lost.")
@json_option
def retain(periods: int, delete: bool, as_json: bool, **place: Any) -> None:
    """Keep the last N periods of the landing table, and archive what was published from the others."""
    from dyetest.common.text import say
    from dyetest.dbt.commands import DbtCommands
    from dyetest.meter.retention import retain, retention_lines

    result = retain(DbtCommands(dbt_options(**place)), periods, delete)
    print_json(asdict(result)) if as_json else say(retention_lines(result))


COMMANDS = (status, recheck, trace, retain)
