"""The flag --json, and what it prints."""

import json
from decimal import Decimal

import click

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def print_json(result: object) -> None:
    # ASCII, so that no shell's encoding can garble a saved profile.
    click.echo(json.dumps(result, indent=2, default=_plain))


def _plain(value: object) -> object:
    from pydantic_core import to_json

    if isinstance(value, Decimal):
        return int(value) if value == value.to_integral_value() else float(value)
    return json.loads(to_json(value, inf_nan_mode="null", serialize_unknown=True))
