"""What an input's data can vouch for. Figures come from the older rows, and the newest must bear them out."""

from math import ceil, floor, log10
from typing import Any

import duckdb

from dyetest.common.sql import Connection, count, quote
from dyetest.harness.planner.roles import Roles

_HELD_BACK = 0.2
_LEAST_PERIODS = 4
_LEAST_ROWS = 20


class Evidence:
    def __init__(self, db: Connection, roles: Roles) -> None:
        self._db, self.roles, self._source = db, roles, roles.table.source
        self._older = f"(select * from {self._source} where {_is_older(roles)})"

    def figure(self, aggregate: str, where: str = "true") -> Any:
        """Of the older rows alone."""
        return self._db.execute(f"select {aggregate} from {self._older} where {where}").fetchall()[0][0]

    def holds(self, condition: str) -> bool:
        """In every row in which it can be evaluated, the newest too."""
        try:
            return (
                not count(self._db, self._source, f"not ({condition})") and count(self._db, self._source, condition) > 0
            )
        except duckdb.Error:
            return False

    def holds_overall(self, condition: str) -> bool:
        """Both before the newest rows came, and after."""
        query = f"select (select {condition} from {self._source}) and (select {condition} from {self._older})"
        return bool(self._db.execute(query).fetchall()[0][0])


def _is_older(roles: Roles) -> str:
    if roles.period and len(labels := roles.period.labels) >= _LEAST_PERIODS and is_event_log(roles):
        return f"({roles.period.holds(labels[-ceil(len(labels) * _HELD_BACK)], '<')}) is not false"
    # With no history, the highest ids stand for the newest rows.
    if (
        len(roles.key) == 1
        and roles.columns[roles.key[0]].family == "integer"
        and roles.rows >= _LEAST_ROWS
        and not roles.period
    ):
        key = quote(roles.key[0])
        return f"{key} <= (select quantile_disc({key}, 0.95) from {roles.table.source})"
    return "true"


def is_event_log(roles: Roles) -> bool:
    """As opposed to a list of things that merely notes when each was last touched."""
    return roles.period is not None and (roles.is_series or not roles.period.is_a_last_change)


def power_above(value: float) -> int:
    """A round bound with at least threefold room."""
    return int(10 ** max(ceil(log10(3 * value)), 1))


def power_below(value: float) -> float:
    return float(10.0 ** floor(log10(value / 3)))


def rounded_down(value: float, digits: int) -> int:
    unit = 10 ** max(floor(log10(max(value, 1))) - digits + 1, 0)
    return max(int(value // unit * unit), 1)
