"""Spending a budget of faults where damage can be, and spreading it over inputs, columns and kinds."""

import heapq
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import dataclass, replace
from random import Random
from typing import Self
from zlib import crc32

import duckdb

from dyetest.common.sql import Connection, count
from dyetest.harness.model.config import Fault
from dyetest.harness.model.kinds import KINDS
from dyetest.harness.planning.candidates import Candidate, candidates
from dyetest.harness.planning.ownership import cascade_of
from dyetest.harness.planning.priorities import worth
from dyetest.harness.planning.roles import Roles
from dyetest.harness.planning.row_choices import RowChoice, choose_rows, group_column
from dyetest.harness.planning.unnamed_rows import MayName

_NEW_KIND_EVERY = 6


@dataclass
class _Pending:
    roles: Roles
    first_shard: str
    candidate: Candidate
    stem: str
    row_choices: list[RowChoice]
    worth: float
    lot: float
    tried: int = 0


class Sweep:
    def __init__(
        self, db: Connection, inputs: dict[str, Roles], shards: Mapping[str, list[str]], seed: int, may_name: MayName
    ) -> None:
        """Only the inputs in `shards` get faults. Those of one input take turns."""
        self._db, self._seed, self._may_name = db, seed, may_name
        self._cascades = {name: cascade_of(roles, inputs) for name, roles in inputs.items()}
        self._pending: list[_Pending] = []
        stems: Counter[str] = Counter()
        most_rows = max((roles.use.rows or roles.rows for roles in inputs.values()), default=0)
        for name, roles in inputs.items():
            random = Random(f"{seed}:{name}")
            for candidate in candidates(roles) if roles.rows and name in shards else []:
                words = [name, candidate.column, "_".join(filter(None, [candidate.kind, candidate.variant]))]
                stem = ".".join(re.sub(r"[^\w.]+", "_", word) for word in words if word)
                stems[stem] += 1
                stem += f"_{stems[stem]}" * (stems[stem] > 1)
                # A rename in only some rows leaves NULLs, and crashes nothing.
                is_once = candidate.mostly_crashes and candidate.kind != "rename_column"
                row_choices = candidate.row_choices[: 1 if is_once else None]
                filled = [shard for shard in shards[name] if inputs[shard].rows]
                turn = crc32(repr([seed, candidate.kind, candidate.column, candidate.variant]).encode()) % len(filled)
                value = worth(roles, candidate, roles.use, most_rows)
                pending = _Pending(roles, filled[0], candidate, stem, row_choices, value, random.random())
                self._pending.extend([pending] if row_choices and filled[turn] == name else [])

    def part(self, inputs: set[str], column: str | None = None) -> Self:
        """A sweep of only these inputs, or of one column of theirs, in lower case."""
        part = copy(self)
        part._pending = [
            replace(one, row_choices=list(one.row_choices))
            for one in self._pending
            if one.roles.name in inputs
            and column in (None, (own := (one.candidate.column or "").lower()), own.split(".")[0])
        ]
        return part

    def names(self) -> list[str]:
        return [f"{one.stem}.{row_choice}" for one in self._pending for row_choice in one.row_choices]

    def named(self, name: str) -> Fault | None:
        for one in self._pending:
            for row_choice in (row_choice for row_choice in one.row_choices if f"{one.stem}.{row_choice}" == name):
                return self._fault(one, row_choice)
        return None

    def faults(self) -> Iterator[Fault]:
        """Every fault, the most telling first. A larger budget therefore only adds to a smaller one."""
        spent: Counter[object] = Counter()
        seen: set[str] = set()
        queue = sorted((-_urgency(one, spent), one.lot, at) for at, one in enumerate(self._pending))
        while one := self._untried_kind(spent, len(seen)) or self._most_urgent(queue, spent):
            fault = self._fault(one, one.row_choices.pop(0))
            if fault is None and not one.tried and not self._bites(one):
                one.row_choices.clear()
            if fault and (same_rows := repr(fault.definition() | {"name": None, "about": None})) not in seen:
                seen.add(same_rows)
                one.tried += 1
                spent.update(_shares(one))
                yield fault

    def _untried_kind(self, spent: Counter[object], planned: int) -> _Pending | None:
        """Some places are kept for kinds that promise little, since a project may surprise us."""
        if (planned + 1) % _NEW_KIND_EVERY:
            return None
        untried = (one for one in self._pending if one.row_choices and not spent["kind", one.candidate.kind])
        return max(untried, key=lambda one: (_urgency(one, spent), one.lot), default=None)

    def _most_urgent(self, queue: list[tuple[float, float, int]], spent: Counter[object]) -> _Pending | None:
        while queue:
            was, lot, at = queue[0]
            one = self._pending[at]
            if not one.row_choices:
                heapq.heappop(queue)
            elif (urgency := _urgency(one, spent)) != -was:
                heapq.heapreplace(queue, (-urgency, lot, at))
            else:
                return one  # Urgency only falls, so an entry that is still right is the highest.
        return None

    def _bites(self, one: _Pending) -> bool:
        try:
            return bool(count(self._db, one.roles.table.source, one.candidate.bites))
        except duckdb.Error:
            return True  # It may still do so in the rows that can be read.

    def _fault(self, one: _Pending, row_choice: RowChoice) -> Fault | None:
        candidate, name = one.candidate, f"{one.stem}.{row_choice}"
        random = Random(f"{self._seed}:{name}")
        group = candidate.group or (group_column(one.roles) if row_choice.in_group else None)
        try:
            rows = choose_rows(self._db, one.roles, row_choice, candidate.bites, random, self._may_name, group)
        except duckdb.Error:
            return None  # A type that DuckDB can't compare or read in this way can't have this fault.
        if rows is None:
            return None
        where = " and ".join(filter(None, [rows[0], candidate.bites * candidate.only_where_it_bites]))
        chosen = {"where": where, "about": rows[1]} if where else {"about": rows[1]}
        fields = {"name": name, "input": one.roles.name, "kind": candidate.kind, "column": candidate.column}
        cascade = self._cascades[one.roles.name] if "cascade" in KINDS[candidate.kind].optional else None
        return Fault.model_validate(fields | candidate.arguments | chosen | {"cascade": cascade})


def _shares(one: _Pending) -> list[object]:
    name, kind, column = one.first_shard, one.candidate.kind, one.candidate.column
    return [name, ("kind", kind), ("kind", kind, name), ("column", column or kind, name), ("both", kind, column, name)]


def _urgency(one: _Pending, spent: Counter[object]) -> float:
    """Its worth, less for all that the plan already has of its like. An input's or a kind's first fault counts more."""
    on_input, of_kind, kind_here, on_column, both = (spent[share] for share in _shares(one))
    novelty = (1 if on_input else 3) * (1 if of_kind else 1.2)
    crowding = (1 + 0.05 * on_input) * (1 + 0.15 * kind_here) * (1 + 0.1 * on_column) * (1 + 0.3 * both)
    return one.worth * novelty / crowding / (1 + 4 * one.tried)
