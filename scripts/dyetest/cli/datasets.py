"""The commands that look at a dataset. What is slow to import is imported when a command runs."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

import dyetest
from dyetest.cli.shared import file_options, json_option, print_json
from dyetest.common.errors import ConfigError

_Command = Callable[..., None]


def _operation(function: _Command) -> click.Command:
    epilog = "DATASET is a CSV, xlsx, JSON Lines or Parquet file, or a dbt model, seed or source (source_name.table)."
    command = file_options(json_option(_notes_on_stderr()(function)))
    return click.command(epilog=epilog)(click.argument("dataset")(command))


def _series_options(function: _Command) -> _Command:
    for option in (
        click.option("--grain", metavar="GRAIN", help="hour, day, week, month or quarter. Default: that of the data."),
        click.option("--by", metavar="COLUMN", multiple=True, help="One series for each value. Repeatable."),
        click.option("--metric", metavar="SQL", required=True, help="An aggregate, such as 'sum(amount)'."),
        click.option("--period", metavar="COLUMN", required=True, help="Dates, timestamps, or months as YYYY-MM."),
    ):
        function = option(function)
    return function


@contextmanager
def _notes_on_stderr() -> Iterator[None]:
    with warnings.catch_warnings(record=True) as notes:
        warnings.simplefilter("always", UserWarning)
        try:
            yield
        finally:
            from dyetest.common.text import printable

            for note in (note for note in notes if note.category is UserWarning):
                click.echo(printable(f"Note: {note.message}"), err=True)


@_operation
def profile(as_json: bool, **arguments: Any) -> None:
    """Show each column's nulls, distinct values, range and mean."""
    from dyetest.datasets.views import show_profile

    (print_json if as_json else show_profile)(dyetest.profile(**arguments))


@_operation
@click.option("--rule", "rules", metavar="'NAME: CONDITION'", multiple=True, help="In place of the tests. Repeatable.")
@click.option("--fail-under", metavar="SCORE", type=click.FloatRange(0, 1), help="Exit 1 below this quality score.")
def validate(as_json: bool, rules: tuple[str, ...], fail_under: float | None, **arguments: Any) -> None:
    """Count the records that pass a dataset's dbt tests, or your rules."""
    from dyetest.datasets.views import show_validation

    result = dyetest.validate(rules=_named(rules), **arguments)
    (print_json if as_json else show_validation)(result)
    if fail_under is not None and result.quality_score < fail_under:
        click.echo(f"The quality score is under {fail_under:g}.", err=True)
        raise SystemExit(1)


def _named(rules: tuple[str, ...]) -> dict[str, str]:
    named: dict[str, str] = {}
    for rule in rules:
        name, _, condition = (part.strip() for part in rule.partition(":"))
        if not name or not condition or condition.startswith(":") or "'" in name:
            raise ConfigError(f"The rule \"{rule}\" needs a name and a condition: --rule 'positive: amount > 0'.")
        if name in named:
            raise ConfigError(f"Two rules are named '{name}'. Rename one.")
        named[name] = condition
    return named


@_operation
@click.option("--baseline", metavar="FILE", required=True, help="What `dyetest profile --json` printed earlier.")
@click.option("--fail-on-drift", is_flag=True, help="Exit 1 if anything has drifted.")
def monitor(as_json: bool, fail_on_drift: bool, **arguments: Any) -> None:
    """Show drift in schema, volume and distributions since a profile."""
    from dyetest.datasets.views import show_drift

    found = dyetest.monitor(**arguments)
    (print_json if as_json else show_drift)(found)
    if fail_on_drift and found:
        raise SystemExit(1)


@_operation
@_series_options
@click.option("--from", "start", metavar="PERIOD", help="The first period to show.")
@click.option("--to", "end", metavar="PERIOD", help="The last period to show.")
def trend(as_json: bool, **arguments: Any) -> None:
    """Plot a metric by period."""
    from dyetest.datasets.views import show_trend

    (print_json if as_json else show_trend)(dyetest.trend(**arguments))


@_operation
@_series_options
@click.option("--sensitivity", type=float, default=1, show_default=True, help="Higher values flag more periods.")
def anomalies(as_json: bool, **arguments: Any) -> None:
    """List the periods in which a metric left its learned range."""
    from dyetest.datasets.views import show_anomalies

    (print_json if as_json else show_anomalies)(dyetest.anomalies(**arguments))


COMMANDS = (profile, validate, monitor, trend, anomalies)
