"""Spending a budget of faults evenly over inputs, columns and kinds."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

import duckdb

from dyetest.common.sql import Connection
from dyetest.harness.model.config import Fault
from dyetest.harness.planner.candidates import Candidate, candidates
from dyetest.harness.planner.roles import Roles
from dyetest.harness.planner.row_choices import RowChoice, choose_rows

# Among equals, these come first: they are common, and quiet when missed. A changed schema mostly crashes.
_FIRST = ("late_rows", "scale", "duplicate_rows", "set_null", "drop_rows", "stale", "orphan", "drop_partition")
_LAST = ("rename_column", "drop_column", "retype", "add_whitespace", "truncate_text")


@dataclass
class _Pending:
    roles: Roles
    candidate: Candidate
    stem: str
    row_choices: list[RowChoice]
    turn: int
    """Nothing gets another choice of rows until all that is in an earlier turn has had one."""
    lot: float


class Sweep:
    def __init__(
        self,
        db: Connection,
        inputs: dict[str, Roles],
        read: dict[str, str],
        seed: int,
        newest_only: bool,
        show_values: bool = True,
    ) -> None:
        """`read` holds, for each input, the lower-case SQL of the models below it."""
        self._db, self._seed, self._show_values = db, seed, show_values
        self._pending: dict[str, list[_Pending]] = {}
        stems: Counter[str] = Counter()
        for name, roles in inputs.items():
            random, variants = Random(f"{seed}:{name}"), Counter[tuple[str | None, str]]()
            for candidate in candidates(roles) if roles.rows else []:
                words = [name, candidate.column, "_".join(filter(None, [candidate.kind, candidate.variant]))]
                stem = ".".join(re.sub(r"[^\w.]+", "_", word) for word in words if word)
                stems[stem] += 1
                variants[candidate.column, candidate.kind] += 1
                row_choices = [
                    p for p in candidate.row_choices if p.when == "newest" or not (newest_only and roles.period)
                ]
                column = roles.columns.get(candidate.column or "")
                is_idle = column is not None and (column.name.lower() not in read[name] or not column.filled)
                turn = is_idle + (variants[candidate.column, candidate.kind] > 1)
                pending = _Pending(
                    roles, candidate, stem + f"_{stems[stem]}" * (stems[stem] > 1), row_choices, turn, random.random()
                )
                self._pending.setdefault(name, []).extend([pending] if row_choices else [])

    def names(self) -> list[str]:
        return [
            f"{one.stem}.{row_choice}"
            for pending in self._pending.values()
            for one in pending
            for row_choice in one.row_choices
        ]

    def named(self, name: str) -> Fault | None:
        for one in (one for pending in self._pending.values() for one in pending):
            for row_choice in (row_choice for row_choice in one.row_choices if f"{one.stem}.{row_choice}" == name):
                return self._fault(one, row_choice)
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
            fault = self._fault(one, one.row_choices.pop(0))
            same_rows = fault and repr(fault.definition() | {"name": None, "about": None})
            if fault and same_rows not in seen:
                seen.add(same_rows)
                one.turn += 1
                uses.update([name, *_shares(one)])
                yield fault
            if not one.row_choices:
                pending.remove(one)
            turns[name] = min((one.turn for one in pending), default=0)
            if not pending:
                del turns[name]

    def _fault(self, one: _Pending, row_choice: RowChoice) -> Fault | None:
        candidate, name = one.candidate, f"{one.stem}.{row_choice}"
        try:
            rows = choose_rows(
                self._db, one.roles, row_choice, candidate.bites, Random(f"{self._seed}:{name}"), self._show_values
            )
        except duckdb.Error:
            return None  # A type that DuckDB can't compare or read in this way can't have this fault.
        if rows is None:
            return None
        where = " and ".join(filter(None, [rows[0], candidate.bites * candidate.only_where_it_bites]))
        chosen = {"where": where, "about": rows[1]} if where else {"about": rows[1]}
        fields = {"name": name, "input": one.roles.name, "kind": candidate.kind, "column": candidate.column}
        return Fault.model_validate(fields | candidate.arguments | chosen)


def _shares(one: _Pending) -> list[object]:
    name, kind = one.roles.name, one.candidate.kind
    return [("kind", kind), ("kind", kind, name), ("column", one.candidate.column or kind, name)]


def _crowding(one: _Pending, uses: Counter[object]) -> tuple[float, ...]:
    kind_anywhere, kind_here, column_here = (uses[share] for share in _shares(one))
    rank = (one.candidate.kind in _LAST) - (one.candidate.kind in _FIRST)
    return one.turn, kind_here, kind_anywhere, column_here, rank, one.lot
