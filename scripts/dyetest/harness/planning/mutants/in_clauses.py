"""Slips in how rows are chosen, matched and ordered."""

from collections.abc import Iterator
from dataclasses import replace

from dyetest.harness.planning.mutants.slips import Editor, Slip
from dyetest.harness.planning.mutants.terms import COMPARISONS, Term, Terms, parts_of

_CONDITIONS = ("on", "where", "having", "qualify", "when")
_OPPOSITES = {"=": "!=", "==": "!=", "!=": "=", "<>": "=", "in": "not in", "like": "not like", "ilike": "not ilike"}
_OPPOSITES |= {"is": "is not"}
_NO_COLUMNS = ("true", "false", "null", "not", "and", "as", "distinct", "from", "interval")
_ALWAYS_TRUE = (["true"], ["1", "=", "1"])


def conditions(editor: Editor) -> Iterator[Slip]:
    clause = editor.clause
    # After `case status`, a WHEN has a value.
    has_values = clause.word == "when" and clause.holder is not None and clause.holder.inside[0].word != "when"
    if clause.word not in _CONDITIONS or not clause.body or has_values:
        return
    is_one = len(parts_of(clause.body, ["and", "or"])) == 1
    if is_one and clause.word not in ("on", "when") and not _is_trivial(clause.body):
        whole = [*clause.head, *clause.body]
        story = f"without {editor.quoted(whole)}"
        slips = editor.replacing("drop_condition", clause.body, "true", story=story)
        can_go = clause.after != "filter" and editor.template.is_whole(whole[0].start, whole[-1].end)
        for slip in slips:
            yield from _loosening(
                editor, replace(slip, start=whole[0].start, text="") if can_go else slip, clause.body, []
            )
    yield from _among(editor, clause.body)


def _among(editor: Editor, terms: Terms) -> Iterator[Slip]:
    word = "or" if len(parts_of(terms, ["or"])) > 1 else "and"
    parts = parts_of(terms, [word])
    for part in (part for part in parts if not _is_trivial(part)):
        if len(parts) > 1:
            story = f"without {editor.quoted(f'{word} {editor.text(part)}' if part != parts[0] else part)}"
            neutral = "true" if word == "and" else "false"
            slips = [*editor.dropping("drop_condition", part, terms, story)]
            for slip in slips or editor.replacing("drop_condition", part, neutral, story=story):
                yield from (
                    _loosening(editor, slip, part, parts) if word == "and" and editor.clause.word != "when" else [slip]
                )
        if word == "or":
            yield from _among(editor, part)
        elif part[-1].kind == "group" and len(part) == 1 + (part[0].word == "not") and _holds_conditions(part[-1]):
            yield from _among(editor, part[-1].inside)
        elif not _matched(editor, part):
            yield from _negated(editor, part)


def _holds_conditions(group: Term) -> bool:
    return bool(group.inside) and group.inside[0].word not in ("select", "with")


def _is_trivial(terms: Terms) -> bool:
    return [term.word for term in terms] in _ALWAYS_TRUE


def _matched(editor: Editor, terms: Terms) -> list[str]:
    """The columns that it compares, if they may be those of two tables."""

    def columns(side: Terms) -> list[Term]:
        own = [term for term in side if term.kind in ("word", "jinja") and term.word not in _NO_COLUMNS]
        return [*own, *(found for term in side for found in columns(term.inside))]

    sides = [found for side in parts_of(terms, [*COMPARISONS, "between", "is", "like"]) if (found := columns(side))]
    tables = {
        term.word.rpartition(".")[0] for side in sides for term in side if term.kind == "word" and "." in term.word
    }
    is_match = len(tables) > 1 or ("on" in editor.clause.within and not all("." in side[0].word for side in sides))
    return [term.column for side in sides for term in side] if is_match and len(sides) > 1 else []


def _loosening(editor: Editor, slip: Slip, dropped: Terms, parts: list[Terms]) -> Iterator[Slip]:
    """With the keys that still match the rows of two tables. Without any, it would be a cross join."""
    keys = [name for part in parts if part != dropped and _is_an_equality(part) for name in _matched(editor, part)]
    if not _matched(editor, dropped):
        yield slip
    elif keys or not _is_an_equality(dropped):
        yield replace(slip, join_keys=keys)


def _is_an_equality(terms: Terms) -> bool:
    return any(term.word in ("=", "is") for term in terms)


def _negated(editor: Editor, part: Terms) -> Iterator[Slip]:
    if negation := next((term for term in part if term.word == "not"), None):
        following = part[part.index(negation) + 1 :][:1]
        if following:
            yield from editor.replacing("negate", [negation, *following], editor.text(following), part)
    elif sign := next((term for term in part if term.word in _OPPOSITES), None):
        yield from editor.replacing("negate", [sign], _OPPOSITES[sign.word], part)
    elif len(part) == 1:
        yield from editor.replacing("negate", part, f"not {editor.text(part)}")


def joins(editor: Editor) -> Iterator[Slip]:
    head, body = editor.clause.head, editor.clause.body
    if editor.clause.word == "join" and body and head[0].word in ("left", "full"):
        story = f"with an inner join instead of {editor.quoted([*head, *body])}"
        yield from editor.replacing("inner_join", head, "inner join", [*head, *body], story)


def windows(editor: Editor) -> Iterator[Slip]:
    clause = editor.clause
    keys = parts_of(clause.body, [","])
    is_windowed = clause.after == "over" or "window" in clause.within or "partition by" in clause.siblings
    is_in_an_aggregate = clause.holder is not None and clause.holder.kind == "call"
    if clause.word == "partition by" and len(keys) == 1:
        whole = [*clause.head, *clause.body]
        yield from editor.replacing("drop_key", whole, "", story=f"without {editor.quoted(whole)}", weight=0.6)
    elif clause.word == "partition by":
        for key in keys:
            yield from editor.dropping("drop_key", key, clause.body, f"without {editor.quoted(key)} in `partition by`")
    elif clause.word == "order by" and keys and (is_windowed or is_in_an_aggregate or "limit" in clause.siblings):
        for key in keys if len(keys) > 1 else []:
            story = f"without {editor.quoted(key)} in `order by`"
            yield from editor.dropping("drop_key", key, clause.body, story, 0.8 if key == keys[-1] else 0.5)
        first, about = keys[0], [*clause.head, *keys[0]]
        value = next((first[:at] for at, term in enumerate(first) if term.word in ("asc", "desc", "nulls")), first)
        way = [term for term in first if term.word in ("asc", "desc")]
        if way:
            yield from editor.replacing("reverse_order", way, "asc" if way[0].word == "desc" else "desc", about)
        elif value:
            yield from editor.replacing("reverse_order", value, f"{editor.text(value)} desc", about)


def distincts(editor: Editor) -> Iterator[Slip]:
    clause = editor.clause
    first = clause.body[0].word if clause.body else ""
    # Repeated rows can't show in these.
    if clause.after in ("in", "exists") or (clause.holder and clause.holder.word in ("min", "max")):
        return
    if clause.word == "union":
        if first == "all":
            story = "with `union` instead of `union all`"
            yield from editor.replacing("add_distinct", [*clause.head, clause.body[0]], "union", story=story)
        elif first in ("", "distinct", "("):
            words = [*clause.head, *clause.body[: first == "distinct"]]
            yield from editor.replacing("drop_distinct", words, "union all")
    elif first == "distinct" and len(clause.body) > 1 and "group by" not in clause.siblings:
        if clause.body[1].word != "on":
            about = [clause.holder] if clause.holder and not clause.word else [*clause.head, *clause.body]
            story = f"without the `distinct` of {editor.quoted(about)}"
            yield from editor.replacing("drop_distinct", clause.body[:2], editor.text(clause.body[1:2]), about, story)
        else:
            among = clause.body[2].inside if len(clause.body) > 2 else []
            for key in parts_of(among, [","]):
                yield from editor.dropping("drop_key", key, among, f"without {editor.quoted(key)} in `distinct on`")


def branches(editor: Editor) -> Iterator[Slip]:
    for case in (term for term in editor.clause.body if term.kind == "case"):
        starts = [at for at, term in enumerate(case.inside) if term.word in ("when", "else")]
        found = [case.inside[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)]
        otherwise = found.pop()[1:] if found and found[-1][0].word == "else" else []
        for branch in found:
            story, result = f"without {editor.quoted(branch)}", parts_of(branch, ["then"])[-1]
            if branch == found[-1] and [one.word for one in result] == ([one.word for one in otherwise] or ["null"]):
                continue
            if len(found) > 1:
                yield from editor.replacing("drop_branch", branch, "", story=story)
            elif otherwise and otherwise[0].kind not in ("number", "string") and not _is_a_constant(otherwise):
                yield from editor.replacing("drop_branch", [case], f"({editor.text(otherwise)})", story=story)


def _is_a_constant(terms: Terms) -> bool:
    return len(terms) == 1 and terms[0].word in ("null", "true", "false")


OF_CLAUSES = (conditions, joins, windows, distincts, branches)
