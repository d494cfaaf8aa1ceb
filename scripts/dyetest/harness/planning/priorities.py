"""How much a fault is worth trying: how often it happens, and how much damage it could do unseen."""

import re
from dataclasses import dataclass
from functools import cached_property
from math import log10

from dyetest.common.column_names import LABEL, MONEY
from dyetest.harness.model.kinds import KEYS, KINDS, SCHEMA, SPELLING
from dyetest.harness.planning.candidates import Candidate
from dyetest.harness.planning.columns import Column
from dyetest.harness.planning.roles import Roles

_JOIN_CONDITION = re.compile(r"\b(?:on|using)\b(.*?)(?=\b(?:join|where|group|select|order|union|qualify)\b|$)", re.S)
_OUTAGES = ("drop_partition", "late_rows", "stale", "drop_period")
_COSMETIC = ("respell", "add_whitespace", "truncate_text", "garble_encoding")


@dataclass(frozen=True)
class Use:
    """What the project does with an input, in lower case."""

    sql: str = ""
    """Of the models downstream."""
    served: frozenset[str] = frozenset()
    """The columns of the served ones."""
    rows: int | None = None
    """Of the whole input, where faults are planned on a sample."""

    @cached_property
    def joined(self) -> set[str]:
        return set(re.findall(r"\w+", " ".join(_JOIN_CONDITION.findall(self.sql))))


def worth(roles: Roles, candidate: Candidate, use: Use, most_rows: int) -> float:
    size = log10(10 + (use.rows or roles.rows)) / log10(10 + most_rows)
    of_input = (0.3 + 0.7 * size**2) * (1 if roles.is_fact else 0.5)
    column = roles.columns.get(candidate.column or "")
    is_joined = column is not None and column.name.lower() in use.joined
    of_column = _of_column(roles, column, use, is_joined) if column else 1 if roles.is_fact else 0.6
    return of_input * of_column * _of_kind(roles, candidate, is_joined)


def _of_column(roles: Roles, column: Column, use: Use, is_joined: bool) -> float:
    name = column.name.lower()
    if not column.filled or (name not in use.sql and name not in use.served):
        return 0.05
    if column.name in roles.measures:
        return 1.2 if MONEY.search(name) else 1
    if is_joined or column.name in roles.references or (roles.period and column is roles.period.column):
        return 0.8
    if column.name in [*roles.key, *roles.categories] or column.is_time or column.is_number:
        return 0.6 if name in use.served else 0.5
    return (0.15 if LABEL.search(name) else 0.25) * (1.3 if name in use.served else 1)


def _is_money_in_cents(roles: Roles, candidate: Candidate) -> bool:
    return candidate.variant == "money" or (candidate.variant == "up" and [candidate.column] == roles.money)


def _of_kind(roles: Roles, candidate: Candidate, is_joined: bool) -> float:
    kind = KINDS[candidate.kind]
    if (candidate.kind in _OUTAGES and roles.is_fact and roles.timed) or _is_money_in_cents(roles, candidate):
        return 3
    # These nearly always crash the build, which needs no test.
    if kind.gap == SCHEMA or candidate.kind == "reformat_time" or candidate.variant == "text":
        return 0.3 * kind.frequency
    if candidate.kind == "swap_columns" and candidate.column not in roles.measures:
        return 0.5 * kind.frequency
    if candidate.kind in _COSMETIC:
        return kind.frequency * (0.8 if is_joined else 0.4)
    return kind.frequency * (0.8 if kind.gap in (KEYS, SPELLING) else 1)
