"""Which values from rows may go into what is mailed, uploaded and committed, and the stand-ins for all others.

A value is harmless if it stands in the project's own files, or is a date or an amount that does not say whose it is.
"""

import re
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import Literal

from dyetest.common.column_names import COUNTED, IDENTIFIER, MONEY, PERSONAL, RATE
from dyetest.common.project_text import ProjectText

Values = Literal["real", "harmless", "none"]
"""Which are shown: with --samples, by default, and with --no-samples."""

LONG_NUMBER = 1_000_000
"""From here on, a whole number may be somebody's identity, account or phone."""
STAND_IN = "\u2039"

_TIME = r"(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d(?::?\d\d)?)?)?"
_ISO_DATE = rf"(?:19|20)\d\d[-/](?:0[1-9]|1[0-2])(?:[-/][0-3]\d)?{_TIME}"
_DATE = re.compile(rf"{_ISO_DATE}|[0-3]?\d/[0-3]?\d/(?:19|20)?\d\d{_TIME}")
_NUMBER = re.compile(r"-?\d+(\.\d+)?(e[+-]?\d+)?")
_WORD = r"\w+(?:[-.@+/']\w+)*"
_QUOTED = r"""(?<!\w)(?P<mark>['"])(?P<quoted>.*?)(?P=mark)(?=[\s.,:;)}\]]|$)"""
_IN_A_SENTENCE = re.compile(
    rf"{_QUOTED}|(?P<date>{_ISO_DATE}(?![\w-]))|(?P<harmless>{STAND_IN}[\w *]+\u203a|\b\d{{1,6}} of \d{{1,6}}\b"
    r"|\b(?i:byte|delivery|line|position|status) \d{1,7}\b|\b(?:[A-Z][A-Za-z]* ){1,3}Error\b|\b[A-Z]\w+Error(?=:)"
    rf"|\b(?i:decimal|numeric|number|varchar|char|varying)\(\d+(?:, ?\d+)?\))|{_WORD}",
    re.S,
)
_BEFORE_ANY_ROW = re.compile(r"(Binder|Catalog|Parser) Error")
_DATABASE_ERROR = re.compile(
    r"\b(?:[A-Z][A-Za-z]*(?: [A-Za-z]+){0,2} Error(?!\w)|[A-Z]\w+Error(?=[:(])|Unhandled error"
    r"|Exception on|exit status -?\d+\)(?=:))"
)


def is_date(column: str, value: str) -> bool:
    return bool(_DATE.fullmatch(value.strip())) and not PERSONAL.search(column)


def is_number(value: str) -> bool:
    return bool(_NUMBER.fullmatch(value.strip()))


def is_long_number(value: str) -> bool:
    return is_number(value) and abs(float(value)) >= LONG_NUMBER


def is_amount(column: str, value: str) -> bool:
    """Where nothing but its name is known of the column."""
    if not is_number(value) or IDENTIFIER.search(column) or PERSONAL.search(column):
        return False
    is_named_so = any(pattern.search(column) for pattern in (MONEY, RATE, COUNTED))
    return is_named_so and not is_long_number(value)


class ValueFilter:
    """Lets the harmless through. Equal values get the same stand-in, for as long as one filter is used."""

    def __init__(self, project: ProjectText, names: Iterable[str] = ()) -> None:
        """`names` are harmless too, such as those of columns."""
        self._project = project
        self._names = {part for name in names for part in (name, *re.findall(_WORD, name))}
        self._numbers: dict[str, int] = {}
        self._stand_ins: dict[str, str] = {}

    def value(self, column: str, value: str) -> str:
        is_harmless = is_date(column, value) or is_amount(column, value) or self._project.has(value)
        return value if is_harmless or value in self._names else self.stand_in(value)

    def stand_in(self, value: str) -> str:
        """It keeps whether the value is blank, the spaces around it, and its letter case."""
        core = value.strip()
        if core and core not in self._stand_ins:
            word = "VALUE" if core.isupper() else "value" if core == core.lower() else "Value"
            label = f"{word} {self._numbers.setdefault(core.casefold(), len(self._numbers) + 1)}"
            while f"{STAND_IN}{label}\u203a" in self._stand_ins.values():
                label += "*"
            self._stand_ins[core] = f"{STAND_IN}{label}\u203a"
        return value.replace(core, self._stand_ins[core]) if core else value

    def sentence(self, text: str, keeps_dates: bool = True) -> str:
        """Any word of it may come from a row, so only those stay that are known not to."""

        def shown(found: re.Match[str]) -> str:
            if found["mark"]:
                return self._quotation(found)
            starts = not (before := text[: found.start()].rstrip()) or before.endswith((".", ":", ")", "Error"))
            is_harmless = found["harmless"] or (found["date"] and keeps_dates) or self._is_known(found[0], starts)
            return found[0] if is_harmless else self.stand_in(found[0])

        return _IN_A_SENTENCE.sub(shown, text)

    def message(self, text: str) -> str:
        """Of dyetest's own, which may end in a database's error. That quotes the value that it choked on."""
        own, error = split_error(text)
        return own + (error if _BEFORE_ANY_ROW.search(error[:200]) else self.sentence(error, keeps_dates=False))

    def refusal(self, text: str) -> str:
        """Of a file. dyetest puts quotes around what it read there."""
        own, error = split_error(text)
        return re.sub(_QUOTED, self._quotation, own) + self.message(error)

    def _quotation(self, found: re.Match[str]) -> str:
        """It is one value or one name, whatever its words."""
        text = found["quoted"]
        is_a_name = all(self._is_a_name(part.lower() if part.isupper() else part) for part in re.split(r'"?\."?', text))
        is_known = (
            text.startswith(STAND_IN)
            or not text.strip("*")
            or is_a_name
            or text in self._names
            or self._project.has(text)
        )
        return found[0] if is_known else f"{found['mark']}{self.stand_in(text)}{found['mark']}"

    def _is_a_name(self, word: str) -> bool:
        is_own = word == word.lower() and not word.isdigit() and word in self._project.words
        return is_own or word in self._names or word.startswith("dyetest_")

    def _is_known(self, token: str, starts_a_sentence: bool) -> bool:
        """A capital letter is taken for a name, even if the word is as common as Long or Field."""
        if token in self._names or (not token.isdigit() and self._project.has(token)):
            return True
        words = re.findall(r"\w+", token.lower() if starts_a_sentence or token.isupper() else token)
        return "@" not in token and all(self._is_a_name(word) or word in _error_words() for word in words)


def split_error(text: str) -> tuple[str, str]:
    """What comes before a database's error, and the error from its heading on."""
    heading = _DATABASE_ERROR.search(text)
    return (text[: heading.start()], text[heading.start() :]) if heading else (text, "")


@cache
def _error_words() -> frozenset[str]:
    return frozenset(files("dyetest.common").joinpath("error_words.txt").read_text(encoding="utf-8").split())
