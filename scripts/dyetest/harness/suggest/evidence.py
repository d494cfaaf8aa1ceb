"""What an input's history can vouch for. Limits come from its earlier periods, and the later must bear them out."""

from collections.abc import Callable, Set
from datetime import date
from typing import Any

import duckdb

from dyetest.common.sql import Connection, as_text, count, quote
from dyetest.harness.planning.roles import Roles

_LEAST_PERIODS = 4


class Evidence:
    def __init__(self, db: Connection, roles: Roles, today: date, asked: Set[str | None]) -> None:
        """`asked` has the columns that the user's own faults name, and None for a fault of whole rows."""
        self.db, self.roles, self.today, self.asked = db, roles, today, asked
        self.all_rows = self.earlier_rows = roles.table.source
        self.later_periods = 0
        timed = roles.timed
        if timed and timed.period and timed.is_events and len(labels := timed.period.labels) >= _LEAST_PERIODS:
            self.later_periods = len(labels) // 2
            self.earlier_rows = (
                f"(select * from {self.all_rows} where ({_before(roles, labels[-self.later_periods])}) is not false)"
            )

    def figure(self, aggregate: str, where: str = "true") -> Any:
        """Of the earlier rows alone."""
        return self.db.execute(f"select {aggregate} from {self.earlier_rows} where {where}").fetchall()[0][0]

    def holds(self, condition: str) -> bool:
        """In every row in which it can be evaluated, the later ones too."""
        try:
            return (
                not count(self.db, self.all_rows, f"not ({condition})") and count(self.db, self.all_rows, condition) > 0
            )
        except duckdb.Error:
            return False

    def tightest(self, limits: dict[float, float], failures: Callable[[str, float], str]) -> float | None:
        """The first limit whose stricter twin is silent on the earlier rows, if it is silent on the later ones too.

        `failures` gives the query of what fails in every period of some rows, which replays them one period at a time.
        """
        try:
            silent = (
                limit for limit, twin in limits.items() if not count(self.db, f"({failures(self.earlier_rows, twin)})")
            )
            chosen = next(silent, None)
            return None if chosen is None or count(self.db, f"({failures(self.all_rows, chosen)})") else chosen
        except duckdb.Error:
            return None


def _before(roles: Roles, label: str) -> str:
    if roles.period or not roles.owner:
        assert roles.period
        return roles.period.holds(label, "<")
    parent = roles.owner.roles
    keys = f"select {as_text(quote(roles.owner.key))} from {parent.table.source} where {_before(parent, label)}"
    return f"{as_text(quote(roles.owner.column))} in ({keys})"
