"""The command line. Heavy imports wait until a command runs."""

import json
import re
import signal
import sys
from collections.abc import Callable
from typing import Any

import click

from dyetest.datasets.commands import COMMANDS
from dyetest.errors import DyetestError
from dyetest.ledger import commands as ledger
from dyetest.warehouse import commands as warehouse

Command = Callable[..., Any]


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        # A CI job that is cancelled should keep its results and clean up, as after Ctrl-C.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            return super().invoke(ctx)
        except DyetestError as error:
            from dyetest.reports.text import printable

            click.echo("Error: " + "\n".join(map(printable, str(error).splitlines())), err=True)
            sys.exit(error.exit_status)
        except KeyboardInterrupt:
            click.echo("Stopped.", err=True)
            sys.exit(130)


def _seconds(context: click.Context, parameter: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    part = r"(\d+(?:\.\d+)?)\s*(h|min|m|s|$)"
    units = {"h": 3600, "min": 60, "m": 60, "s": 1, "": 1}
    seconds = sum(float(amount) * units[unit] for amount, unit in re.findall(part, text.lower()))
    if not seconds or not re.fullmatch(rf"(\s*{part})+", text.lower()):
        raise click.BadParameter(f"'{text}' is not a time such as 90s, 5m or 1h30m.")
    return seconds


def _vars(context: click.Context, parameter: click.Parameter, text: str | None) -> dict[str, Any]:
    from dyetest.yaml_files import parse_yaml

    parsed = parse_yaml(text, "--vars", as_dbt=True) if text else {}
    if not isinstance(parsed, dict):
        raise click.BadParameter("write a YAML mapping, as for dbt: '{name: value}'.")
    return parsed


def _options(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


dbt_options = _options(
    click.option("--project-dir", metavar="DIR", help="The dbt project. Default: the one you are in."),
    click.option("--profiles-dir", metavar="DIR", help="The folder with profiles.yml. Default: as dbt finds it."),
    click.option("--target", "-t", metavar="NAME", help="The profile's target."),
    click.option("--vars", metavar="YAML", callback=_vars, help="Variables for dbt."),
)
_plan_options = _options(
    dbt_options,
    click.option("--config", metavar="FILE", help="Faults, suites and hints. Default: the project's dyetest.yml."),
    click.option("--sweep", is_flag=True, help="Plan faults from the data, even if the config lists some."),
    click.option(
        "--max-faults", metavar="N", type=click.IntRange(min=1), help="The budget. Default: 150; 1000 to suggest."
    ),
    click.option("--seed", metavar="N", type=int, default=0, help="Another seed picks other rows and places."),
    click.option("--select", "-s", metavar="NODES", multiple=True, help="Grade only this part, in dbt's syntax."),
    click.option("--state", metavar="DIR", help="The folder with the manifest.json for `state:` selections."),
    click.option("--next-batch", is_flag=True, help="Deliver the faulty newest period on top of clean earlier ones."),
    click.option(
        "--no-samples", "samples", flag_value=False, default=True, help="Keep data values out of every output."
    ),
)
_run_options = _options(
    _plan_options,
    click.option("--only", metavar="NAME", help="Run one fault, and show its SQL and the failing rows."),
    click.option("--strict", is_flag=True, help="Exit 3 if any model fails on clean data."),
    click.option(
        "--engine", type=click.Choice(["auto", "dbt"]), default="auto", help="`auto` replays SQL where it can."
    ),
    click.option(
        "--jobs", "-j", metavar="N", type=click.IntRange(min=1), help="Faults at a time. Default: one a core."
    ),
    click.option(
        "--verify", metavar="N", type=click.IntRange(min=0), default=0, help="Check N replayed faults with dbt."
    ),
    click.option("--time-limit", metavar="TIME", callback=_seconds, help="Stop after this long, such as 5m."),
    click.option("--fault-time-limit", metavar="TIME", callback=_seconds, help="Give up on one fault after this long."),
    click.option(
        "--fail-under", metavar="SCORE", type=click.FloatRange(0, 1), help="Exit 1 below this score (0 to 1)."
    ),
    click.option("--max-lag", metavar="N", type=click.IntRange(min=0), help="Exit 1 if a fault is noticed later."),
    click.option(
        "--against", metavar="FILE", help="Rerun the faults of an old results.json. Exit 1 if one fares worse."
    ),
    click.option("--out", metavar="DIR", help="The output folder. Default: target/dyetest in the project."),
    click.option("--json", "as_json", is_flag=True, help="Print results.json and no tables."),
)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="dyetest")
def main() -> None:
    """Corrupts a copy of a dbt project's input, and reports which test noticed and how late."""


main.add_command(warehouse.init)
for operation in (*COMMANDS, *warehouse.COMMANDS, *ledger.COMMANDS):
    dbt_options(operation)
    main.add_command(operation)


@main.command()
@_run_options
def run(as_json: bool, **arguments: Any) -> None:
    """Inject faults into a sandbox, and report what the tests noticed."""
    from dyetest import api
    from dyetest.grading import output_folder
    from dyetest.reports.progress import showing_progress
    from dyetest.reports.terminal import show_results

    with showing_progress() as on_progress:
        try:
            results = api.run(**arguments, on_progress=on_progress)
        except api.Interrupted as interrupted:
            results = interrupted.results
    if as_json:
        click.echo(results.model_dump_json(indent=1))
    else:
        show_results(
            results,
            output_folder(arguments["project_dir"], arguments["out"], arguments["only"]),
            bool(arguments["only"]),
        )
    sys.exit(130 if results.stopped == "interrupted" else 1 if results.failed_gates else 0)


@main.command()
@click.option("--write", is_flag=True, help="Add the tests to the project, and print no diff.")
@_run_options
def suggest(as_json: bool, write: bool, **arguments: Any) -> None:
    """Sweep, try tests against what is missed or late, and print those that work as a diff."""
    from dyetest import api
    from dyetest.grading import output_folder
    from dyetest.reports.progress import showing_progress
    from dyetest.reports.suggestions import show_suggested

    with showing_progress(with_misses=False) as on_progress:
        suggested = api.suggest(**arguments, write=write, on_progress=on_progress)
    if as_json:
        click.echo(suggested.results.model_dump_json(indent=1))
    else:
        show_suggested(suggested, write, output_folder(arguments["project_dir"], arguments["out"], arguments["only"]))
    sys.exit(1 if suggested.results.failed_gates else 0)


@main.command()
@_plan_options
@click.option("--json", "as_json", is_flag=True, help="Print JSON and not YAML.")
def plan(as_json: bool, **arguments: Any) -> None:
    """Print the faults that `run` would inject, as YAML that --config accepts."""
    from dyetest import api
    from dyetest.reports.progress import showing_progress
    from dyetest.yaml_files import dump_yaml

    with showing_progress() as on_progress:
        content = api.plan(**arguments, on_progress=on_progress).as_written()
    click.echo(json.dumps(content, indent=1) if as_json else dump_yaml(content), nl=as_json)
