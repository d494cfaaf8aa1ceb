"""Comments and blank lines, each tied to the entry that it stands above or beside, so that it can move with it."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import yaml
from ruamel.yaml import YAML

from dyetest.meter.upgrade.yaml_entries import Place, lines_of

_END: Place = ()


class Comment(NamedTuple):
    above: tuple[str, ...] = ()
    beside: str = ""


Comments = dict[Place, Comment]


def split_comments(text: str) -> tuple[str, Comments]:
    """The text without them, and the comments."""
    # Whatever the scanner passes over is space or a comment.
    is_content = bytearray(len(text))
    tokens: Iterable[Any] = yaml.scan(text)
    for token in tokens:
        start = token.start_mark.index
        length = len(text[start : token.end_mark.index].rstrip())
        is_content[start : start + length] = b"\1" * length
    kept: list[str] = []
    by_line: dict[int, Comment] = {}
    above: list[str] = []
    offset = 0
    for line in text.removesuffix("\n").split("\n"):
        end = is_content.rfind(1, offset, offset + len(line) + 1) + 1
        if end:
            by_line[len(kept)] = Comment(tuple(above), line[end - offset :].rstrip())
            kept.append(line[: end - offset])
            above = []
        else:
            above.append(line.rstrip())
        offset += len(line) + 1
    bare = "".join(line + "\n" for line in kept)
    comments, place = {_END: Comment(tuple(above))}, _END
    outermost = {line: place for place, line in reversed(list(lines_of(YAML().load(bare))))}
    for number, comment in by_line.items():
        if number in outermost:
            comments[place := outermost[number]] = comment
        elif inner := tuple(line for line in (*comment.above, comment.beside) if line):
            # Inside a value of several lines, which may be written in one.
            known = comments.get(place, Comment())
            comments[place] = known._replace(above=known.above + inner)
    return bare, comments


def merge_comments(original: Comments, edited: Comments, new: Comments) -> Comments:
    merged = {}
    for place in [*new, *edited]:
        was, yours, ours = (comments.get(place, Comment()) for comments in (original, edited, new))
        added = tuple(line for line in yours.above if line and line not in (*was.above, *ours.above))
        above = yours.above if ours.above == was.above and place in edited else ours.above + added
        merged[place] = Comment(above, yours.beside if yours.beside not in ("", was.beside) else ours.beside)
    return merged


def with_comments(bare: str, comments: Comments) -> str:
    lines = bare.removesuffix("\n").split("\n")
    above: dict[int, list[str]] = {}
    for place, number in lines_of(YAML().load(bare)):
        comment = comments.get(place, Comment())
        known = above.setdefault(number, [])
        known += [line for line in comment.above if line not in known]
        if comment.beside and not lines[number].endswith(comment.beside):
            lines[number] += comment.beside
    for number, known in above.items():
        # A comment that is indented further could become part of the block of text before it.
        indent = lines[number][: len(lines[number]) - len(lines[number].lstrip())]
        lines[number] = "\n".join([*(line and indent + line.lstrip() for line in known), lines[number]])
    return "".join(line + "\n" for line in [*lines, *comments[_END].above])
