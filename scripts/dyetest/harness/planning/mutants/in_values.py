"""Slips in how a value is worked out or compared."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import pairwise

from dyetest.common.column_names import IDENTIFIER, MONEY
from dyetest.common.sql import NUMBERS, family, plain
from dyetest.harness.planning.mutants.slips import Editor, Slip
from dyetest.harness.planning.mutants.terms import COMPARISONS, Term, Terms, parts_of

_FALLBACKS = ("coalesce", "ifnull", "nvl")
_WRAPPERS = {**dict.fromkeys([*_FALLBACKS, "nullif", "lower", "upper", "date"], 1.0), "trim": 0.6, "abs": 0.6}
_TRUNCATIONS = ("date_trunc", "timestamp_trunc", "datetime_trunc")
_AGGREGATES = {"max": ("min", "sum"), "min": ("max",), "sum": ("max",), "avg": ("sum",)}
_BOUNDARIES = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
_TIMES = ("date", "timestamp")
_TYPES = {"date": "date", "int": "integer", "integer": "integer", "bigint": "integer"}
_TYPES |= dict.fromkeys(["float", "double", "real", "float64", "numeric", "decimal"], "float")
_APART = (",", "and", "or", "as", "not", "distinct")
_OF_A_SUM = (*_APART, *COMPARISONS, "between", "is", "in", "like", "||", "asc", "desc")
_NAMES_ONLY = ("from", "join", "using", "group by")
_MOST_LOOKALIKES = 3


def calls(editor: Editor) -> Iterator[Slip]:
    for call in (term for term in editor.clause.body if term.kind == "call" and term.inside):
        arguments = parts_of(call.inside, [","])
        if call.word in _WRAPPERS and not _does_nothing(editor, call, arguments):
            yield from _unwrapped(editor, [call], arguments[0], _WRAPPERS[call.word])
        if call.word in _TRUNCATIONS and len(arguments) == 2:
            yield from _unwrapped(editor, [call], arguments[0 if _is_a_unit(arguments[1]) else 1])
        if call.word == "cast" and len(sides := parts_of(call.inside, ["as"])) == 2:
            yield from _uncast(editor, [call], *sides)
        if call.word in _FALLBACKS and len(arguments) > 1 and _reads_a_column(arguments[1]):
            one, other = arguments[:2]
            between = editor.template.source[one[-1].end : other[0].start]
            swapped = editor.text(other) + between + editor.text(one)
            yield from editor.replacing("reorder_coalesce", [*one, *other], swapped, [call])
        name = Term("word", call.word, call.start, call.start + len(call.word))
        for at, function in enumerate(_AGGREGATES.get(call.word, ())):
            weight = 0.5 if at or call.word == "sum" else 1
            yield from editor.replacing("other_aggregate", [name], function, [call], weight=weight)
        if call.word in ("sum", "count") and call.inside[0].word not in ("distinct", "*", "1", "case"):
            value = call.inside[:1]
            yield from editor.replacing("add_distinct", value, f"distinct {editor.text(value)}", [call])
        if re.fullmatch(r"(date|time|timestamp|datetime)_?add", call.word):
            for amount in (one for one in arguments if one[-1].kind in ("number", "jinja") and len(one) < 3):
                other_way = editor.text(amount[1:]) if amount[0].word == "-" else f"-{editor.text(amount)}"
                yield from editor.replacing("flip_sign", amount, other_way, [call])
    body = editor.clause.body
    for at in (at for at, term in enumerate(body[:-1]) if at and term.word == "::"):
        yield from _uncast(editor, body[at - 1 : at + 2], body[at - 1 : at], body[at + 1 : at + 2])


def _is_a_unit(terms: Terms) -> bool:
    """BigQuery has it last."""
    return len(terms) == 1 and terms[0].word in ("second", "minute", "hour", "day", "week", "month", "quarter", "year")


def _reads_a_column(terms: Terms) -> bool:
    return any(
        (term.kind == "word" and term.word not in ("null", "true", "false")) or _reads_a_column(term.inside[:1])
        for term in terms[:1]
    )


def _does_nothing(editor: Editor, call: Term, arguments: list[Terms]) -> bool:
    """A count is never NULL, and a condition takes NULL for false."""
    clause, first = editor.clause, arguments[0]
    if call.word == "date":
        return len(first) == 1 and editor.family_of(first[0].column) == "date"
    is_a_condition = clause.word in ("where", "on", "when") and [call] in parts_of(clause.body, ["and", "or"])
    is_moot = first[0].word == "count" or (is_a_condition and arguments[-1][0].word == "false")
    return (call.word in _FALLBACKS and is_moot) or first[0].kind == "string"


def _unwrapped(editor: Editor, terms: Terms, value: Terms, weight: float = 1) -> Iterator[Slip]:
    is_alone = [*terms] in parts_of(editor.clause.body, _APART)
    text = editor.text(value) if len(value) == 1 or is_alone else f"({editor.text(value)})"
    yield from editor.replacing("unwrap", terms, text, weight=weight)


def _uncast(editor: Editor, terms: Terms, value: Terms, to: Terms) -> Iterator[Slip]:
    """Only a cast that changes a value. Without one that reads text, the build would fail."""
    target, own = _TYPES.get(to[0].word), editor.family_of(value[0].column) if len(value) == 1 else None
    divides = any(term.word == "/" for term in editor.clause.body)
    wanted = {"date": own in ("timestamp", None), "integer": own in ("decimal", "float"), "float": divides}
    is_constant = value[0].kind in ("string", "number") or value[0].word == "null"
    if wanted.get(target or "") and own != "text" and not is_constant:
        yield from _unwrapped(editor, terms, value, 1 if own else 0.5)


def comparisons(editor: Editor) -> Iterator[Slip]:
    for part in parts_of(editor.clause.body, _APART[:4]):
        for term in part:
            if term.word in _BOUNDARIES:
                yield from editor.replacing("move_boundary", [term], _BOUNDARIES[term.word], part)
        for sign, value in pairwise(part):
            items = parts_of(value.inside, [","]) if sign.word == "in" and value.kind == "group" else []
            items = [] if items and items[0][0].word in ("select", "with") else items
            for item in items if len(items) > 1 else []:
                story = f"without {editor.quoted(item)} in {editor.quoted(part)}"
                yield from editor.dropping("drop_item", item, value.inside, story)
            compared = value if sign.word in ("=", "!=", "<>", "like") else items[0][0] if items else None
            if compared and compared.kind == "string" and re.fullmatch(r"'[^{\d]*[a-z]{2}[^{]*'", compared.word):
                text = editor.text([compared])
                yield from editor.replacing(
                    "change_case", [compared], text.title() if text.islower() else text.lower(), part
                )


def sums(editor: Editor) -> Iterator[Slip]:
    for part in parts_of(editor.clause.body, _OF_A_SUM):
        signs = [at for at, term in enumerate(part) if at and term.word in ("+", "-") and part[at - 1].kind != "sign"]
        for at, end in zip(signs, [*signs[1:], None], strict=False):
            sign, term = part[at], part[at:end]
            if len(term) > 1:
                story = f"without {editor.quoted(term)} in {editor.quoted(part)}"
                yield from editor.replacing("drop_term", term, "", part, story)
                is_interval = term[1].word == "interval"
                if is_interval or sign.word == "-":
                    other = "+" if sign.word == "-" else "-"
                    yield from editor.replacing("flip_sign", [sign], other, part, weight=1 if is_interval else 0.5)
        if signs and part[signs[0]].word == "+" and all(term.word != "interval" for term in part):
            first = part[: signs[0]]
            story = f"without {editor.quoted(first)} in {editor.quoted(part)}"
            yield from editor.dropping("drop_term", first, part, story)
        for sign, number in pairwise(part):
            if sign.word in ("*", "/") and re.fullmatch(r"1000?(\.0*)?", number.word):
                yield from editor.replacing("scale", [sign, number], "", part, weight=2)


def cents(editor: Editor) -> Iterator[Slip]:
    """Money that is turned from cents once too often."""
    body = editor.clause.body
    if editor.clause.word == "select" and len(body) == 3 and body[1].word == "as" and MONEY.search(body[2].column):
        is_money = editor.family_of(body[2].column) in NUMBERS and not IDENTIFIER.search(body[2].column)
        if is_money and "cents" not in body[2].column and body[0].word != "count" and body[0].kind in ("word", "call"):
            yield from editor.replacing("scale", body[:1], f"{editor.text(body[:1])} / 100.0", body, weight=0.6)


def similar_columns(editor: Editor) -> Iterator[Slip]:
    clause = editor.clause
    if clause.word in _NAMES_ONLY or not {*clause.within} - {""} or (clause.word == "select" and len(clause.body) == 1):
        return
    for part in parts_of(clause.body, _APART[:3]):
        value = parts_of(part, ["as"])[0]
        is_key = "on" in clause.within and any(term.word == "=" for term in part)
        taken = {term.word for term in clause.body}
        for term in (term for term in value if term.column and not is_key):
            about = [clause.holder] if clause.holder and clause.holder.kind == "call" and not clause.word else part
            about = [*clause.head, *part] if len(about) == 1 and about[0] is term else about
            # A column that is only renamed is seldom mistaken.
            weight = 0.3 if clause.word == "select" and len(value) == 1 else 1
            for other in [one for one in _lookalikes(editor, term) if one.lower() not in taken][:_MOST_LOOKALIKES]:
                yield from editor.replacing("similar_column", [term], other, about, weight=weight)


def _lookalikes(editor: Editor, term: Term) -> list[str]:
    """The most alike first. For a time, the same column of another table comes before all."""
    column, own = term.column, editor.family_of(term.column)
    table, dot, _ = editor.text([term]).rpartition(".")

    def is_alike(name: str) -> bool:
        shared = {*name.lower().split("_")} & {*column.split("_")} - {"id", "key", "is", "has", "of", ""}
        is_money = own in NUMBERS and bool(MONEY.search(name) and MONEY.search(column))
        is_same_sort = bool(IDENTIFIER.search(name)) == bool(IDENTIFIER.search(column))
        return name.lower() != column and (own in _TIMES or (is_same_sort and (bool(shared) or is_money)))

    beside = (columns for columns in editor.relations if column in map(str.lower, columns))
    names = {name for columns in beside for name, one in columns.items() if family(one) == own and is_alike(name)}
    ranked = sorted(names, key=lambda name: (-SequenceMatcher(None, name.lower(), column).ratio(), name))
    others = re.findall(rf"\b\w+\.{re.escape(column)}\b", editor.template.source, re.I) if own in _TIMES and dot else []
    return [*dict.fromkeys(others), *(table + dot + _typed(name) for name in ranked)]


def _typed(name: str) -> str:
    return name.lower() if re.fullmatch(r"\w+", name, re.A) else plain(name)


OF_VALUES = (calls, comparisons, sums, cents, similar_columns)
