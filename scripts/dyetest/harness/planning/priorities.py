"""How much a fault is worth trying: how often it happens, and how much damage it could do unseen."""

from math import log10

from dyetest.common.column_names import LABEL, MONEY, last_part
from dyetest.harness.model.kinds import KEYS, KINDS, SPELLING
from dyetest.harness.planning.candidates import Candidate
from dyetest.harness.planning.columns import Column
from dyetest.harness.planning.roles import Roles
from dyetest.harness.planning.uses import Use

_OUTAGES = ("drop_partition", "late_rows", "stale", "drop_period")
_COSMETIC = ("respell", "add_whitespace", "truncate_text", "garble_encoding")


def worth(roles: Roles, candidate: Candidate, use: Use, most_rows: int) -> float:
    size = log10(10 + (use.rows or roles.rows)) / log10(10 + most_rows)
    of_input = (0.3 + 0.7 * size**2) * (1 if roles.is_fact else 0.5)
    column = roles.columns.get(candidate.column or "")
    is_joined = column is not None and use.joins_on(column.name)
    of_column = _of_column(roles, column, use, is_joined) if column else 1 if roles.is_fact else 0.6
    return of_input * of_column * _of_kind(roles, candidate, is_joined)


def _of_column(roles: Roles, column: Column, use: Use, is_joined: bool) -> float:
    name = last_part(column.name).lower()
    if not (column.filled and use.names(column.name)):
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
    if candidate.mostly_crashes:
        return 0.3 * kind.frequency
    if candidate.variant == "history":
        return 0.6
    if candidate.kind == "swap_columns" and candidate.column not in roles.measures:
        return 0.5 * kind.frequency
    if candidate.kind in _COSMETIC:
        return kind.frequency * (0.8 if is_joined else 0.4)
    return kind.frequency * (0.8 if kind.gap in (KEYS, SPELLING) else 1)
