"""A three-way merge of text, line by line."""

import re
from difflib import SequenceMatcher
from itertools import pairwise

_COMMENT = re.compile(r"\s*(--(?!.*\{[{%]).*|\{#((?!#\}).)*#\})?\s*")
"""A line that has no effect. dbt renders the Jinja in an SQL comment, as in `-- depends_on: {{ ref(…) }}`."""


def merge_lines(original: str, edited: str, new: str) -> str | None:
    """Both sets of changes, or None if two of them touch."""
    lines = original.splitlines()
    changes = sorted({*_changes(lines, edited.splitlines()), *_changes(lines, new.splitlines())})
    if any(start <= end for (_, end, _), (start, _, _) in pairwise(changes)):
        return None
    for start, end, replacement in reversed(changes):
        lines[start:end] = replacement
    return "".join(line + "\n" for line in lines)


def differs_in_comments_alone(original: str, edited: str) -> bool:
    def code(text: str) -> list[str]:
        return [line.strip() for line in text.splitlines() if not _COMMENT.fullmatch(line)]

    return code(original) == code(edited)


def _changes(before: list[str], after: list[str]) -> list[tuple[int, int, tuple[str, ...]]]:
    steps = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    return [(start, end, tuple(after[first:last])) for kind, start, end, first, last in steps if kind != "equal"]
