"""Making a user's text harmless on a terminal, in Markdown and in a spreadsheet."""

import re
from collections.abc import Iterable

import click

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def for_markdown(text: str) -> str:
    # An underscore inside a word is no emphasis, and names are full of them.
    return re.sub(
        r"[\\`*\[\]<>|&~$@#!]|(?<![^\W_])_|_(?![^\W_])|:(?=//)", lambda match: "\\" + match[0], printable(text)
    )


def for_spreadsheet(text: str) -> str:
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r")) else text


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def say(lines: Iterable[str], err: bool = False) -> None:
    for line in lines:
        click.echo(printable(line), err=err)
