"""Slips in the calls of macros, and in a model's config."""

import re
from collections.abc import Iterator
from dataclasses import replace

from dyetest.harness.planning.mutants.slips import Editor, Slip
from dyetest.harness.planning.mutants.terms import Term

_TEXT = r"""(?:'([^'{]*)'|"([^"{]*)")"""
_ARGUMENT = rf"\s*(?:\w+\s*=\s*)?{_TEXT}\s*"
_WRAPS = re.compile(
    rf"\{{\{{-?\s*(?:\w+\.)?(?:date_trunc\({_ARGUMENT},|(?!ref\b|var\b)(\w+)\(){_ARGUMENT}\)\s*-?\}}\}}"
)
_ADDS_TIME = re.compile(r"(?:dateadd|timestamp_add)\([^,]*,\s*(?:\w+\s*=\s*)?(-\s*|(?=\d))")
_UNIQUE_KEY = re.compile(r"\bconfig\s*\(.*?\bunique_key\s*=\s*\[([^\]]*)\]", re.S)


def macros(editor: Editor) -> Iterator[Slip]:
    for term in (term for term in editor.clause.body if term.kind == "jinja"):
        text = editor.text([term])
        if wrapped := _WRAPS.fullmatch(text):
            value = wrapped[4] or wrapped[5] or ""
            if not wrapped[3] or editor.family_of(value.rpartition(".")[2].lower()):
                yield from editor.replacing("unwrap", [term], value)
        if adding := _ADDS_TIME.search(text):
            sign = Term("sign", adding[1], term.start + adding.start(1), term.start + adding.end(1))
            yield from editor.replacing("flip_sign", [sign], "" if adding[1] else "-", [term])


def unique_keys(editor: Editor) -> Iterator[Slip]:
    """Once for a file, as a config renders to nothing."""
    listed = _UNIQUE_KEY.search(editor.template.source)
    if not listed or not re.fullmatch(rf"(\s*{_TEXT}\s*,?)+\s*", listed[1]):
        return
    found = re.finditer(rf"{_TEXT}|,", listed[1])
    among = [Term("string", one[0], listed.start(1) + one.start(), listed.start(1) + one.end()) for one in found]
    keys = [term for term in among if term.word != ","]
    for key in keys if len(keys) > 1 else []:
        for slip in editor.dropping(
            "drop_key", [key], among, f"without {editor.quoted(key.word[1:-1])} in `unique_key`"
        ):
            yield replace(slip, unique_key=[other.word[1:-1] for other in keys if other is not key])
