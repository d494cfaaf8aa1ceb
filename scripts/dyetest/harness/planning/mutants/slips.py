"""One edit of a model's file, and the few ways to make one."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256

from dyetest.common.sql import Columns, family
from dyetest.harness.model.operators import OPERATORS
from dyetest.harness.planning.mutants.rules import rule_of
from dyetest.harness.planning.mutants.template import Template
from dyetest.harness.planning.mutants.terms import Clause, Terms

_LONGEST_QUOTE, _LONGEST_NAME = 70, 32
_AROUND = 15
"""How much is quoted of what comes before the edit, in a long expression."""


@dataclass(frozen=True)
class Slip:
    operator: str
    name: str
    """Made of what it edits, and not of where that stands. Of several with one name, the first that runs is used."""
    start: int
    end: int
    text: str
    at: int
    """Where a reader would look for it."""
    story: str
    rule: str
    likelihood: float
    join_keys: Sequence[str] | None = None
    """Where it loosens how rows are matched, the columns that still have to be equal."""
    unique_key: Sequence[str] | None = None

    def made_in(self, source: str) -> str:
        before, after = source[: self.start], source[self.end :]
        if self.text:
            return before + self.text + after
        if not before.rpartition("\n")[2].strip():
            # The line goes with all that was on it, or keeps its indent.
            rest = re.match(r"[ \t]*\r?\n", after)
            return before.rstrip(" \t") + after[rest.end() :] if rest else before + after.lstrip(" \t")
        return (before.rstrip(" \t") if re.match(r"[\s),]|$", after) else before) + after


@dataclass(frozen=True)
class Editor:
    """For one clause."""

    template: Template
    clause: Clause
    relations: Sequence[Columns]
    """What the model reads, and the model itself."""

    def text(self, terms: Terms) -> str:
        return self.template.source[terms[0].start : terms[-1].end]

    def quoted(self, what: Terms | str) -> str:
        text = " ".join(re.sub(r"\s--.*", "", what if isinstance(what, str) else self.text(what)).split())
        text = text.replace("( ", "(").replace(" )", ")").replace("`", '"')
        return f"`{text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 1] + '…'}`"

    def family_of(self, column: str) -> str | None:
        found = (own for columns in self.relations for name, own in columns.items() if name.lower() == column)
        return next(map(family, found), None)

    def replacing(
        self, operator: str, terms: Terms, text: str, about: Terms = (), story: str = "", weight: float = 1
    ) -> Iterator[Slip]:
        """`about` is the expression that the terms are part of."""
        start, end, about = terms[0].start, terms[-1].end, about or terms
        if self.template.is_whole(start, end):
            source = self.template.source
            before, after = source[about[0].start : start], source[end : about[-1].end]
            new = before + text + after
            if len(" ".join(new.split())) > _LONGEST_QUOTE:
                before = re.sub(rf"^.+(?=\s.{{{_AROUND},}}$)", "…", " ".join(f"{before}.".split()), count=1)[:-1]
            new_one, old = (self.quoted(before + own + after) for own in (text, source[start:end]))
            story = story or f"with {new_one} instead of {old}"
            # Which column stands in depends on the columns that there are today.
            variant = self.text(terms) if operator == "similar_column" else new
            name = self._name(operator, self.text(about), variant)
            rule = rule_of(operator, self.clause, terms, about, self.text)
            yield Slip(operator, name, start, end, text, start, story, rule, round(OPERATORS[operator] * weight, 3))

    def dropping(self, operator: str, part: Terms, among: Terms, story: str, weight: float = 1) -> Iterator[Slip]:
        """With the comma or word before it, or else after it."""
        first, last = among.index(part[0]), among.index(part[-1])
        spans = [(among[first - 1].start, part[-1].end)] if first else []
        spans += [(part[0].start, among[last + 2].start)] if last + 2 < len(among) else []
        for start, end in [span for span in spans if self.template.is_whole(*span)][:1]:
            for slip in self.replacing(operator, part, "", story=story, weight=weight):
                yield replace(slip, start=start, end=end)

    def _name(self, operator: str, subject: str, variant: str) -> str:
        words = "_".join(re.findall(r"[a-z0-9]+", re.sub(r"\b\w+\.(?=[a-z_\"])", "", subject.lower())))
        parts = ("".join(re.sub(r"\s--.*", "", text).lower().split()) for text in (subject, variant, self.clause.place))
        digest = sha256(" ".join(parts).encode()).hexdigest()[:4]
        return f"{operator}.{words[:_LONGEST_NAME].rstrip('_')}_{digest}"
