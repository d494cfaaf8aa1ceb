"""`run`, `suggest` and `plan` on the command line."""

import json
import re
import sys
from typing import Any

import click

from dyetest.cli import ledger as ledger
from dyetest.cli.shared import options, project_options


def _seconds(context: click.Context, parameter: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    part = r"(\d+(?:\.\d+)?)\s*(h|min|m|s|$)"
    units = {"h": 3600, "min": 60, "m": 60, "s": 1, "": 1}
    seconds = sum(float(amount) * units[unit] for amount, unit in re.findall(part, text.lower()))
    if not seconds or not re.fullmatch(rf"(\s*{part})+", text.lower()):
        raise click.BadParameter(f"'{text}' is not a time such as 90s, 5m or 1h30m.")
    return seconds


_plan_options = options(
    project_options,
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
_run_options = options(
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


@click.command()
@_run_options
def run(as_json: bool, **arguments: Any) -> None:
    """Inject faults into a sandbox, and report what the tests noticed."""
    from dyetest import api
    from dyetest.harness.reports.progress import showing_progress
    from dyetest.harness.reports.terminal import show_results
    from dyetest.harness.runner.grading import output_folder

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


@click.command()
@click.option("--write", is_flag=True, help="Add the tests to the project, and print no diff.")
@_run_options
def suggest(as_json: bool, write: bool, **arguments: Any) -> None:
    """Sweep, try tests against what is missed or late, and print those that work as a diff."""
    from dyetest import api
    from dyetest.harness.reports.progress import showing_progress
    from dyetest.harness.reports.suggestions import show_suggested
    from dyetest.harness.runner.grading import output_folder

    with showing_progress(with_misses=False) as on_progress:
        suggested = api.suggest(**arguments, write=write, on_progress=on_progress)
    if as_json:
        click.echo(suggested.results.model_dump_json(indent=1))
    else:
        show_suggested(suggested, write, output_folder(arguments["project_dir"], arguments["out"], arguments["only"]))
    sys.exit(1 if suggested.results.failed_gates else 0)


@click.command()
@_plan_options
@click.option("--json", "as_json", is_flag=True, help="Print JSON and not YAML.")
def plan(as_json: bool, **arguments: Any) -> None:
    """Print the faults that `run` would inject, as YAML that --config accepts."""
    from dyetest import api
    from dyetest.common.yaml_files import dump_yaml
    from dyetest.harness.reports.progress import showing_progress

    with showing_progress() as on_progress:
        content = api.plan(**arguments, on_progress=on_progress).as_written()
    click.echo(json.dumps(content, indent=1) if as_json else dump_yaml(content), nl=as_json)


COMMANDS = (run, suggest, plan)
