"""`run`, `mutate`, `incremental`, `review`, `suggest` and `plan` on the command line."""

import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from dyetest.cli.shared import Command, options, print_json, project_options
from dyetest.common.options import output_folder


def _seconds(context: click.Context, parameter: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    part = r"(\d+(?:\.\d+)?)\s*(h|min|m|s|$)"
    units = {"h": 3600, "min": 60, "m": 60, "s": 1, "": 1}
    seconds = sum(float(amount) * units[unit] for amount, unit in re.findall(part, text.lower()))
    if not seconds or not re.fullmatch(rf"(\s*{part})+", text.lower()):
        raise click.BadParameter(f"'{text}' is not a time such as 90s, 5m or 1h30m.")
    return seconds


def _sample_size(context: click.Context, parameter: click.Parameter, text: str) -> int | str:
    if text in ("auto", "off"):
        return text
    if not re.fullmatch(r"[1-9][0-9]*([,_][0-9]{3})*", text):
        raise click.BadParameter(f"'{text}' is not auto, off or a number of rows such as 50000.")
    return int(text.replace(",", ""))


def _folder(arguments: dict[str, Any]) -> Path:
    return output_folder(arguments["project_dir"], arguments["out"], arguments.get("only"))


_build_options = options(
    project_options,
    click.option("--config", metavar="FILE", help="Read faults and settings from this file. Default: dyetest.yml."),
    click.option("--select", "-s", metavar="NODES", multiple=True, help="Grade only these nodes, as in dbt."),
    click.option("--state", metavar="DIR", help="The folder with the manifest.json for `state:` selections."),
    click.option(
        "--sample",
        metavar="N|auto|off",
        default="auto",
        callback=_sample_size,
        help="Cut inputs to N rows. Default: if large.",
    ),
    click.option(
        "--samples/--no-samples",
        default=None,
        help="Show real values from rows, or none and no totals. Default: stand-ins for names and keys.",
    ),
    click.option("--max-queries", metavar="N", type=click.IntRange(min=1), help="Send a server at most N queries."),
    click.option("--trust-adapter", is_flag=True, help="Run on a warehouse where dyetest can't check its sandbox."),
)
_report_options = options(
    click.option(
        "--cache/--no-cache", default=True, help="Reuse earlier results that still hold (the default), or none."
    ),
    click.option("--time-limit", metavar="TIME", callback=_seconds, help="Stop after this long, such as 5m."),
    click.option("--out", metavar="DIR", help="Write the reports here. Default: target/dyetest in the project."),
    click.option("--json", "as_json", is_flag=True, help="Print results.json instead of tables."),
)


def _choice_options(noun: str) -> Callable[[Command], Command]:
    return options(
        click.option(
            "--seed", metavar="N", type=int, default=0, help=f"The random seed that picks {noun}s. Default: 0."
        ),
        click.option(
            "--next-batch/--no-next-batch",
            default=True,
            help=f"Try a {noun} in an incremental run (the default), or build such models from scratch.",
        ),
    )


def _grading_options(noun: str) -> Callable[[Command], Command]:
    return options(
        _trying_options(noun),
        click.option(
            "--against", metavar="FILE", help=f"Rerun the {noun}s of an old results.json. Exit 1 on a regression."
        ),
        click.option(
            "--fail-on-new-risk", is_flag=True, help="With --against, exit 1 if more damage now goes unnoticed."
        ),
    )


def _trying_options(noun: str) -> Callable[[Command], Command]:
    share = click.FloatRange(0, 1)
    return options(
        click.option("--strict", is_flag=True, help="Exit 3 if a model fails on clean data. Default: skip that model."),
        click.option(
            "--jobs",
            "-j",
            metavar="N",
            type=click.IntRange(min=1),
            help=f"Run N {noun}s at once. Default: one per core.",
        ),
        click.option(
            "--verify", metavar="N", type=click.IntRange(min=0), default=0, help="Confirm N results with dbt."
        ),
        click.option(
            "--fault-time-limit", metavar="TIME", callback=_seconds, help=f"Give up on one {noun} after this long."
        ),
        click.option("--fail-under", metavar="SCORE", type=share, help="Exit 1 if the score is lower."),
        click.option(
            "--min-damage-stopped", metavar="SHARE", type=share, help="Exit 1 if tests noticed less of the damage."
        ),
        click.option(
            "--min-damage-blocked",
            metavar="SHARE",
            type=share,
            help="Exit 1 if tests failed, and not only warned, on less of the damage.",
        ),
        click.option("--max-lag", metavar="N", type=click.IntRange(min=0), help=f"Exit 1 if a {noun}'s lag is over N."),
        click.option("--resume", is_flag=True, help="Carry on with the unfinished run in the output folder."),
    )


def _engine_option(says: str, *others: str) -> Callable[[Command], Command]:
    engines = ["auto", "dbt", *others]
    return click.option("--engine", metavar="|".join(engines), type=click.Choice(engines), default="auto", help=says)


_max_mutants = click.option(
    "--max-mutants", metavar="N", type=click.IntRange(min=1), default=150, help="At most N mutants. Default: 150."
)
_plan_options = options(
    _build_options,
    click.option("--sweep", is_flag=True, help="Generate faults from the data, even if the config lists some."),
    click.option(
        "--max-faults", metavar="N", type=click.IntRange(min=1), help="At most N faults. Default: 150 (suggest: 200)."
    ),
    _choice_options("fault"),
)
_run_options = options(
    _plan_options,
    click.option("--only", metavar="NAME", help="Run one fault, and show its SQL and the failing rows."),
    _engine_option("`local` spares a server. `dbt` never reuses compiled SQL.", "local"),
    _grading_options("fault"),
    click.option(
        "--max-false-alarms", metavar="N", type=click.IntRange(min=0), help="Exit 1 on more than N false alarms."
    ),
    _report_options,
)


@click.command()
@_run_options
@click.option("--details", is_flag=True, help="After a sweep, print all that was found. Default: one screen.")
def run(**arguments: Any) -> None:
    """Corrupt a copy of your data and report which tests noticed. Each corruption is a fault.

    Its lag is how many models downstream of the input a test first noticed it."""
    from dyetest import api
    from dyetest.harness.reports.terminal import show_results

    _grade(api.run, show_results, **arguments)


@click.command()
@_build_options
@_max_mutants
@_choice_options("mutant")
@click.option("--only", metavar="NAME", help="Run one mutant, and show its patch and the rows that change.")
@_engine_option("`dbt` builds every mutant through dbt.")
@_grading_options("mutant")
@_report_options
@click.option("--details", is_flag=True, help="Print all that was found. Default: one screen.")
def mutate(**arguments: Any) -> None:
    """Find the slips in your models' SQL that would pass every test.

    Each slip is a mutant, such as a join that lost a condition. Your data tests and unit tests run on a copy."""
    from dyetest import api
    from dyetest.harness.reports.mutants import show_mutants

    _grade(api.mutate, show_mutants, **arguments)


@click.command()
@click.option("--base", metavar="REF", help="Compare with where this branch left it. Default: main or master.")
@click.option("--fail-on-change", is_flag=True, help="Exit 1 unless every served figure is proven to be the same.")
@click.option("--fail-on-new-risk", is_flag=True, help="Exit 1 if more can now go wrong unnoticed.")
@_build_options
@click.option("--sweep", is_flag=True, help="Try faults in all inputs, and not only around the edits.")
@click.option("--max-faults", metavar="N", type=click.IntRange(min=1), help="At most N faults. Default: by the edits.")
@click.option(
    "--max-mutants", metavar="N", type=click.IntRange(min=0), default=10, help="At most N mutants. Default: 10."
)
@_choice_options("fault")
@_engine_option("`local` spares a server. `dbt` never reuses compiled SQL.", "local")
@_trying_options("mutant")
@_report_options
@click.option("--details", is_flag=True, help="Print all that was found. Default: one screen.")
def review(**arguments: Any) -> None:
    """Tell what a pull request does to your figures and your tests.

    It builds your working tree and its merge base on a copy of the same data. The scores are those of the mutants on
    the changed lines."""
    from dyetest import api
    from dyetest.harness.reports.review import show_review

    _grade(api.review, show_review, with_misses=False, **arguments)


def _grade(
    command: Callable[..., Any],
    show: Callable[..., None],
    as_json: bool,
    details: bool,
    with_misses: bool = True,
    **arguments: Any,
) -> None:
    from dyetest import api
    from dyetest.harness.reports.progress import showing_progress

    unfinished = None
    with showing_progress(with_misses) as on_progress:
        try:
            results = command(**arguments, on_progress=on_progress)
        except api.Interrupted as interrupted:
            results = interrupted.results
        except api.Unfinished as error:
            results, unfinished = error.results, error
    if as_json:
        print_json(results)
    else:
        show(results, _folder(arguments), bool(arguments.get("only")), details)
    if unfinished:
        raise unfinished
    sys.exit(130 if results.stopped == "interrupted" else 1 if results.failed_gates else 0)


@click.command()
@_build_options
@click.option("--only", metavar="MODEL", help="Check one model, and show the rows that differ.")
@_engine_option("`dbt` runs every load through dbt.")
@click.option("--fail-on-difference", is_flag=True, help="Exit 1 if a model differs, fails or can't be judged.")
@_report_options
def incremental(as_json: bool, **arguments: Any) -> None:
    """Check that your incremental models hold what a full refresh gives.

    It cuts a copy of your inputs into loads as they arrived, and runs the models on one load after another."""
    from dyetest import api
    from dyetest.harness.reports.incremental import show_incremental
    from dyetest.harness.reports.progress import showing_progress

    with showing_progress() as on_progress:
        results = api.incremental(**arguments, on_progress=on_progress)
    if as_json:
        print_json(results)
    else:
        show_incremental(results, _folder(arguments), bool(arguments["only"]))
    sys.exit(1 if results.failed_gates else 0)


@click.command()
@click.option("--write", is_flag=True, help="Add the tests to the project.")
@click.option(
    "--max-tests", metavar="N", type=click.IntRange(min=1), default=15, help="Suggest at most N. Default: 15."
)
@click.option("--unit-tests", is_flag=True, help="Suggest unit tests for the slips that `mutate` finds.")
@_max_mutants
@click.option("--place", type=click.Choice(["source", "staging"]), help="Where data tests go. Default: on the source.")
@click.option("--copy-macros", is_flag=True, help="Copy dyetest's generic tests into the project, and use those.")
@click.option("--only-input", metavar="NAME", multiple=True, help="Suggest tests for this seed or source. Repeatable.")
@_run_options
def suggest(as_json: bool, write: bool, **arguments: Any) -> None:
    """Find tests that catch what yours miss, and write them as a diff."""
    from dyetest import api
    from dyetest.harness.reports.progress import showing_progress
    from dyetest.harness.reports.suggestions import show_suggested

    with showing_progress(with_misses=False) as on_progress:
        suggested = api.suggest(**arguments, write=write, on_progress=on_progress)
    if as_json:
        print_json(suggested.results)
    else:
        show_suggested(suggested, write, _folder(arguments))
    sys.exit(1 if suggested.results.failed_gates else 0)


@click.command()
@_plan_options
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of YAML.")
def plan(as_json: bool, **arguments: Any) -> None:
    """List the corruptions (faults) that `run` would try, as YAML.

    It builds the project once, in scratch space. On a server, it also says how many queries a run would send.
    """
    from dyetest import api
    from dyetest.common.yaml_files import dump_yaml
    from dyetest.harness.reports.progress import showing_progress

    with showing_progress() as on_progress:
        content = api.plan(**arguments, on_progress=on_progress).as_written()
    print_json(content) if as_json else click.echo(dump_yaml(content), nl=False)


COMMANDS = (run, mutate, incremental, review, suggest, plan)
