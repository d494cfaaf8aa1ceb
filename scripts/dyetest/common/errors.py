"""The errors that a user can cause and mend. Each carries one message and an exit status."""

import errno
import re
from collections.abc import Iterable
from difflib import get_close_matches


class DyetestError(Exception):
    """Base of every error that dyetest raises on purpose."""

    exit_status = 2


class ConfigError(DyetestError):
    """A wrong call, configuration or input file."""


class BuildError(DyetestError):
    """Nothing could be graded, because the clean project does not build."""

    exit_status = 3


class ParseError(BuildError):
    """dbt can't read the project's files."""


class ServerError(DyetestError):
    """The database server can't be reached, or can't go on. That says nothing about a fault."""


class Disturbed(ServerError):
    """A query was stopped, or its connection was lost. Another try may go through."""


class ResourceError(DyetestError):
    """The machine ran out of disk or memory. That says nothing about the project."""

    exit_status = 4


class OutOfMemory(ResourceError):
    """One worker did, so the others can go on."""


def is_full_disk(error: OSError) -> bool:
    return error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """Says that there is no such thing, with the near match or else what there is."""
    choices = {choice.lower(): choice for choice in sorted(known)}
    last_parts = [choice for choice in choices if choice.endswith("." + name.lower())]
    near = last_parts or get_close_matches(name.lower(), choices, n=1)
    if near:
        return f"Unknown {what} '{name}'. Did you mean '{choices[near[0]]}'?"
    if not choices:
        return f"Unknown {what} '{name}'. There are none."
    return f"Unknown {what} '{name}'. Choose from: {listed(choices.values(), 30 if len(choices) <= 30 else 5)}."


def listed(names: Iterable[str], most: int = 5) -> str:
    everything = list(names)
    rest = len(everything) - most
    return ", ".join(everything[:most]) + (f" and {rest} more" if rest > 0 else "")


def gist(error: object) -> str:
    """A database or dbt error on one line, without the echo of our own generated SQL."""
    head, is_traceback, rest = str(error).partition("Traceback (most recent call last):")
    # Of a Python model's traceback, the last line is the cause.
    text = f"{head} {rest.strip().splitlines()[-1]}" if is_traceback and rest.strip() else head
    lines = re.split(r"\n\s*(?:LINE \d|compiled code at )", text)[0].strip().splitlines()
    return " ".join(line.strip() for line in lines if line.strip())[:600]
