"""Rules that one column keeps, and that a maintainer would call rules of the business and not accidents of the data."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations
from math import ceil, floor, log10
from typing import Any

from sqlglot import exp

from dyetest.common.column_names import LABEL, RATE
from dyetest.common.sql import as_text
from dyetest.harness.planning.columns import Column
from dyetest.harness.suggest.evidence import Evidence
from dyetest.harness.suggest.proposals import Proposal, sql_name

HANDFUL = 10
_MOST_LISTED_VALUES = 12
_ROWS_TO_TRUST_A_PATTERN = 20
_MOST_TERMS = 6
_OPEN_ENDED = re.compile(r"city|town|text|country|state|province|region", re.I)
_AHEAD = re.compile(r"due|expir|estimat|expect|plan|schedul|until|(^|_)(end|to)(_|$)|end_?date", re.I)


def for_column(evidence: Evidence, column: Column, is_cast_to_a_number: bool, dialect: str) -> Iterator[Proposal]:
    roles, name = evidence.roles, column.name
    # What holds in a handful of rows may hold by chance. A key and a rate have their rules all the same.
    is_few = roles.rows < HANDFUL
    is_needed_anyway = (
        name in (*roles.key, *evidence.asked) or RATE.search(name) or (name in roles.money and not is_few)
    )
    if column.filled == roles.rows and (roles.rows >= _ROWS_TO_TRUST_A_PATTERN or is_needed_anyway):
        # A name that is missing breaks nothing, and should not stop a build.
        is_needed = not LABEL.search(name)
        yield Proposal(
            roles.name, "not_null", f"{name}_not_null", f"Every row has a value for {name}.", name, {}, is_needed
        )
    if not column.filled or (is_few and not (RATE.search(name) and evidence.holds(f"{sql_name(name)} <= 1"))):
        return
    yield from _listed_values(evidence, column, dialect)
    if column.name in roles.measures and column.is_number:
        yield from _range(evidence, name, sql_name(name))
        yield from _sums(evidence, name)
    elif column.family == "text" and is_cast_to_a_number and name not in roles.identifiers:
        ranges = _range(evidence, name, f"try_cast({sql_name(name)} as double)")
        yield from (replace(one, needs_cast=True) for one in ranges)
    elif column.family in ("date", "timestamp"):
        yield from _times(evidence, column)


def rule(evidence: Evidence, column: str, label: str, says: str, condition: str, **more: Any) -> Proposal:
    theirs = {"dbt_utils.expression_is_true": {"expression": condition}}
    arguments = {"condition": condition, "allow_null": True}
    proposal = Proposal(evidence.roles.name, "satisfies", label, says, column, arguments, equivalents=theirs)
    return replace(proposal, **more)


def _listed_values(evidence: Evidence, column: Column, dialect: str) -> Iterator[Proposal]:
    roles, name, value = evidence.roles, column.name, sql_name(column.name)
    is_short_list = name in roles.categories and column.distinct <= min(_MOST_LISTED_VALUES, column.filled / 3)
    if not is_short_list or LABEL.search(name) or _OPEN_ENDED.search(name) or column.is_named_like_a_key:
        return
    values = sorted(
        evidence.figure(
            f"list(distinct {as_text(value) if column.family == 'text' else value})", f"{value} is not null"
        )
        or []
    )
    # dbt puts the values into SQL, and through Jinja, as they are.
    if len(values) == column.distinct > 1 and not any(re.search(r"\{[{%#]|\n", str(one)) for one in values):
        values = [_escaped(one, dialect) if isinstance(one, str) else one for one in values]
        arguments: dict[str, object] = {"values": values, **({} if column.family == "text" else {"quote": False})}
        says = f"{name} is one of the values that the models downstream know."
        yield Proposal(
            roles.name, "accepted_values", f"{name}_is_known", says, name, arguments, shows_values=True, is_learned=True
        )


def _escaped(value: str, dialect: str) -> str:
    return exp.Literal.string(value).sql(dialect)[1:-1]


def _range(evidence: Evidence, name: str, value: str) -> Iterator[Proposal]:
    """Round bounds with at least threefold room, which a wrong unit or sign breaks and ordinary growth does not."""
    is_positive = f"{value} > 0 and isfinite(cast({value} as double))"
    low, high = (evidence.figure(f"cast({end}({value}) as double)", is_positive) for end in ("min", "max"))
    if not high or high > 1e15 or not evidence.holds(f"{value} >= 0"):
        return
    least: float = 0
    most: float | None = 1 if RATE.search(name) and high <= 1 else int(10 ** max(ceil(log10(3 * high)), 1))
    if evidence.roles.is_series:
        most = None  # A counter outgrows any bound.
    elif evidence.holds(f"{value} > 0") and (low >= 1 or most == 1):
        least = 10.0 ** floor(log10(low / 3)) * (evidence.roles.rows >= HANDFUL)
        # A price list has a floor. Of events it is only known that they are not free.
        least = int(least) if least >= 1 and not (evidence.roles.is_events or evidence.roles.owner) else 0
    is_strict = (
        least == 0 and evidence.holds(f"{value} > 0") and most != 1 and evidence.roles.rows >= _ROWS_TO_TRUST_A_PATTERN
    )

    def condition(value: str) -> str:
        return f"{value} {'>' if is_strict else '>='} {least}" + (
            f" and {value} {'<' if is_strict else '<='} {most}" if most else ""
        )

    if not evidence.holds(condition(value)):
        return
    if most:
        start = f"above 0 and under {most:,}" if is_strict else f"between {least:,} and {most:,}"
        says = f"{name} is {start}. Anything else suggests a wrong unit, a wrong sign or a placeholder."
    else:
        says = f"{name} is {'positive' if is_strict else 'never negative'}."
    bounds = {"min_value": least} | ({"max_value": most} if most else {})
    theirs = {
        "dbt_utils.accepted_range": bounds | ({"inclusive": False} if is_strict else {}),
        "dbt_expectations.expect_column_values_to_be_between": bounds | ({"strictly": True} if is_strict else {}),
    }
    yield rule(
        evidence,
        name,
        f"{name}_in_range",
        says,
        condition(sql_name(name)),
        equivalents=theirs,
        shows_values=bool(most),
        is_learned=bool(most),
    )


def _sums(evidence: Evidence, name: str) -> Iterator[Proposal]:
    """A total that is the sum of its parts shows damage to any one of them."""
    roles = evidence.roles
    terms = [one for one in roles.money if roles.columns[one].is_number][:_MOST_TERMS]
    for size in (2, 3) if name in terms and roles.rows >= _ROWS_TO_TRUST_A_PATTERN else ():
        for total, *parts in permutations(terms, size + 1):
            if total == terms[0] and parts == sorted(parts, key=terms.index) and name in (total, *parts):
                added = " + ".join(map(sql_name, parts))
                is_whole = all(roles.columns[one].family == "integer" for one in (total, *parts))
                condition = f"{sql_name(total)} = {added}" if is_whole else f"abs({sql_name(total)} - ({added})) < 0.01"
                if evidence.holds(condition):
                    yield rule(
                        evidence, total, f"{total}_adds_up", f"{total} is the sum of {' and '.join(parts)}.", condition
                    )


def _times(evidence: Evidence, column: Column) -> Iterator[Proposal]:
    name, value = column.name, sql_name(column.name)
    condition, says = f"{value} > date '1970-01-01'", f"{name} is a real date, and no placeholder such as 1900-01-01."
    is_past = f"{value} < current_date + interval '2 days'"
    if not _AHEAD.search(name) and evidence.holds(is_past):
        condition, says = (
            f"{condition} and {is_past}",
            f"{name} is a real date: no placeholder such as 1900-01-01, and not in the future.",
        )
    has_placeholders = not evidence.holds(f"{value} < date '2200-01-01'")
    if evidence.holds(condition) and not (has_placeholders or re.search("birth|dob", name, re.I)):
        yield rule(evidence, name, f"{name}_is_plausible", says, condition)
    start = evidence.roles.period and evidence.roles.period.column
    if start and start is not column and not start.time_format and column.filled >= _ROWS_TO_TRUST_A_PATTERN:
        condition = f"{value} >= {sql_name(start.name)}"
        if evidence.roles.is_events and evidence.holds(condition):
            yield rule(evidence, name, f"{name}_in_order", f"{name} is never before {start.name}.", condition)
