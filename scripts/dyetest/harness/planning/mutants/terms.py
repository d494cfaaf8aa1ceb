"""A model's SQL as nested terms and clauses. A parser would lose their places, and stumble over what Jinja leaves."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import sqlglot

from dyetest.harness.planning.mutants.template import Reading

COMPARISONS = ("=", "==", "!=", "<>", "<", "<=", ">", ">=")
_SIDES = ("left", "right", "full", "inner", "cross", "natural", "asof", "semi", "anti", "outer")
_CLAUSES = {"select", "from", "join", "on", "using", "where", "group by", "having", "qualify", "window", "order by"}
_CLAUSES |= {"limit", "union", "except", "intersect", "partition by", "when", "then", "else", ";"}
_NO_FUNCTIONS = _CLAUSES | {"and", "or", "not", "in", "as", "is", "like", "between", "exists", "over", "filter"}
_NO_FUNCTIONS |= {"distinct", "all", "any", "lateral", "values", "interval", "case", "materialized"}
Kind = Literal["word", "jinja", "string", "number", "sign", "group", "call", "case"]


@dataclass(frozen=True)
class Term:
    kind: Kind
    word: str
    """In lower case. Of a call, the function."""
    start: int
    end: int
    inside: Sequence["Term"] = ()

    @property
    def column(self) -> str:
        return self.word.rpartition(".")[2].strip('"`') if self.kind == "word" else ""


Terms = Sequence[Term]


@dataclass(frozen=True)
class Clause:
    word: str
    """Its keyword. Empty for the start of what is in brackets."""
    head: Terms
    body: Terms
    holder: Term | None
    """The brackets, call or CASE that it is in."""
    after: str
    """The word before those, such as `over`."""
    siblings: Sequence[str]
    """The keywords of the clauses from this one on."""
    within: Sequence[str]
    """Those of the clauses that it is in, and its own."""
    place: str
    """The column that it works out, or the alias of the table that it joins."""
    joined: Terms
    """The last table that was joined before it."""


def terms_of(reading: Reading, source: str, dialect: str) -> Terms:
    """Raises SqlglotError."""
    stack: list[tuple[Term | None, list[Term]]] = [(None, [])]
    for token in sqlglot.tokenize(reading.sql, read=dialect):
        start, end, sort = token.start, token.end + 1, token.token_type.name
        text = reading.sql[start:end] if sort == "SEMICOLON" else source[start:end]
        kind: Kind = "word" if sort == "IDENTIFIER" or text[0].isalpha() or reading.sql[start] == "_" else "sign"
        kind = "string" if "STRING" in sort else "number" if sort == "NUMBER" else kind
        kind = "jinja" if (start, end) in reading.expressions else kind
        term, (opener, terms) = Term(kind, " ".join(text.lower().split()), start, end), stack[-1]
        if len(terms) > 1 and terms[-1].word == "." and terms[-2].kind in ("word", "jinja"):
            terms[-2:] = [Term("word", f"{terms[-2].word}.{term.word}", terms[-2].start, end)]
        elif term.word in ("(", "[", "{", "case"):
            stack.append((term, []))
        elif opener and term.word == {"(": ")", "[": "]", "{": "}", "case": "end"}[opener.word]:
            stack.pop()
            closed = Term("case" if opener.word == "case" else "group", opener.word, opener.start, end, tuple(terms))
            outer = stack[-1][1]
            if opener.word == "(" and outer and outer[-1].kind == "word" and outer[-1].word not in _NO_FUNCTIONS:
                name = outer.pop()
                closed = replace(closed, kind="call", word=name.word, start=name.start)
            outer.append(closed)
        else:
            terms.append(term)
    return [term for _, terms in stack for term in terms]


def clauses_of(
    terms: Terms, holder: Term | None = None, after: str = "", within: Sequence[str] = (), place: str = ""
) -> Iterator[Clause]:
    """At any depth."""
    found, joined = list(_cut(terms)), list[Term]()
    for at, (head, body) in enumerate(found):
        word = head[-1].word if head else ""
        joined = [*body] if word == "join" else joined
        words = [later[-1].word for later, _ in found[at:] if later]
        # A table's brackets start anew, as a CTE's do.
        own = [word] if word == "select" else [*within, word]
        for part in parts_of(body, [","]) if word == "select" else [body]:
            is_named = word == "select" and len(part) > 2 and part[-2].word == "as"
            here = part[-1].word if is_named else joined[-1].word if word == "on" and joined else place
            yield Clause(word, head, part, holder, after, words, own, here, joined)
            for position, term in enumerate(part):
                if term.inside:
                    before = part[position - 1].word if position else ""
                    yield from clauses_of(term.inside, term, before, own, here)


def parts_of(terms: Terms, separators: Collection[str]) -> list[Terms]:
    """The AND of a BETWEEN separates nothing."""
    parts: list[list[Term]] = [[]]
    is_in_between = False
    for term in terms:
        if term.word in separators and not (is_in_between and term.word == "and"):
            parts.append([])
        else:
            parts[-1].append(term)
        is_in_between = term.word == "between" or (is_in_between and term.word != "and")
    return [part for part in parts if part]


def _cut(terms: Terms) -> Iterator[tuple[Terms, Terms]]:
    head: list[Term] = []
    body: list[Term] = []
    words = ["", *(term.word for term in terms), ""]
    for at, term in enumerate(terms):
        is_frame = term.word in ("rows", "range") and words[at + 2] in ("between", "unbounded")
        is_keyword = term.word in _CLAUSES and not (words[at] == "distinct" and term.word in ("from", "on"))
        if is_frame or is_keyword or (term.word == "," and head and head[-1].word == "on"):
            sides: list[Term] = []
            while term.word == "join" and body and body[-1].word in _SIDES:
                sides.insert(0, body.pop())
            yield head, body
            head, body = [*sides, term], []
        else:
            body.append(term)
    yield head, body
