"""Whether a query's rows on the sample are rows that it has on the whole data too. What isn't understood, mixes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import duckdb
from sqlglot import exp

from dyetest.harness.model.sample import Domain

_KEEP_A_KEY = (exp.Alias, exp.Cast, exp.Paren, exp.Trim, exp.Upper, exp.Lower)


class Mixes(Exception):
    """The query combines rows of several entities, of which the sample has only some."""


@dataclass
class Part:
    """A relation of which the sample has some rows, each as it really is. A whole relation is None."""

    bound: dict[str, Domain] = field(default_factory=dict)
    refers: dict[str, Domain] = field(default_factory=dict)

    def named(self, table: str) -> "Part":
        return Part(*({f"{table}.{name}": end for name, end in side.items()} for side in (self.bound, self.refers)))


Ctes = dict[str, Part | None]


class Locality:
    def __init__(self, part_of: Callable[[exp.Table], Part | None]) -> None:
        """`part_of` raises Mixes for a table that is mixed or unknown."""
        self._part_of = part_of

    def of(self, query: Any, ctes: Ctes) -> Part | None:
        """For a query whose columns are qualified."""
        if not isinstance(query, exp.Select | exp.SetOperation | exp.Subquery):
            return self._source(query, ctes)
        ctes = self._with(query, ctes)
        if isinstance(query, exp.Select):
            part = self._select(query, ctes)
        else:
            part = self._combined(query, ctes) if isinstance(query, exp.SetOperation) else self.of(query.this, ctes)
        if part and any(query.args.get(clause) for clause in ("limit", "offset", "sample", "pivots")):
            raise Mixes
        if isinstance(query, exp.Subquery) and query.args.get("joins"):
            raise Mixes
        return part

    def _with(self, query: Any, ctes: Ctes) -> Ctes:
        for cte in query.ctes:
            ctes = ctes | {cte.alias: self.of(cte.this, ctes)}
        return ctes

    def _select(self, select: exp.Select, ctes: Ctes) -> Part | None:
        rows = self._joined(select, ctes)
        self._check_subqueries(select, ctes, rows)
        if rows is None:
            return None
        own = list(_own_nodes(select))
        group, distinct = select.args.get("group"), select.args.get("distinct")
        keys = [node.args.get("partition_by") or [] for node in own if isinstance(node, exp.Window)]
        if group or any(_is_aggregate(node) and not node.find_ancestor(exp.Window) for node in own):
            keys.append([] if not group else select.selects if group.args.get("all") else group.expressions)
        if distinct:
            keys.append(distinct.args["on"].expressions if distinct.args.get("on") else select.selects)
        if not all(any(_name(key) in rows.bound for key in some) for some in keys):
            raise Mixes
        names = {value.alias_or_name: _name(value) for value in select.selects}
        return Part(
            *({new: side[old] for new, old in names.items() if old in side} for side in (rows.bound, rows.refers))
        )

    def _combined(self, query: Any, ctes: Ctes) -> Part | None:
        left, right = self.of(query.this, ctes), self.of(query.expression, ctes)
        if left is None and right is None:
            return None
        names = query.this.named_selects
        pairs = zip(names, names if query.args.get("by_name") else query.expression.named_selects, strict=False)
        ours, theirs = (side.bound if side else {} for side in (left, right))
        bound = {one: ours[one] for one, other in pairs if one in ours and ours[one] == theirs.get(other)}
        if not bound and (query.args.get("distinct") or not isinstance(query, exp.Union)):
            raise Mixes
        return Part(bound)

    def _joined(self, select: exp.Select, ctes: Ctes) -> Part | None:
        """The rows after FROM, whose columns are named `table.column`."""
        start = next((clause for clause in select.args.values() if isinstance(clause, exp.From)), None)
        rows = self._named(start.this, ctes) if start else None
        for join in select.args.get("joins") or []:
            other, side = self._named(join.this, ctes), join.side
            is_filter = join.kind in ("SEMI", "ANTI")
            if (rows or other) and join.method == "POSITIONAL":
                raise Mixes
            if rows and other:
                conditions = [join.args.get("on"), None if side else select.args.get("where")]
                rows = _matched(rows, other, list(_equal_columns(*conditions)), side or "LEFT" * is_filter)
            elif (rows and side in ("RIGHT", "FULL")) or (other and (side in ("LEFT", "FULL") or is_filter)):
                raise Mixes  # A whole table's rows would find no partner, only because the sample lacks it.
            elif other and join.method == "ASOF":
                raise Mixes
            else:
                rows = rows or other
        return rows

    def _named(self, source: Any, ctes: Ctes) -> Part | None:
        part = self.of(source, ctes)
        return part and (Part() if source.alias_column_names else part.named(source.alias_or_name))

    def _source(self, source: Any, ctes: Ctes) -> Part | None:
        if not (isinstance(source, exp.Table) and isinstance(source.this, exp.Identifier)):
            # Such as unnest() or a series of days.
            if any(self.of(inner, ctes) for inner in source.find_all(exp.Select)) or source.args.get("joins"):
                raise Mixes
            return None
        part = ctes[source.name] if source.name in ctes and not source.db else self._part_of(source)
        if source.args.get("joins") or (part and (source.args.get("pivots") or source.args.get("sample"))):
            raise Mixes
        return part

    def _check_subqueries(self, select: exp.Select, ctes: Ctes, rows: Part | None) -> None:
        """One that reads the sample must look only at the entity of the row that asks."""
        for inner in (node for node in _own_nodes(select) if isinstance(node, exp.Query)):
            query = inner.unnest()
            if rows and isinstance(query, exp.Select):
                known = self._with(query, ctes)
                read = self._joined(query, known)
                if read and _share_an_entity(rows, read, list(_equal_columns(query.args.get("where")))):
                    self._check_subqueries(query, known, read)
                    continue
            if part := self.of(query, ctes):
                asked = rows and isinstance(inner.parent, exp.In) and rows.bound.get(_name(inner.parent.this))
                if not asked or asked not in part.bound.values():
                    raise Mixes


def _matched(left: Part, right: Part, equal: list[tuple[str, str]], side: str) -> Part:
    if _share_an_entity(left, right, equal):
        return Part(left.bound | right.bound, left.refers | right.refers)
    for child, parent, sides in ((left, right, ("", "LEFT")), (right, left, ("", "RIGHT"))):
        if side in sides and any(a in child.refers and child.refers[a] == parent.bound.get(b) for a, b in equal):
            return Part(child.bound, child.refers | parent.bound)
    raise Mixes


def _share_an_entity(one: Part, other: Part, equal: list[tuple[str, str]]) -> bool:
    return any(a in one.bound and one.bound[a] == other.bound.get(b) for a, b in equal)


def _equal_columns(*conditions: Any) -> Iterator[tuple[str, str]]:
    """Each pair comes both ways round."""
    for condition in filter(None, conditions):
        if isinstance(condition, exp.Where | exp.Paren | exp.And):
            yield from _equal_columns(condition.this, condition.args.get("expression"))
        elif isinstance(condition, exp.EQ | exp.NullSafeEQ):
            yield _name(condition.this), _name(condition.expression)
            yield _name(condition.expression), _name(condition.this)


def _name(value: Any) -> str:
    while isinstance(value, _KEEP_A_KEY):
        value = value.this
    return f"{value.table}.{value.name}" if isinstance(value, exp.Column) else ""


def _own_nodes(select: exp.Select) -> Iterator[Any]:
    """Down to its subqueries, and without its CTEs and the tables that it reads."""
    for clause in select.iter_expressions():
        start = clause.args.get("on") if isinstance(clause, exp.Join) else clause
        if start and not isinstance(start, exp.With | exp.From):
            yield from start.walk(prune=lambda node: isinstance(node, exp.Query))


def _is_aggregate(node: Any) -> bool:
    return isinstance(node, exp.AggFunc | exp.WithinGroup | exp.Filter | exp.List) or (
        isinstance(node, exp.Anonymous) and node.name.lower() in _aggregates()
    )


@cache
def _aggregates() -> frozenset[str]:
    """sqlglot does not know them all. Most of the others have the same name on every database."""
    with duckdb.connect() as db:
        found = db.execute("select function_name from duckdb_functions() where function_type = 'aggregate'").fetchall()
    return frozenset(name for (name,) in found) | {"every", "jsonb_agg", "json_agg", "wavg", "weighted_avg", "geomean"}
