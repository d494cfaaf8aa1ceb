"""In a worker: how the models' rows differ from those of the base's build. All rows count, whatever was sampled."""

from collections.abc import Collection, Mapping, Set
from contextlib import suppress
from copy import copy
from dataclasses import replace

import duckdb

from dyetest.common.sql import family
from dyetest.databases.base import Database
from dyetest.databases.content import Content
from dyetest.dbt.graph import Node
from dyetest.harness.execute.executors import Executors
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.comparison import Comparison, Likeness, Slice
from dyetest.harness.model.effects import Effect, Shape
from dyetest.harness.model.weights import headline_first
from dyetest.harness.observe.doubt import compare
from dyetest.harness.observe.impact import measure_impact, month_in
from dyetest.harness.observe.samples import sample_difference

_MOST_GROUPINGS, _SAMPLE_ROWS = 4, 5


def compare_builds(
    executors: Executors, old: Baseline, former: Mapping[str, str], served: Set[str]
) -> tuple[Comparison, ...]:
    """Of every model and input that both have built. `former` has the id that each had."""
    new = executors.baseline
    db, copies = executors.site.beside(new.whole, old.whole)
    pair = _Pair(
        db,
        old,
        new,
        {node: former[node] for node in new.whole.contents if former.get(node) in old.whole.contents},
        copies,
    )
    return tuple(pair.compared(node, node.id in served) for node in pair.nodes)


class _Pair:
    def __init__(
        self, db: Database, old: Baseline, new: Baseline, former: dict[str, str], copies: Mapping[str, str]
    ) -> None:
        self._db, self._after = db, new.whole.contents
        self._before = {node: old.whole.contents[was] for node, was in former.items()}
        self._stamps = {
            node: old.variations[was].stamps & new.variations[node].stamps
            for node, was in former.items()
            if was in old.variations and node in new.variations
        }
        # The base stands in the place of the clean build, and the pull request's copies in that of a change.
        project = copy(new.project)
        project.nodes = dict(project.nodes)
        for node in project.in_order(new.whole.copies.keys()):
            project.nodes[node.id] = replace(
                node, relation=node.relation and replace(node.relation, spelt=new.whole.copies[node.id])
            )
        self.nodes = project.in_order(former.keys())
        self._base = replace(
            new.whole,
            project=project,
            scope=replace(new.scope, served=former.keys()),
            contents={
                node: _in_columns_of(before, self._after[node], self._stamps.get(node, ()))
                for node, before in self._before.items()
            },
            copies={node: copies[was] for node, was in former.items() if was in copies and node in new.whole.copies},
            variations={
                node: old.whole.variations[was]
                for node, was in former.items()
                if was in old.variations and not old.variations[was].is_only_stamps
            },
        )

    def compared(self, node: Node, is_served: bool) -> Comparison:
        found = Comparison(node.id, self._likeness(node))
        if found.likeness == "changed" and is_served and node.id in self._base.copies:
            self._measure(node, found)
        return found

    def _likeness(self, node: Node) -> Likeness:
        before, after, base = self._before[node.id], self._after[node.id], self._base
        if before.rows is None or after.rows is None:
            return "unknown" if before.rows == after.rows else "changed"
        if before.reads_like(after):
            return "same"
        if node.id not in base.copies:
            return "changed"
        shared, variation = base.contents[node.id], base.variations.get(node.id)
        one, other = self._digests(node, shared.columns.keys())
        if one.reads_like(other):
            return "same"
        if variation:
            if not before.columns.keys() <= after.columns.keys():
                return "unknown"
            variation = replace(variation, stamps=variation.stamps | (after.columns.keys() - before.columns.keys()))
            return compare(self._db, str(node.relation), other, base.copies[node.id], shared, variation)
        return "changed"

    def _digests(self, node: Node, names: Set[str]) -> list[Content]:
        before = self._before[node.id]
        others = frozenset({*before.columns, *self._after[node.id].columns} - names)
        measured = (self._db.measure(source, before, others) for source in self._sources(node))
        return [replace(one, columns={name: one.columns[name] for name in names}) for one in measured]

    def _sources(self, node: Node) -> tuple[str, str]:
        return self._base.copies[node.id], str(node.relation)

    def _measure(self, node: Node, found: Comparison) -> None:
        db, base, trial, after = self._db, self._base, found.seen, self._after[node.id]
        columns = base.contents[node.id].columns
        trial.row_counts[node.id] = after.rows
        trial.columns[node.id] = {name: after.columns[name] for name in columns if name in after.columns}
        measure_impact(db, base, trial)
        if not (shape := trial.shapes.get(node.id)):
            return
        if not (trial.effects or trial.unmeasured) and shape.is_unique:
            # A float may round the other way in a digest. Row by row, the figures have a tolerance.
            one, other = self._digests(node, {name for name, own in columns.items() if family(own) != "float"})
            if one.reads_like(other):
                found.likeness = "same"
                return
        with suppress(duckdb.Error):
            found.rows_lost, found.rows_added = self._unmatched(node, [*columns])
            if shape.is_unique:
                lost, found.rows_added = self._unmatched(node, shape.key)
                found.rows_lost, found.rows_changed = lost, found.rows_lost - lost
            for headline in headline_first(base, trial.effects)[:1]:
                found.moved_most = self._moved_most(node, shape, headline)
        if base.values != "none":
            sample_difference(db, base, node, trial, _SAMPLE_ROWS)

    def _unmatched(self, node: Node, names: list[str]) -> tuple[int, int]:
        """By these columns, how many rows only the base has, and how many only the pull request."""
        before = self._before[node.id].columns
        hashes = (
            self._db.row_hash(own[node.id].columns, names, before) if names else 0
            for own in (self._before, self._after)
        )
        sides = zip(hashes, (1, -1), self._sources(node), strict=True)
        both = " union all ".join("select {} as hashed, {} as weight from {}".format(*side) for side in sides)
        surplus = f"select sum(weight) as surplus from ({both}) as dyetest_rows group by hashed"
        totals = ", ".join(f"sum(case when surplus {sign} 0 then abs(surplus) else 0 end)" for sign in "><")
        lost, added = self._db.fetch(f"select {totals} from ({surplus}) as dyetest_surplus")[0]
        return int(lost or 0), int(added or 0)

    def _moved_most(self, node: Node, shape: Shape, headline: Effect) -> Slice | None:
        """The one that has most of the change for its size."""
        db = self._db
        if headline.measure not in ("sum", "rows"):
            return None
        figure = f"sum({db.as_double(db.quote(headline.column))})" if headline.column else "count(*)"
        groups = [name for name, role in shape.roles.items() if role == "category"][:_MOST_GROUPINGS]
        found: list[tuple[float, Slice]] = []
        for column in [*[None] * bool(shape.time), *groups]:
            totals = []
            for source, own in zip(self._sources(node), (self._before, self._after), strict=True):
                value = (
                    db.as_text(db.quote(column)) if column else month_in(db, "own", shape.time, own[node.id].columns)
                )
                rows = db.fetch(f"select {value}, {figure} from {source} as own group by 1")
                totals.append({key and str(key)[: None if column else 7]: float(total or 0) for key, total in rows})
            before, after = totals
            moved = {key: abs(after.get(key, 0) - before.get(key, 0)) for key in sorted({*before, *after}, key=str)}
            if len(moved) > 1 and moved[key := max(moved, key=moved.__getitem__)]:
                size = abs(before.get(key, 0)) / (sum(map(abs, before.values())) or 1)
                place = Slice(column, key, before.get(key, 0), after.get(key, 0))
                found.append((moved[key] / sum(moved.values()) - size, place))
        return max(found, key=lambda pair: pair[0])[1] if found else None


def _in_columns_of(before: Content, after: Content, stamps: Collection[str]) -> Content:
    shared = {name: own for name, own in before.columns.items() if name in after.columns and name not in stamps}
    return replace(before, columns=shared)
