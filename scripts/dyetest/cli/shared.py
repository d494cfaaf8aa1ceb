"""The flags that many commands share."""

import json
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from functools import wraps
from pathlib import Path
from typing import Any

import click

Command = Callable[..., Any]


def _vars(context: click.Context, parameter: click.Parameter, text: str | None) -> dict[str, Any]:
    import yaml

    from dyetest.common.yaml_files import parse_yaml

    if not text:
        return {}
    parse_yaml(text, "--vars", as_dbt=True)  # For its messages. The values are those of dbt's own parser.
    try:
        parsed = yaml.safe_load(text)
    except yaml.YAMLError:
        parsed = None
    if not isinstance(parsed, dict):
        raise click.BadParameter("write a YAML mapping, as for dbt: '{name: value}'.")
    return parsed


def saying_where_dbt_differs(command: Command) -> Command:
    @wraps(command)
    def run(*arguments: Any, **given: Any) -> Any:
        from dyetest.common.errors import ConfigError
        from dyetest.common.options import dbt_options, profiles_dir_of_dbt

        with suppress(ConfigError):  # The command reports it, if it needs a project at all.
            ours = dbt_options(*(given.get(name) for name in ("project_dir", "profiles_dir", "target", "vars")))
            theirs = profiles_dir_of_dbt(given.get("profiles_dir"))
            if theirs and theirs != ours.profiles_dir:
                _note_difference(ours.profiles_dir / "profiles.yml", theirs / "profiles.yml", "--profiles-dir")
            elif theirs and ours.project_dir != Path.cwd().resolve():
                from dyetest.dbt.profile import read_target

                for path in read_target(ours).relative_paths():
                    _note_difference(ours.project_dir / path, Path.cwd() / path, "An absolute `path` in the profile")
        return command(*arguments, **given)

    return run


def saying_which_dbt_it_needs(command: Command) -> Command:
    @wraps(command)
    def run(*arguments: Any, **given: Any) -> Any:
        try:
            return command(*arguments, **given)
        except ImportError:
            from dyetest.common.versions import check_dbt

            check_dbt()
            raise

    return run


def _note_difference(ours: Path, theirs: Path, way_out: str) -> None:
    if ours.resolve() != theirs.resolve():
        click.echo(
            f"Note: dyetest uses {ours}. From this folder dbt would use {theirs}. {way_out} makes them agree.", err=True
        )


def refusing_old_models(command: Command) -> Command:
    @wraps(command)
    def run(**given: Any) -> Any:
        from dyetest.common.options import find_project
        from dyetest.meter.originals import check_upgraded

        check_upgraded(find_project(given["project_dir"]))
        return command(**given)

    return run


def options(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


target_options = options(
    click.option("--profiles-dir", metavar="DIR", help="The folder with profiles.yml. Default: as dbt finds it."),
    click.option("--target", "-t", metavar="NAME", help="The target in profiles.yml to use."),
    click.option("--vars", metavar="YAML", callback=_vars, help="Variables to pass to dbt, such as '{name: value}'."),
)

project_options = options(
    click.option("--project-dir", metavar="DIR", help="The dbt project's folder. Default: the one you are in."),
    target_options,
)

file_options = options(
    click.option("--decimal", type=click.Choice(["point", "comma"]), help="The file's decimal mark, as in 1,234."),
    click.option("--dates", type=click.Choice(["day-first", "month-first"]), help="How the file writes 03/04/2026."),
    click.option("--sheet", metavar="NAME", help="The sheet to read, if a workbook has several tables."),
    click.option("--encoding", metavar="NAME", help="The encoding of a file that is not Unicode, such as cp1254."),
)

to_option = options(
    click.option(
        "--to", metavar="ADDRESS", multiple=True, help="Send to this .jsonl file or URL, not dyetest.yml's. Repeatable."
    ),
    click.option("--samples", is_flag=True, help="Send real values from rows. Default: stand-ins for names and keys."),
)

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def print_json(result: object) -> None:
    # ASCII, so that no shell's encoding can garble a saved profile.
    click.echo(json.dumps(result, indent=2, default=_plain))


def _plain(value: object) -> object:
    from pydantic_core import to_json

    if isinstance(value, Decimal):
        return int(value) if value == value.to_integral_value() else float(value)
    return json.loads(to_json(value, inf_nan_mode="null", serialize_unknown=True))
