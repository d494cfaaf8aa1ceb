"""The rule that a slip breaks, in words that can name a unit test."""

import re
from collections.abc import Callable

from dyetest.harness.planning.mutants.terms import Clause, Term, Terms, parts_of

_AGGREGATES = {
    "sum": "the sum of",
    "min": "the lowest",
    "max": "the highest",
    "avg": "the average",
    "count": "the number of",
}
_SIGNS = {
    ">=": "is at least",
    "<=": "is at most",
    "!=": "is not",
    "<>": "is not",
    ">": "is above",
    "<": "is below",
    "=": "is",
    " / ": "divided by",
    " * ": "times",
}
_MACRO = re.compile(r"\{\{-? ?(?:\w+\.)?(\w+)\( ?(?:\w+ ?= ?)?['\"](\w*)")
_FILTERS = ("where", "having", "qualify")


def rule_of(operator: str, clause: Clause, edited: Terms, about: Terms, text: Callable[[Terms], str]) -> str:
    def said(terms: Terms) -> str:
        return _plain(text(terms))

    place, first = _plain(clause.place).strip('"') or "the result", edited[0]
    arguments = parts_of(first.inside, [","]) if first.kind == "call" else []
    if operator == "inner_join":
        return f"a row with no match in {said(parts_of(clause.body, ['as'])[0][:1])} is kept"
    if operator == "drop_key" and clause.word in ("partition by", "order by"):
        key = said([term for term in edited if term.word not in ("partition by", "asc", "desc")])
        return (
            f"{place} is worked out for each {key}"
            if clause.word == "partition by"
            else f"{place} is also ordered by {key}"
        )
    if operator == "reverse_order":
        return f"{place} follows the {said(about)}"
    if operator in ("drop_distinct", "add_distinct") and about[0].kind != "call":
        return f"repeated rows {'count once' if operator == 'drop_distinct' else 'are all kept'}"
    if operator == "unwrap" and first.word in ("coalesce", "ifnull", "nvl") and len(arguments) > 1:
        if len(arguments[0]) > 1:
            return f"{place} is {said(arguments[1])} where a value is missing"
        return f"a missing {said(arguments[0])} counts as {said(arguments[1])}"
    if operator == "unwrap" and first.word in ("lower", "upper"):
        return f"the letter case of {said(arguments[0])} does not matter"
    if operator == "unwrap" and first.kind == "jinja" and (call := _MACRO.match(first.word)):
        return f"{place} is cut to the {call[2]}" if call[1] == "date_trunc" else f"{place} goes through {call[1]}"
    if "on" in clause.within:
        table, sides = (
            said(clause.joined[:1]) if clause.joined else place,
            {said(one) for one in parts_of(about, ["="])},
        )
        is_a_key = len(sides) == 1 and len(about) > 1 and about[1].word == "="
        return (
            f"rows of {table} are matched on {min(sides)}"
            if is_a_key
            else f"rows of {table} match only if {said(about)}"
        )
    if any(word in _FILTERS for word in clause.within) and "select" not in clause.within[:1]:
        return f"a row is kept only if {said(about)}"
    if total := _aggregate_in(about):
        columns = parts_of(clause.body, [","]) if clause.word == "select" else []
        if not any(parts_of(one, ["as"])[0] == [total] for one in columns):
            return f"{place} uses {_AGGREGATES[total.word]} {said(total.inside)}"
        if counted := re.fullmatch(r"case when (.*) then 1( else 0)? end", said(total.inside), re.I):
            return f"{place} counts the rows where {counted[1]}"
        if place == said(total.inside):
            return f"{place} is {_AGGREGATES[total.word].removesuffix(' of')} of each group's values"
        return f"{place} is {_AGGREGATES[total.word]} {said(total.inside)}"
    if any(term.word in (*_SIGNS, "in", "is") for term in about) or clause.word == "when":
        return f"{place} depends on whether {said(about)}"
    return f"{place} {'comes from' if clause.word == 'select' else 'uses'} {said(parts_of(about, ['as'])[0])}"


def _aggregate_in(about: Terms) -> Term | None:
    value = parts_of(about, ["as"])[0]
    return value[0] if len(value) == 1 and value[0].kind == "call" and value[0].word in _AGGREGATES else None


def _plain(sql: str) -> str:
    """Without tables' names, comments and Jinja's brackets, which dbt would render in a description."""
    sql = re.sub(r"\{\{-?\s*(?:ref|source)\(.*?(\w+)['\"]\s*\)\s*-?\}\}", r"\1", sql)
    sql = re.sub(r"\{\{-?\s*(\w+)\s*-?\}\}", lambda found: "its table" if found[1] == "this" else f"[{found[1]}]", sql)
    sql = re.sub(r"\s--.*|\{%.*?%\}|\{#.*?#\}|[{}`]|\b[a-zA-Z_]\w*\.(?=[a-zA-Z_\"])", " ", sql)
    sql = re.sub(
        "|".join(rf"(?<![<>!=-]){re.escape(sign)}(?![<>=])" for sign in _SIGNS),
        lambda sign: f" {_SIGNS[sign[0]]} ",
        sql,
    )
    return " ".join(sql.split()).replace("( ", "(").replace(" )", ")")
