"""Whether what a project serves can be published, and if not, what to do about it."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field

from rich.console import Console
from rich.text import Text

from dyetest.common.text import printable

MAX_LINES, WIDTH = 10, 80
_MORE = "dyetest status --details"


@dataclass(frozen=True)
class Step:
    when: str
    command: str


@dataclass(frozen=True)
class Finding:
    kind: str
    text: str
    steps: list[Step] = field(default_factory=list)
    concerns: list[tuple[str, str]] | None = None
    """For a doubt: each region and month whose figures it is about. None stands for all."""


@dataclass(frozen=True)
class Answer:
    can_publish: bool
    headline: str
    doubts: list[Finding] = field(default_factory=list)
    """Each of these stands in the way of publishing."""
    notes: list[Finding] = field(default_factory=list)
    period: str | None = None


BUILD = Step("Then", "dbt build")


def answer_lines(answer: Answer, flags: Sequence[str] = (), *, whole: bool = False) -> list[str]:
    """Ten lines at most, unless `whole`. `flags` go on each command, which is never wrapped or cut."""
    lines = _wrapped(answer.headline)
    if whole:
        return lines + [line for one in (*answer.doubts, *answer.notes) for line in _told([one], [one], flags)]
    # Naming a doubt comes before the steps of any but the first.
    doubts = answer.doubts
    choices = [(len(doubts), count) for count in range(len(doubts), 0, -1)]
    choices += [(count, 1) for count in range(len(doubts) - 1, 0, -1)]
    for named, explained in choices:
        told = _told(doubts[:named], doubts[:explained], flags, most=3 if named == 1 else 2)
        if explained < len(doubts):
            rest = f"And {len(doubts) - named} more." if named < len(doubts) else "The steps are for the first."
            told.append(f"{rest} For all of them: {_MORE}")
        if len(lines + told) <= MAX_LINES or named == 1:
            lines += told
            break
    for number, note in enumerate(answer.notes, 1):
        told = _told([note], [note], flags, most=3)
        if len(lines + told) > MAX_LINES - (number < len(answer.notes)):
            return [*lines, f"There is more: {_MORE}"][:MAX_LINES]
        lines += told
    return lines


def _told(named: list[Finding], explained: list[Finding], flags: Sequence[str], most: int | None = None) -> list[str]:
    lines = []
    for doubt in named:
        lines += _wrapped(doubt.text, most)
        # One build follows all the other steps.
        steps = [step for step in doubt.steps if step != BUILD or doubt is explained[-1]] if doubt in explained else []
        width = max((len(step.when) for step in steps), default=0) + 1
        for step in steps:
            label, command = f"  {step.when + ':':<{width}}", printable(f"{step.command} {shlex.join(flags)}".rstrip())
            lines += [f"{label} {command}"] if len(label + step.command) < WIDTH else [label.rstrip(), f"    {command}"]
    return lines


def _wrapped(text: str, most: int | None = None) -> list[str]:
    lines = Text(printable(text)).wrap(Console(), WIDTH)
    if most and len(lines) > most:
        lines[most - 1].truncate(WIDTH - 4)
        lines[most - 1].append(" ...")
    return [line.plain.rstrip() for line in lines[:most]]
