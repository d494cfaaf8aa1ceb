"""Making a user's text harmless on a terminal, in Markdown and in a spreadsheet."""

import difflib
import re
from collections.abc import Iterable

import click

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_PLAIN = re.compile(r"[A-Za-z][a-z]*(?:'[a-z]+)?|NULLs?|SQL|n/a|-?[0-9]+(?:[.,-][0-9]+)*%?")


def printable(text: str) -> str:
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def code_span(text: str, in_table: bool = False) -> str:
    """The only place where GitHub shows text as it is: it ignores a backslash before @ or #."""
    text = printable(text).replace("|", "\\|" if in_table else "|")
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    space = " " * (text != text.strip("` "))
    return f"{fence}{space}{text}{space}{fence}" if text else ""


def for_markdown(sentence: str, names: Iterable[str] = (), in_table: bool = False) -> str:
    """Puts the names into code spans, and with them whatever is not a plain word or number."""
    known = sorted((name for name in names if name.strip() and name in sentence), key=len, reverse=True)
    name = "|".join(map(re.escape, known)) or "(?!)"

    def shown(match: re.Match[str]) -> str:
        opening, quoted, named, word, closing = match.groups(default="")
        text = word if _PLAIN.fullmatch(word) else code_span(quoted or named or word, in_table)
        return f" {opening}{text}{closing}"

    return re.sub(rf"\s*(\(?)(?:`([^`]+)`|({name})|(\S+?))([.,:;)]*)(?:\s+|\Z)", shown, sentence).strip()


def for_spreadsheet(text: str) -> str:
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r")) else text


def unified_diff(file: str, before: str, after: str) -> str:
    """As `git apply` takes it. A new file was empty."""
    old, new = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (before, after))
    lines = difflib.unified_diff(old, new, f"a/{file}" if old else "/dev/null", f"b/{file}")
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def say(lines: Iterable[str], err: bool = False) -> None:
    for line in lines:
        click.echo(printable(line), err=err)
