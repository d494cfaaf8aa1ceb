"""Making a user's text harmless in each format, and the phrases that several reports share."""

import re

from dyetest.results import FaultResult, Score

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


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


def score_text(score: Score) -> str:
    if score.share is None:
        return "no score"
    # Rounded down, so that a suite with a miss never shows 1.00.
    return f"{score.detected * 100 // score.scored / 100:.2f} ({score.detected} of {score.scored})"


def damage_text(fault: FaultResult) -> str:
    if fault.furthest is None:
        return "changed the served input itself" if fault.served == "changed" else "changed no model"
    if fault.served == "changed":
        return f"reached {fault.furthest}, which is served"
    return f"got as far as {fault.furthest} ({counted(fault.furthest_lag or 0, 'stage')})"
