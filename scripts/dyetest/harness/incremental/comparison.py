"""Comparing a model's loaded rows with those of a full refresh. Stamps, ties and float noise are no difference."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from math import isclose

from dyetest.common.sql import family, find_column
from dyetest.databases.base import Database
from dyetest.dbt.graph import Node
from dyetest.harness.execute.series import seen_with
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.differences import Mismatch
from dyetest.harness.model.reading import is_numbered, stamps_of
from dyetest.harness.observe.doubt import compare
from dyetest.harness.observe.shapes import shape_of


class Incomparable(Exception):
    """The message says why."""


def keeps_history(baseline: Baseline, model: Node) -> bool:
    """Whether it is meant to hold more than a full refresh gives."""
    assert model.increment
    columns = baseline.contents[model.id].columns
    days = {
        name.lower() for name in stamps_of(baseline, model, columns) if family(columns[name]) in ("date", "timestamp")
    }
    return model.increment.survives_refresh or any(name.lower() in days for name in model.increment.unique_key)


@dataclass
class Comparison:
    db: Database
    baseline: Baseline
    adding: Baseline
    """With the SQL of an incremental run."""
    model: Node
    loaded: str
    full: str

    def mismatch(self) -> Mismatch | None:
        db = self.db
        self._right = db.measure(self.full)
        self._found = db.measure(self.loaded, self._right)
        if self._found.reads_like(self._right):
            return None
        ignored = self._stamps() | self._numberings()
        if variation := self.baseline.variations.get(self.model.id):
            varying = frozenset({*variation.columns, *variation.stamps, *ignored})
            steady = None if variation.steady_digest is None else db.measure(self.full, None, varying).digest
            variation = replace(variation, stamps=variation.stamps | ignored, steady_digest=steady)
            if compare(db, self.loaded, self._found, self.full, self._right, variation) != "changed":
                if steady is None:
                    raise Incomparable("Its rows differ between two full refreshes. Break its ties in ORDER BY.")
                return None
            ignored |= variation.stamps
        names = [name for name in self._right.columns if name not in ignored]
        # After a full refresh, a column may be new to the table.
        shared = [name for name in names if name in self._found.columns]
        lost, gained = self._surplus(shared)
        if shared == names and not (lost or gained):
            return None
        key = self._key(shared)
        by_key = self._surplus(key)
        columns = [name for name in names if name not in shared or self._surplus([*key, name]) != by_key]
        if by_key == (0, 0) and self._is_float_noise(columns):
            return None
        declared = self._declared_key()
        return Mismatch(
            rows_lost=lost,
            rows_gained=gained,
            key=key,
            keys_lost=by_key[0],
            keys_gained=by_key[1],
            columns=columns,
            blanked=[
                name
                for name in columns
                if name in shared and self._nulls(self.loaded, name) > self._nulls(self.full, name)
            ],
            ignored=ignored,
            only_repeats=gained > lost == 0 and self._surplus(shared, "distinct") == (0, 0),
            key_has_nulls=any(self._nulls(self.loaded, name) for name in declared),
            key_repeats=bool(declared) and not self._is_unique(self.full, declared),
        )

    def _stamps(self) -> frozenset[str]:
        """An incremental run may keep the time at which it first saw a row, and so read it from the table."""
        columns = self._right.columns
        always = stamps_of(self.adding, self.model, columns)
        stamps = stamps_of(self.baseline, self.model, columns)
        return frozenset(name for name in stamps if name in always or family(columns[name]) in ("date", "timestamp"))

    def _numberings(self) -> frozenset[str]:
        """Any numbers will do for a surrogate key, as long as they tell the rows apart."""
        numbered = (name for name in self._found.columns if is_numbered(self.baseline, self.model.id, name))
        return frozenset(name for name in numbered if self._is_unique(self.loaded, [name]))

    def _declared_key(self) -> list[str]:
        assert self.model.increment
        found = [find_column(self._found.columns, name) for name in self.model.increment.unique_key]
        return [name for name in found if name] if all(found) else []

    def _key(self, shared: list[str]) -> list[str]:
        declared = self._declared_key()
        if declared and set(declared) <= set(shared) and self._is_unique(self.full, declared):
            return declared
        shape = shape_of(self.db, seen_with(self.baseline, self.db, {self.model.id: self.full}), self.model)
        return [name for name in shape.key if name in shared]

    def _is_unique(self, table: str, names: list[str]) -> bool:
        listed = ", ".join(map(self.db.quote, names))
        return not self.db.fetch(f"select 1 from {table} group by {listed} having count(*) > 1 limit 1")

    def _nulls(self, table: str, name: str) -> int:
        return int(self.db.fetch(f"select count(*) - count({self.db.quote(name)}) from {table}")[0][0])

    def _surplus(self, names: Collection[str], distinct: str = "") -> tuple[int, int]:
        """By these columns, the rows that only the full refresh has, and those that only the loads gave."""
        both = " union all ".join(
            f"select {distinct} {self.db.row_hash(content.columns, set(names), self._right.columns)} as hashed, "
            f"{weight} as weight from {table}"
            for table, content, weight in ((self.full, self._right, 1), (self.loaded, self._found, -1))
        )
        weights = f"(select sum(weight) as n from ({both}) as dyetest_rows group by hashed) as dyetest_weights"
        sums = ", ".join(f"sum(case when n {sign} 0 then abs(n) else 0 end)" for sign in "><")
        lost, gained = self.db.fetch(f"select {sums} from {weights}")[0]
        return int(lost or 0), int(gained or 0)

    def _is_float_noise(self, names: list[str]) -> bool:
        """Among many floats, a few round differently though they are all but equal."""
        columns = {name: self._right.columns[name] for name in names}
        if not columns or any(
            family(own) != "float" or name not in self._found.columns for name, own in columns.items()
        ):
            return False
        right, found = (self.db.totals(table, columns) for table in (self.full, self.loaded))
        is_few = (
            self._surplus([*self._key(list(self._right.columns)), *names])[0] <= 1 + (self._right.rows or 0) / 10_000
        )
        return is_few and all(isclose(right[name][1] or 0, found[name][1] or 0, rel_tol=1e-12) for name in columns)
