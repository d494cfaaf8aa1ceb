"""A model's file as SQL: which of its Jinja branches are used, and what its expressions stand for."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

import jinja2

_BRANCHES, _CAPTURES = ("if", "for"), ("set", "call", "macro", "filter")
_PLAIN = re.compile(r"\{\{-?\s*(this\s*-?\}\}|(ref|source|config|var|env_var)\s*\()")
_GOES_ON = re.compile(
    r"[,;]|(and|or|where|from|having|qualify|union|limit|on|with|(group|order|partition)\s+by|(\w+\s+){0,2}join)\b",
    re.I,
)
_COMMENT = re.compile(r"--[^\n]*|/\*.*?\*/", re.S)


@dataclass(frozen=True)
class _Tag:
    start: int
    end: int
    is_expression: bool
    branches: tuple[int, ...]
    """Those that the text after it is in, each by the position of the tag that opened it."""
    is_captured: bool
    """Whether that text goes to a variable or a macro, and not straight into the SQL."""


@dataclass(frozen=True)
class Reading:
    sql: str
    """Each character is where it is in the file. An expression is a run of underscores, and other Jinja is blank."""
    expressions: frozenset[tuple[int, int]]
    from_macros: int
    """How many characters of the compiled SQL are not the file's own, without spaces."""


class Template:
    def __init__(self, source: str) -> None:
        self.source = source
        self._tags = list(_tags(source))
        self._ends = [tag.end for tag in self._tags]

    @property
    def is_plain(self) -> bool:
        """Whether it can be read without rendering it."""
        return all(not tag.branches and (not tag.is_expression or self._is_a_name(tag)) for tag in self._tags)

    def is_whole(self, start: int, end: int) -> bool:
        """Whether the text between could be taken out without tearing a block of Jinja."""
        one, other = (self._tags[at - 1].branches if (at := bisect_right(self._ends, x)) else () for x in (start, end))
        return one == other

    def marked(self) -> str:
        """With comments that show, once it is rendered, what became of each branch and expression."""
        text = self.source
        for tag in (tag for tag in reversed(self._tags) if not tag.is_captured):
            own = text[tag.start : tag.end]
            if tag.is_expression:
                own = f"/*dyetest {tag.start}(*/{own}/*dyetest {tag.start})*/"
            elif tag.branches[-1:] == (tag.start,):
                own += f"/*dyetest {tag.start}*/"
            text = text[: tag.start] + own + text[tag.end :]
        return text

    def reading(self, rendered: str | None) -> Reading:
        """`rendered` is what `marked` gave. Without it, every branch counts as used."""
        used = {int(start) for start in re.findall(r"/\*dyetest (\d+)\*/", rendered or "")}
        found = re.findall(r"/\*dyetest (\d+)\(\*/(.*?)/\*dyetest \1\)\*/", rendered or "", re.S)
        values = {int(start): _COMMENT.sub("", text).strip() for start, text in reversed(found)}
        first = self._tags[0].start if self._tags else len(self.source)
        parts, expressions, from_macros = [self.source[:first].replace("\ufeff", " ")], set(), 0
        for tag, end in zip(self._tags, [*(tag.start for tag in self._tags[1:]), len(self.source)], strict=False):
            is_used = not tag.is_captured and (rendered is None or used.issuperset(tag.branches))
            value, width = values.get(tag.start, "_") if tag.is_expression and is_used else "", tag.end - tag.start
            if _GOES_ON.match(value):
                parts.append(";".ljust(width))  # It is no operand, so what stands before it ends here.
            else:
                parts.append(("_" if value else " ") * width)
                expressions.add((tag.start, tag.end))
            if len(value.split()) > 1 and not self._is_a_name(tag):
                from_macros += len("".join(value.split()))
            parts.append(self.source[tag.end : end] if is_used else " " * (end - tag.end))
        return Reading("".join(parts), frozenset(expressions), from_macros)

    def _is_a_name(self, tag: _Tag) -> bool:
        return bool(_PLAIN.match(self.source, tag.start))


def _tags(source: str) -> Iterator[_Tag]:
    blocks: list[int | None] = []
    """None for one that captures its text."""
    for start, end, kind, words in _lexed(source):
        word = words[0] if kind == "block" and words else ""
        if word in ("elif", "else") or (word.startswith("end") and word[3:] in (*_BRANCHES, *_CAPTURES)):
            blocks.pop()
        if word in (*_BRANCHES, "elif", "else"):
            blocks.append(start)
        elif word in _CAPTURES and not (word == "set" and "=" in words):
            blocks.append(None)
        branches = tuple(-1 if block is None else block for block in blocks)
        yield _Tag(start, end, kind == "variable", branches, None in blocks)


def _lexed(source: str) -> Iterator[tuple[int, int, str, list[str]]]:
    """Jinja's lexer gives no positions, and leaves out the space that a tag strips."""
    text, at, start, words = source.replace("\r", " "), 0, 0, list[str]()
    for _, token, value in jinja2.Environment(keep_trailing_newline=True).lex(text):
        kind, _, edge = token.partition("_")
        value = value.strip()
        at = text.index(value, at) + len(value)
        if edge == "begin":
            start, words = at - len(value), []
        if kind == "raw":
            yield at - len(value), at, kind, []
        elif edge == "end":
            yield start, at, kind, words
        elif token in ("name", "operator"):
            words.append(value)
