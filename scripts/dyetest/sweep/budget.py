"""Spending a budget of faults evenly over inputs, columns and kinds."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

import duckdb

from dyetest.config import Fault
from dyetest.sql import Connection
from dyetest.sweep.accidents import Accident, accidents
from dyetest.sweep.places import Place, choose_rows
from dyetest.sweep.roles import Roles

# Among equals, these come first: they are common, and quiet when missed. A changed schema mostly crashes.
_FIRST = ("late_rows", "scale", "duplicate_rows", "set_null", "drop_rows", "stale", "orphan", "drop_partition")
_LAST = ("rename_column", "drop_column", "retype", "add_whitespace", "truncate_text")


@dataclass
class _Pending:
    roles: Roles
    accident: Accident
    stem: str
    places: list[Place]
    turn: int
    """Nothing gets another place until all that is in an earlier turn has had one."""
    lot: float


class Sweep:
    def __init__(
        self, db: Connection, inputs: dict[str, Roles], read: dict[str, str], seed: int, newest_only: bool
    ) -> None:
        """`read` holds, for each input, the lower-case SQL of all that is below it."""
        self._db, self._seed = db, seed
        self._pending: dict[str, list[_Pending]] = {}
        stems: Counter[str] = Counter()
        for name, roles in inputs.items():
            random, variants = Random(f"{seed}:{name}"), Counter[tuple[str | None, str]]()
            for accident in accidents(roles) if roles.rows else []:
                words = [name, accident.column, "_".join(filter(None, [accident.kind, accident.variant]))]
                stem = ".".join(re.sub(r"[^\w.]+", "_", word) for word in words if word)
                stems[stem] += 1
                variants[accident.column, accident.kind] += 1
                places = [p for p in accident.places if p.when == "newest" or not (newest_only and roles.period)]
                column = roles.columns.get(accident.column or "")
                is_idle = column is not None and (column.name.lower() not in read[name] or not column.filled)
                turn = is_idle + (variants[accident.column, accident.kind] > 1)
                pending = _Pending(
                    roles, accident, stem + f"_{stems[stem]}" * (stems[stem] > 1), places, turn, random.random()
                )
                self._pending.setdefault(name, []).extend([pending] if places else [])

    def names(self) -> list[str]:
        return [f"{one.stem}.{place}" for pending in self._pending.values() for one in pending for place in one.places]

    def named(self, name: str) -> Fault | None:
        for one in (one for pending in self._pending.values() for one in pending):
            for place in (place for place in one.places if f"{one.stem}.{place}" == name):
                return self._fault(one, place)
        return None

    def faults(self) -> Iterator[Fault]:
        """Every fault, the most telling first. A larger budget therefore only adds to a smaller one."""
        uses: Counter[object] = Counter()
        seen = set()
        turns = {name: min(one.turn for one in pending) for name, pending in self._pending.items() if pending}
        lots = {name: Random(f"{self._seed}:{name}:order").random() for name in turns}
        while turns:
            name = min(turns, key=lambda name: (turns[name], uses[name], lots[name]))
            pending = self._pending[name]
            one = min(pending, key=lambda one: _crowding(one, uses))
            fault = self._fault(one, one.places.pop(0))
            same_rows = fault and repr(fault.definition() | {"name": None, "about": None})
            if fault and same_rows not in seen:
                seen.add(same_rows)
                one.turn += 1
                uses.update([name, *_shares(one)])
                yield fault
            if not one.places:
                pending.remove(one)
            turns[name] = min((one.turn for one in pending), default=0)
            if not pending:
                del turns[name]

    def _fault(self, one: _Pending, place: Place) -> Fault | None:
        accident, name = one.accident, f"{one.stem}.{place}"
        try:
            rows = choose_rows(self._db, one.roles, place, accident.bites, Random(f"{self._seed}:{name}"))
        except duckdb.Error:
            return None  # A type that DuckDB can't compare or read in this way has no such accident.
        if rows is None:
            return None
        where = " and ".join(filter(None, [rows[0], accident.bites * accident.only_where_it_bites]))
        chosen = {"where": where, "about": rows[1]} if where else {"about": rows[1]}
        fields = {"name": name, "input": one.roles.name, "kind": accident.kind, "column": accident.column}
        return Fault.model_validate(fields | accident.arguments | chosen)


def _shares(one: _Pending) -> list[object]:
    name, kind = one.roles.name, one.accident.kind
    return [("kind", kind), ("kind", kind, name), ("column", one.accident.column or kind, name)]


def _crowding(one: _Pending, uses: Counter[object]) -> tuple[float, ...]:
    kind_anywhere, kind_here, column_here = (uses[share] for share in _shares(one))
    rank = (one.accident.kind in _LAST) - (one.accident.kind in _FIRST)
    return one.turn, kind_here, kind_anywhere, column_here, rank, one.lot
