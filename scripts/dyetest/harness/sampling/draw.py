"""Drawing the sample where the data lives. A row's lot is the hash of its entity, and the low lots are kept."""

from contextlib import suppress
from dataclasses import replace

import duckdb

from dyetest.common.sql import family
from dyetest.databases.base import LOTS, Database
from dyetest.harness.changes.rows import by_name
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.config import Fault, Link
from dyetest.harness.model.plans import Request
from dyetest.harness.model.sample import Drawn, Sample
from dyetest.harness.sampling.families import LEAST_ENTITIES, Family, Member, Survey, comparable_ends
from dyetest.harness.sampling.groups import Grouping, groupings
from dyetest.harness.workspaces.site import Store

_MOST_NAMED_ENTITIES = 500
_MOST_PERIODS = 5000
_ENTITIES_FOR_A_WIDE_FAULT = 5


def large_inputs(baseline: Baseline, request: Request, sampled_above: int) -> tuple[list[str], int]:
    """The inputs that need a sample, and the rows to cut them down to."""
    size = request.sample
    if size == "off":
        return [], 0
    limit, rows = (sampled_above, sampled_above // 10) if size == "auto" else (size, size)
    sizes = {name: baseline.rows_of(name) for name in baseline.topmost_inputs()}
    large = [name for name, found in sizes.items() if found > limit or name in request.old_shares]
    return large, request.old_sample_rows or rows


def draw_sample(
    db: Database, baseline: Baseline, request: Request, sources: dict[str, str], store: Store
) -> tuple[Sample, dict[str, str]]:
    """The sample, and the table with each sampled input's rows. `sources` says where `db` has every input."""
    large, rows = large_inputs(baseline, request, db.sampled_above)
    survey, sample = Survey(db, baseline, request.config, sources), Sample(rows, {})
    drawn: dict[str, str] = {}
    for found in survey.families(large, rows, request.old_shares):
        _Draw(db, baseline, survey, found, store, drawn).into(sample, [*request.config.faults, *request.old_faults])
    return sample, drawn


class _Draw:
    """Of one family."""

    def __init__(
        self, db: Database, baseline: Baseline, survey: Survey, found: Family, store: Store, drawn: dict[str, str]
    ) -> None:
        self._db, self._baseline, self._survey, self._family = db, baseline, survey, found
        self._store, self._drawn = store, drawn
        self._below = round(found.share * LOTS)
        self._extra: set[int] = set()
        """Higher lots that are kept too."""
        self._with_lots: dict[str, str] = {}
        self._lots_by_key: dict[tuple[str, str], str] = {}
        for member, link in [(found.root, None), *found.parts]:
            self._with_lots[member.name] = self._rows_with_lots(member, link)

    def into(self, sample: Sample, faults: list[Fault]) -> None:
        found, aliases = self._family, self._baseline.scope.aliases
        self._add_parents(sample)
        sample.unreferred |= self._add_groups()
        own = [fault for fault in faults if fault.where and aliases.get(fault.input) in self._with_lots]
        sample.held |= {fault.name for fault in own if not fault.is_swept and self._add_rows_of(fault)}
        self._keep_rows()
        # A sweep's faults were planned on a sample, so adding their rows would only make it another one.
        if lacking := [fault for fault in own if fault.is_swept and not self._lots_of(fault, self._drawn, 1)]:
            sample.held |= {fault.name for fault in lacking if self._add_rows_of(fault)}
            self._keep_rows()
        by = found.root.name + f".{found.entity}" * bool(found.entity)
        for member in found.members:
            bound = self._bound(member)
            followed = [link.column for _, link in found.parts if link.child == member.name] or [str(found.entity)]
            bound = {name: end for name, end in bound.items() if name in followed or self._is_kept_whole(member, name)}
            sample.inputs[member.name] = Drawn(by, found.share, bound, {})

    def _is_kept_whole(self, member: Member, column: str) -> bool:
        """A key is only a guess. One that repeats across entities has rows outside the sample."""
        value, drawn = self._db.quote(column), self._drawn[member.name]
        among = f"select count(*) from {member.source} where {value} in (select {value} from {drawn})"
        return bool(self._db.fetch(among)[0][0] <= 1.01 * self._db.fetch(f"select count(*) from {drawn}")[0][0])

    def _rows_with_lots(self, member: Member, link: Link | None) -> str:
        db, found = self._db, self._family
        column = link.column if link else found.entity
        lot = alone = self._own_lot(member, tell_copies_apart=not column)
        if column:
            value = f"dyetest_child.{db.quote(column)}"
            lot = f"case when {value} is null then {alone} else {db.lot_of([value])} end"
        source = f"{member.source} as dyetest_child"
        if link and (link.parent, link.key) != (found.root.name, found.entity):
            # A row without a parent has its own lot, so that the sample has its share of those too.
            lot = f"coalesce(dyetest_parent.dyetest_lot, {lot})"
            condition = " = ".join(comparable_ends(db, link, self._survey.inputs))
            source += f" left join {self._lots_of_keys(link)} as dyetest_parent on {condition}"
        return f"(select dyetest_child.*, {lot} as dyetest_lot from {source})"

    def _own_lot(self, member: Member, tell_copies_apart: bool = False) -> str:
        plain = [name for name, own in member.columns.items() if family(own) != "other" or own == "UUID"]
        values = [self._own(name) for name in ([member.key] if member.key else plain)]
        if tell_copies_apart:
            # Equal rows are interchangeable, so any numbering of them gives the same sample.
            same = ", ".join(values) or "1 + 0"
            values.append(f"row_number() over (partition by {same} order by {same})")
        return self._db.lot_of(values)

    def _own(self, column: str) -> str:
        return f"dyetest_child.{self._db.quote(column)}"

    def _lots_of_keys(self, link: Link) -> str:
        if (link.parent, link.key) not in self._lots_by_key:
            key, rows = self._db.quote(link.key), f"{self._with_lots[link.parent]} as dyetest_rows"
            self._lots_by_key[link.parent, link.key] = self._store(
                f"lots_{len(self._drawn)}_{len(self._lots_by_key)}",
                f"select {key}, min(dyetest_lot) as dyetest_lot from {rows} group by {key}",
            )
        return self._lots_by_key[link.parent, link.key]

    def _bound(self, member: Member) -> dict[str, tuple[str, str]]:
        found = self._family
        own = [member.key, found.entity if member is found.root else None]
        own += [link.key for _, link in found.parts if link.parent == member.name]
        bound = {column: (member.name, column) for column in filter(None, own)}
        return bound | {link.column: (link.parent, link.key) for _, link in found.parts if link.child == member.name}

    def _add_parents(self, sample: Sample) -> None:
        """The rows that an earlier family's sample refers to."""
        for link in self._survey.links:
            if link.child in self._drawn and link.parent in self._with_lots:
                column, key = comparable_ends(self._db, link, self._survey.inputs)
                self._extra |= self._lots(
                    f"select distinct dyetest_lot from {self._with_lots[link.parent]} as dyetest_parent "
                    f"where {key} in (select {column} from {self._drawn[link.child]} as dyetest_child)"
                )
                sample.inputs[link.child].refers[link.column] = link.parent, link.key
                sample.unreferred.add(link.parent)

    def _add_groups(self) -> set[str]:
        """One entity for each group that has none. Returns the inputs whose keys were too many for that."""
        wanted: list[tuple[Grouping, set[int], list[str]]] = []
        for member in self._family.members:
            bound = set(self._bound(member))
            links = [link for link in self._survey.links if link.child == member.name and link.column not in bound]
            groups = groupings(self._db, member, bound, {link.column for link in links})
            if member.rows * self._family.share < LEAST_ENTITIES:
                groups.append(Grouping("", f"mod({self._own_lot(member)}, {LEAST_ENTITIES})"))
            for group, lots in zip(groups, self._lacking(member, groups), strict=True):
                wanted.append((group, lots, [link.parent for link in links if link.column == group.column]))
        room, unreferred = max(self._family.entities * self._family.share / 4, LEAST_ENTITIES), set()
        for group, lots, parents in sorted(wanted, key=lambda one: (not one[0].is_period, len(one[1]))):
            fresh = lots - self._extra
            if len(lots) <= _MOST_PERIODS and (group.is_period or len(fresh) <= room):
                room -= 0 if group.is_period else len(fresh)
                self._extra |= fresh
            else:
                unreferred.update(parents)
        return unreferred

    def _lacking(self, member: Member, groups: list[Grouping]) -> list[set[int]]:
        """For each grouping, the lowest lot of each group that is not in the sample. It takes one scan."""
        if not groups:
            return []
        names = [f"g{at}" for at in range(len(groups))]
        values = ", ".join(f"{group.expression} as {name}" for group, name in zip(groups, names, strict=True))
        rows = f"(select {values}, dyetest_lot from {self._with_lots[member.name]} as dyetest_child) as dyetest_rows"
        which = " ".join(f"when grouping({name}) = 0 then {at}" for at, name in enumerate(names))
        lowest = (
            f"select distinct case {which} end as which, min(dyetest_lot) as lot from {rows} "
            f"group by grouping sets (({'), ('.join(names)})) having min(dyetest_lot) >= {self._below}"
        )
        ranked = f"select *, row_number() over (partition by which order by lot) as n from ({lowest}) as dyetest_lowest"
        lacking: list[set[int]] = [set() for _ in groups]
        for at, lot in self._db.fetch(f"select which, lot from ({ranked}) as dyetest_n where n <= {_MOST_PERIODS + 1}"):
            lacking[int(at)].add(int(lot))
        return lacking

    def _add_rows_of(self, fault: Fault) -> bool:
        """All the entities that its `where` chooses, or a few if they are many. Returns whether it was all."""
        sources = {name: f"{rows} as dyetest_rows" for name, rows in self._with_lots.items()}
        lots = self._lots_of(fault, sources, _MOST_NAMED_ENTITIES + 1)
        most = min(_MOST_NAMED_ENTITIES, max(self._family.entities * self._family.share, LEAST_ENTITIES))
        is_all = lots is not None and len(lots) <= most
        self._extra.update(sorted(lots or [])[: None if is_all else _ENTITIES_FOR_A_WIDE_FAULT])
        return is_all

    def _lots_of(self, fault: Fault, sources: dict[str, str], most: int) -> set[int] | None:
        """None if the database can't run the `where`. The planner reports one that is wrong."""
        tables = {
            name: replace(self._baseline.tables[name], source=f"dyetest_{at}_rows") for at, name in self._numbered
        }
        name = self._baseline.scope.aliases[fault.input]
        real = {tables[one].source: member.source for one, member in self._survey.inputs.items()}
        real[tables[name].source] = sources[name]
        lot = "1" if sources is self._drawn else "dyetest_lot"
        named, own = by_name(tables[name], tables, str(fault.where)), tables[name].name.replace('"', '""')
        query = f'{named} select distinct {lot} as lot from "{own}" where ({fault.where}\n) order by 1 limit {most}'
        with suppress(duckdb.Error):
            return self._lots(f"select lot from ({self._db.translated(query, real)}) as dyetest_lots")
        return None

    @property
    def _numbered(self) -> list[tuple[int, str]]:
        return list(enumerate(self._survey.inputs))

    def _lots(self, query: str) -> set[int]:
        return {int(lot) for (lot,) in self._db.fetch(query)}

    def _keep_rows(self) -> None:
        extra = sorted(lot for lot in self._extra if lot >= self._below)
        kept = f"dyetest_lot < {self._below}" + f" or dyetest_lot in ({', '.join(map(str, extra))})" * bool(extra)
        for at, name in self._numbered:
            if name in self._with_lots:
                columns = ", ".join(map(self._db.quote, self._survey.inputs[name].columns))
                select = f"select {columns} from {self._with_lots[name]} as dyetest_rows where {kept}"
                self._drawn[name] = self._store(f"drawn_{at}", select)
