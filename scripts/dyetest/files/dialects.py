"""Other ways to write CSV, turned into the usual one. Every line keeps its number."""

import re

_ANY_DELIMITER = ",;\t|"
_DOUBLED = r'"(?:[^"]++|"")*+"'
_ESCAPED = r'"(?:[^"\\]++|\\[\s\S])*+"'


def _quoted(value: str, delimiters: str) -> str:
    """A pattern for a whole quoted value, as group 1, with any spaces around its quotes."""
    return rf"(?<![^{delimiters}\n]) *+({value}) *+(?![^{delimiters}\n])"


def without_backslashes(text: str) -> str | None:
    r"""With "" for \". None unless that accounts for more of the quotes: "C:\temp\" is a usual value."""
    doubled, escaped = (_quoted(value, _ANY_DELIMITER) for value in (_DOUBLED, _ESCAPED))
    if '\\"' not in text or re.sub(escaped, "", text).count('"') >= re.sub(doubled, "", text).count('"'):
        return None
    return re.sub(escaped, lambda value: re.sub(r'\\(["\\])', _unescaped, value[0]), text)


def _unescaped(escape: re.Match[str]) -> str:
    return '""' if escape[1] == '"' else "\\"


def without_padding(text: str, delimiter: str) -> str:
    """Without the spaces that belong to no value: those outside quotes, and one that follows every delimiter."""
    quoted, mark = _quoted(_DOUBLED, delimiter), re.escape(delimiter)
    if not re.search(rf'{mark} | "|" ', text):
        return text
    # A title may have a comma of its own, but it has a space after that too.
    is_spaced = not re.search(rf"{mark}[^ \n]", re.sub(quoted, " ", text))
    return re.sub(quoted + rf"|(?<={mark}) " * is_spaced, r"\1", text)
