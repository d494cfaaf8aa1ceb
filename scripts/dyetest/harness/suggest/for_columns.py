"""Tests that one column passes today, loose enough to hold tomorrow."""

import re
from collections.abc import Iterator
from math import ceil

from dyetest.common.sql import as_text, literal
from dyetest.harness.planner.columns import Column
from dyetest.harness.suggest.evidence import Evidence, power_above, power_below
from dyetest.harness.suggest.proposals import Proposal, sql_name

_MOST_LISTED_VALUES = 12
_ROWS_TO_TRUST_A_PATTERN = 10
_A_NAME = re.compile(r"name|city|town|title|label|descr|mail|address|comment|note|text", re.I)
_KINDS = {"integer": "number", "decimal": "number", "float": "number", "other": "any"}

_Rule = tuple[str, str, bool]
"""A condition, the same in words, and whether it shows values from the data."""


def for_column(evidence: Evidence, column: Column) -> Iterator[Proposal]:
    roles, value = evidence.roles, sql_name(column.name)
    kind = _KINDS.get(column.family, column.family)
    yield Proposal(
        roles.name, "has_columns", f"{column.name} exists as {kind}", None, {"columns": {column.name: kind}}, True
    )
    if column.filled == roles.rows:
        yield Proposal(roles.name, "not_null", f"{column.name} is never NULL", column.name, is_certain=True)
    if not column.filled:
        return
    yield from _listed_values(evidence, column)
    yield from _present_when(evidence, column)
    if (
        column.is_unique
        and column.family == "text"
        and roles.key != [column.name]
        and _is_a_catalogue(evidence, column)
    ):
        yield Proposal(roles.name, "unique", f"{column.name} is unique", column.name)
    rules = _time_rules if column.is_time else _number_rules if column.is_number else _text_rules
    for condition, says, shows_values in rules(evidence, column) if column.family not in ("other", "boolean") else []:
        if evidence.holds(condition):
            arguments = {"condition": condition, "allow_null": True}
            yield Proposal(
                roles.name, "satisfies", f"{column.name} {says}", column.name, arguments, shows_values=shows_values
            )
    for condition, what in _sorts_of_value(column, value, column.name in roles.measures).items():
        share = f"avg(case when {condition} then 1.0 else 0 end)"
        today = float(evidence.figure(share) or 0)
        # Room for a tenth of the other rows, in steps of 5%. What hardly ever happens may reach 1%.
        bound = 0.01 if today < 0.002 and roles.rows >= 300 else ceil(20 * (today + 0.1 * (1 - today))) / 20
        # Round values or midnights that are common say nothing by becoming more so.
        is_telling = today < 0.05 or what in ("NULL", "0", "false", "blank")
        if (
            is_telling
            and bound < 1
            and roles.rows >= 2 * _ROWS_TO_TRUST_A_PATTERN
            and evidence.holds_overall(f"{share} <= {bound}")
        ):
            says = f"{column.name} is {what} in at most {bound:.0%} of the rows"
            yield Proposal(roles.name, "satisfies_overall", says, None, {"conditions": [f"{share} <= {bound}"]})


def _sorts_of_value(column: Column, value: str, is_measure: bool) -> dict[str, str]:
    sorts = {f"{value} is null": "NULL"}
    if is_measure:
        sorts[f"{value} = 0"] = "0"
        sorts[f"{value} % 100 = 0" if column.family == "integer" else f"{value} = round({value})"] = "a round number"
    elif column.family == "timestamp":
        sorts[f"{value} = date_trunc('day', {value})"] = "midnight"
    elif column.type == "VARCHAR":
        sorts[f"{value} <> trim({value})"] = "padded with spaces"
        sorts[f"{value} = ''"] = "blank"
    elif column.family == "boolean":
        sorts[f"not {value}"] = "false"
    return sorts


def _is_a_catalogue(evidence: Evidence, column: Column) -> bool:
    """Two people may share a name, but not two countries, and no two products a number."""
    return evidence.roles.rows >= 2 * _ROWS_TO_TRUST_A_PATTERN and (
        column.is_named_like_a_key or column.name.lower() == "name" or column.name.lower().endswith("number")
    )


def _present_when(evidence: Evidence, column: Column) -> Iterator[Proposal]:
    """A column that may be NULL is often required in the usual case, as a delivered order has its delivery date."""
    roles, value = evidence.roles, sql_name(column.name)
    if column.filled == roles.rows or roles.rows < 10 * _ROWS_TO_TRUST_A_PATTERN:
        return
    for other in (roles.columns[name] for name in roles.categories if name != column.name and not _A_NAME.search(name)):
        usual = evidence.figure(f"mode({as_text(sql_name(other.name))})")
        condition = f"({value} is not null or {sql_name(other.name)} <> {literal(usual)})"
        if usual is not None and other.family == "text" and evidence.holds(condition):
            says = f"{column.name} is not NULL when {other.name} is {usual}"
            yield Proposal(
                roles.name,
                "satisfies",
                says,
                column.name,
                {"condition": condition, "allow_null": True},
                shows_values=True,
            )


def _listed_values(evidence: Evidence, column: Column) -> Iterator[Proposal]:
    roles, value = evidence.roles, sql_name(column.name)
    is_short_list = column.name in roles.categories and column.distinct <= min(_MOST_LISTED_VALUES, column.filled / 3)
    if not is_short_list or _A_NAME.search(column.name) or column.is_named_like_a_key:
        return
    values = sorted(
        evidence.figure(
            f"list(distinct {as_text(value) if column.family == 'text' else value})", f"{value} is not null"
        )
        or []
    )
    # dbt puts the values into SQL, and through Jinja, as they are.
    if len(values) == column.distinct > 1 and not any(re.search(r"['{}\\]", str(one)) for one in values):
        arguments: dict[str, object] = {"values": values, **({} if column.family == "text" else {"quote": False})}
        says = f"{column.name} is one of its {len(values)} known values"
        yield Proposal(roles.name, "accepted_values", says, column.name, arguments, shows_values=True)


def _text_rules(evidence: Evidence, column: Column) -> Iterator[_Rule]:
    text = sql_name(column.name) if column.type == "VARCHAR" else as_text(sql_name(column.name))
    yield f"{text} <> ''", "is not blank", False
    yield f"{text} = trim({text})", "has no stray spaces", False
    yield f"not regexp_matches({text}, '[ÃÄÅÐâ][^ -~]')", "has no encoding errors", False
    if column.distinct < _ROWS_TO_TRUST_A_PATTERN and column.filled < 2 * _ROWS_TO_TRUST_A_PATTERN:
        return
    is_a_name = bool(_A_NAME.search(column.name))
    length = evidence.figure(f"min(length({text}))") or 0
    for letters, what in {
        "[0-9]": "digits",
        "[A-Z]": "capitals",
        "[a-z]": "lower-case letters",
        "[0-9a-f]": "hex digits",
    }.items():
        if not is_a_name and evidence.holds(f"regexp_full_match({text}, '{letters}+')"):
            yield f"regexp_full_match({text}, '{letters}+')", f"is all {what}", False
            break
    # A name may have any length, unless it is only ever an initial.
    if not is_a_name or length <= 3:
        yield f"length({text}) = {length}", f"has {length} characters", False
    yield f"{text} = upper({text})", "is in upper case", False
    yield f"{text} = lower({text})", "is in lower case", False
    yield f"{text} <> upper({text})", "is not all capitals", False
    yield f"left({text}, 1) = upper(left({text}, 1))", "does not start in lower case", False
    if column.name in evidence.roles.identifiers:
        yield f"not regexp_matches({text}, '^[^0-9]*0[0-9]')", "has no leading zeros", False
        yield f"{text} not like '%-%'", "has no dash", False


def _number_rules(evidence: Evidence, column: Column) -> Iterator[_Rule]:
    value = sql_name(column.name)
    if evidence.holds(f"{value} > 0"):
        yield f"{value} > 0", "is positive", False
    else:
        yield f"{value} >= 0", "is not negative", False
    # A counter outgrows any bound.
    if column.name not in evidence.roles.measures or evidence.roles.is_series:
        return
    low, high = (
        evidence.figure(f"cast({end}({value}) as double)", f"{value} > 0 and isfinite(cast({value} as double))")
        for end in ("min", "max")
    )
    if high and high < 1e15:
        yield f"{value} < {power_above(high)}", f"is under {power_above(high):,}", True
        if (least := power_below(low)) >= (10 if column.family == "integer" else 0.001):
            yield f"({value} <= 0 or {value} >= {least:g})", f"is not tiny (under {least:g})", True


def _time_rules(evidence: Evidence, column: Column) -> Iterator[_Rule]:
    if column.time_format:
        text = as_text(sql_name(column.name))
        yield (
            f"({text} is null or try_strptime({text}, '{column.time_format}') is not null)",
            "is a valid date",
            False,
        )
        yield f"{text} >= '1901'", "is not a placeholder date", False
        return
    value = sql_name(column.name)
    yield f"{value} >= date '1901-01-01'", "is not a placeholder date", False
    if (
        column.family == "timestamp"
        and re.search("date|day", column.name.lower().replace("update", ""))
        and column.distinct >= _ROWS_TO_TRUST_A_PATTERN
    ):
        yield f"{value} = date_trunc('day', {value})", "has no time of day", False
    others = [
        other
        for other in evidence.roles.columns.values()
        if other.is_time and not other.time_format and other is not column
    ]
    for other in others[:6] if column.filled >= 2 * _ROWS_TO_TRUST_A_PATTERN else []:
        then = sql_name(other.name)
        yield f"{value} >= {then}", f"is not before {other.name}", False
        yield f"{value} <= {then}", f"is not after {other.name}", False
        nearest = evidence.figure(f"min(date_diff('day', {then}, {value}))")
        if nearest and column.family == other.family == "date":
            yield f"{value} - {then} = {nearest}", f"is always {nearest} days from {other.name}", False
        days = evidence.figure(f"max(abs(date_diff('day', {then}, {value})))")
        if days is not None and (limit := next((span for span in (7, 30, 90, 180, 365) if span >= 2 * days + 1), None)):
            yield f"abs(date_diff('day', {then}, {value})) <= {limit}", f"is within {limit} days of {other.name}", False
