"""Which inputs are sampled together, and by what entity. Only counts leave the database."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import duckdb

from dyetest.common.column_names import IDENTIFIER
from dyetest.common.sql import Columns, family, find_column
from dyetest.databases.base import Database
from dyetest.harness.changes.fields import container_of
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.config import Config, Hints, Link
from dyetest.harness.planning.lineage import Lineage
from dyetest.harness.planning.roles import hinted_references, is_named_after, points_at

LEAST_ENTITIES = 30
_ROWS_TO_CHECK = 1000
_A_DAY = re.compile(r"date|day|month|period|calendar", re.I)


@dataclass(frozen=True)
class Member:
    name: str
    source: str
    """Where the database has all its rows."""
    columns: Columns
    rows: int
    key: str | None
    hints: Hints


@dataclass
class Family:
    root: Member
    entity: str | None
    """The root's column. None where each row stands alone."""
    entities: int
    share: float
    parts: list[tuple[Member, Link]] = field(default_factory=list)
    """The inputs whose rows follow a parent's into the sample, parents first."""

    @property
    def members(self) -> list[Member]:
        return [self.root, *(member for member, _ in self.parts)]


class Survey:
    def __init__(self, db: Database, baseline: Baseline, config: Config, sources: dict[str, str]) -> None:
        self._db, self._baseline, self._lineage = db, baseline, Lineage(baseline)
        hinted = {baseline.scope.aliases[name]: hints for name, hints in config.inputs.items()}
        self._tested_keys = list(self._lineage.keys())
        self.inputs = {
            name: self._member(name, sources[name], hinted.get(name, Hints())) for name in baseline.topmost_inputs()
        }
        self.links: list[Link] = []

    def families(self, large: list[str], rows: int, old_shares: dict[str, float]) -> list[Family]:
        """The largest input first. `links` is known afterwards."""
        self.links = [link for link in dict.fromkeys(self._possible_links()) if self._holds(link)]
        families, free = [], dict(self.inputs)
        for name in sorted(large, key=lambda name: (-self.inputs[name].rows, name)):
            if name in free:
                share = old_shares.get(name) or rows / free[name].rows
                families.append(self._family(free[name], share, free))
        return families

    def _family(self, root: Member, share: float, free: dict[str, Member]) -> Family:
        chain = [root]
        while links := [
            link
            for link in self.links
            if link.child == chain[-1].name
            and link.parent in free.keys() - {member.name for member in chain}
            and free[link.parent].rows * share >= LEAST_ENTITIES
            and not _A_DAY.search(link.key)
        ]:
            best = max(links, key=lambda link: (self._is_windowed(link.child, link.column), free[link.parent].rows))
            chain.append(free[best.parent])
        root = chain[-1]
        # A large root may itself be the history of something, as orders are of customers that have no table.
        entity, entities = self._entity(root, share) if root.rows > share * chain[0].rows else (root.key, root.rows)
        found = Family(root, entity, entities, share)
        del free[root.name]
        if entity and entity != root.key:
            for other in free.values():
                if column := find_column(other.columns, entity):
                    link = Link(other.name, column, root.name, entity)
                    self.links += [link] * (link not in self.links and self._holds(link))
        while joining := [link for link in self.links if link.child in free and link.parent in _names(found)]:
            # Items belong to their order, even if they name its customer too, so the smaller inputs join first.
            link = min(joining, key=lambda link: (free[link.child].rows, -self.inputs[link.parent].rows))
            found.parts.append((free.pop(link.child), link))
        return found

    def _entity(self, root: Member, share: float) -> tuple[str | None, int]:
        if hinted := find_column(root.columns, root.hints.entity or ""):
            return hinted, self._distinct(root, hinted)
        in_keys = {column for name, key in self._tested_keys if name == root.name and len(key) > 1 for column in key}
        in_keys |= {find_column(root.columns, name) or "" for name in root.hints.key or []}
        ranked = []
        for name, own in root.columns.items():
            is_label = (family(own) in ("integer", "text") or own == "UUID") and not _A_DAY.search(name)
            is_windowed = self._is_windowed(root.name, name)
            if name != root.key and is_label and (is_windowed or name in in_keys or IDENTIFIER.search(name)):
                distinct = self._distinct(root, name)
                if distinct * share >= LEAST_ENTITIES:
                    ranked.append((is_windowed, distinct < root.rows, distinct, name))
        return (max(ranked)[3], max(ranked)[2]) if ranked else (root.key, root.rows)

    def _is_windowed(self, name: str, column: str) -> bool:
        """Whether a model looks at the history of this column's values. Staging may have added `_id` to its name."""
        baseline = self._baseline
        sql = " ".join(baseline.run_of(node.id).sql for node in baseline.below(set(baseline.scope.inputs[name].ids)))
        windows = " ".join(re.findall(r"partition\s+by\s+(.*?)(?:order\s+by|\))", sql.lower(), re.S))
        return not {column.lower(), f"{column.lower()}_id"}.isdisjoint(re.findall(r"\w+", windows))

    def _distinct(self, member: Member, column: str) -> int:
        return int(self._db.fetch(f"select count(distinct {self._db.quote(column)}) from {member.source}")[0][0])

    def _member(self, name: str, source: str, hints: Hints) -> Member:
        content = self._baseline.contents[min(self._baseline.scope.inputs[name].ids)]
        keys = [hints.key] if hints.key else [key for owner, key in self._tested_keys if owner == name]
        guesses = [key[0] for key in keys if len(key) == 1] + ["id"]
        guesses += [column for column in content.columns if IDENTIFIER.search(column) and is_named_after(column, name)]
        key = next(filter(None, (find_column(content.columns, guess) for guess in guesses)), None)
        first = next(iter(content.columns))
        if key is None and IDENTIFIER.search(first):
            some = f"(select {self._db.quote(first)} as v from {source} limit {_ROWS_TO_CHECK}) as dyetest_first"
            key = None if self._db.fetch(f"select count(*) - count(distinct v) from {some}")[0][0] else first
        return Member(name, source, content.columns, content.rows or 0, key, hints)

    def _possible_links(self) -> Iterator[Link]:
        tested = list(self._lineage.references())
        for child in self.inputs.values():
            if child.hints.references is not None:
                hinted = hinted_references(self._baseline, self._baseline.tables, child.name, self._of_columns(child))
                yield from (Link(child.name, column, *end) for column, end in hinted.items() if end[0] in self.inputs)
                continue
            for parent in self.inputs.values():
                for column in child.columns if parent.key and parent is not child else ():
                    assert parent.key
                    is_tested = ((child.name, column), (parent.name, parent.key)) in tested
                    # Of two tables with the same key, the one that the key is named after is the parent.
                    is_named = is_named_after(column, parent.name) or (
                        column != child.key and points_at(column, parent.name, parent.key)
                    )
                    if is_tested or is_named:
                        yield Link(child.name, column, parent.name, parent.key)

    def _of_columns(self, child: Member) -> dict[str, str]:
        """Its hinted references. A sample is drawn by whole columns, so those from or to a field are passed over."""
        tables, aliases = self._baseline.tables, self._baseline.scope.aliases

        def is_a_field(place: str) -> bool:
            owners = (alias for alias in aliases if place.startswith(f"{alias}.") and aliases[alias] in tables)
            return any(container_of(tables[aliases[alias]], place[len(alias) + 1 :]) for alias in owners)

        hints = (child.hints.references or {}).items()
        return {column: to for column, to in hints if not (is_a_field(f"{child.name}.{column}") or is_a_field(to))}

    def _holds(self, link: Link) -> bool:
        db, child, parent = self._db, self.inputs[link.child], self.inputs[link.parent]
        if child is parent or family(child.columns[link.column]) in ("date", "timestamp"):
            return False
        column, key = comparable_ends(db, link, self.inputs)
        some = f"select {column} as v from {child.source} as dyetest_child where {column} is not null"
        some = f"(select distinct v from ({some} limit {_ROWS_TO_CHECK}) as dyetest_first) as dyetest_some"
        found = f"select count(distinct v) from {parent.source} as dyetest_parent inner join {some} on v = {key}"
        try:
            return bool(db.fetch(found)[0][0] >= 0.5 * db.fetch(f"select count(*) from {some}")[0][0] > 0)
        except duckdb.Error:
            return False


def comparable_ends(db: Database, link: Link, inputs: dict[str, Member]) -> tuple[str, str]:
    """A link's columns in the tables `dyetest_child` and `dyetest_parent`, as text unless their types compare."""
    own, other = inputs[link.child].columns[link.column], inputs[link.parent].columns[link.key]
    column, key = f"dyetest_child.{db.quote(link.column)}", f"dyetest_parent.{db.quote(link.key)}"
    is_alike = own == other or family(own) == family(other) == "integer"
    return (column, key) if is_alike else (db.as_text(column), db.as_text(key))


def _names(found: Family) -> set[str]:
    return {member.name for member in found.members}
