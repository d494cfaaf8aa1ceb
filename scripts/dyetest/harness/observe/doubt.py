"""Whether a fault changed a model that also varies by itself."""

from collections.abc import Iterator
from math import isfinite, sqrt

import duckdb

from dyetest.databases.base import Database, Surplus
from dyetest.databases.content import Content
from dyetest.harness.model.comparison import Likeness
from dyetest.harness.model.variation import Variation

_FAR_BEYOND = 5
"""A figure has changed when it moves this many times as far as it does between clean builds."""
_SHARE_BY_CHANCE = 0.2


def compare(
    db: Database, source: str, now: Content, copy: str | None, clean: Content, variation: Variation
) -> Likeness:
    """For a relation that does not read like the first clean build, of which `copy` has the rows."""
    if not variation.is_comparable or not copy:
        return "changed" if _count_moved(now.rows or 0, variation.row_counts, True) else "unknown"
    if now.rows is None or now.shape != clean.shape:
        return "changed"
    varying = frozenset({*variation.columns, *variation.stamps})
    if variation.steady_digest is None:
        if _count_moved(now.rows, variation.row_counts, variation.by_chance):
            return "changed"
    elif now.rows != clean.rows or db.measure(source, clean, varying).digest != variation.steady_digest:
        return "changed"
    try:
        found = set(_by_column(db, source, copy, clean, variation, clean.columns.keys() - varying))
    except duckdb.Error:
        return "unknown"
    if "changed" in found:
        return "changed"
    return "unknown" if "unknown" in found or now.rows not in variation.row_counts else "same"


def _by_column(
    db: Database, source: str, copy: str, clean: Content, variation: Variation, steady: set[str]
) -> Iterator[Likeness]:
    by_chance, totals = variation.by_chance, {}
    if variation.columns:
        totals = db.totals(source, {name: clean.columns[name] for name in variation.columns})
    for name, column in variation.columns.items():
        filled, total = totals[name]
        if (
            _count_moved(filled, column.filled, by_chance)
            and (column.rows is not None or 0 in (filled, *column.filled))
        ) or (total is not None and column.sums and _sum_moved(total, column.sums, by_chance)):
            yield "changed"
        elif column.rows is None:
            is_as_clean = db.row_difference(copy, source, clean.columns, [*steady, name], 0) is not None
            yield "same" if is_as_clean else "changed" if _count_moved(filled, column.filled, True) else "unknown"
        else:
            most = _FAR_BEYOND * len(column.rows) + 100
            yield _by_row(db.row_difference(copy, source, clean.columns, [*steady, name], most), column.rows, by_chance)


def _by_row(found: Surplus | None, varying: Surplus, by_chance: bool) -> Likeness:
    """Both are measured against the first clean build."""
    if found is None:
        return "changed"
    steady_lost = sum(max(surplus - max(varying.get(row, 0), 0), 0) for row, surplus in found.items())
    never_seen = sum(max(min(varying.get(row, 0), 0) - surplus, 0) for row, surplus in found.items())
    # Rows that agree by luck look steady.
    if steady_lost > (2 * len(varying) + 10 if by_chance else 0):
        return "changed"
    return "unknown" if steady_lost or never_seen else "same"


def _count_moved(count: int, clean: tuple[int, int], by_chance: bool) -> bool:
    noise = max(abs(clean[0] - clean[1]), sqrt(clean[0]) * by_chance)
    return abs(count - clean[0]) > _FAR_BEYOND * noise or (count == 0 and min(clean) > 0 and noise < min(clean) / 2)


def _sum_moved(total: float, clean: tuple[float, float], by_chance: bool) -> bool:
    if not all(map(isfinite, (total, *clean))):
        return isfinite(total) != isfinite(clean[0])
    # Two draws may fall close together, and a float sum's last digits move with the order of its rows.
    slack = abs(clean[0]) * (_SHARE_BY_CHANCE if by_chance else 1e-9)
    return abs(total - clean[0]) > _FAR_BEYOND * abs(clean[0] - clean[1]) + slack
