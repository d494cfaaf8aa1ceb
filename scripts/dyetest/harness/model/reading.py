"""What a model's SQL says about its columns. SQL that can't be parsed says nothing."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from dyetest.dbt.graph import Node
from dyetest.harness.model.baseline import Baseline

_OF_WHOLE_ROWS = ("to_json", "to_jsonb", "row_to_json")
SNAPSHOT_STAMPS = ("dbt_scd_id", "dbt_updated_at", "dbt_valid_from")
_NUMBERING = ("uuid", "gen_random_uuid", "nextval")


def may_read_unnamed_columns(sql: str, dialect: str) -> bool:
    """Passing on a column with `*` is not reading it. Comparing rows, or taking columns by position, is."""
    query = parsed(sql, dialect)
    if query is None:
        return bool(sql.strip())
    stars = [star.parent if isinstance(star.parent, exp.Column) else star for star in query.find_all(exp.Star)]
    passed_on = [star.parent for star in stars if not isinstance(star.parent, exp.Count)]
    by_position = query.find(exp.SetOperation, exp.Pivot) or any(one.columns for one in query.find_all(exp.TableAlias))
    return (
        bool(query.find(exp.Columns, exp.JSONFormat) or (passed_on and by_position))
        or any(not isinstance(one, exp.Select) or one.args.get("distinct") for one in passed_on)
        or any(join.method == "NATURAL" for join in query.find_all(exp.Join))
        or any(call.name.lower() in _OF_WHOLE_ROWS for call in query.find_all(exp.Anonymous))
    )


def reads_no_data(baseline: Baseline, model: str, column: str) -> bool:
    """Such as a run's id."""
    found = list(_definitions(baseline, model, column))
    return bool(found) and not any(one.find(exp.Column, exp.Query, exp.Window, exp.AggFunc) for one in found)


def stamps_of(baseline: Baseline, model: Node, columns: Iterable[str]) -> set[str]:
    """The columns that tell of the run, and not of the data."""
    of_snapshots = SNAPSHOT_STAMPS if model.materialized == "snapshot" else ()
    return {name for name in columns if name.lower() in of_snapshots or reads_no_data(baseline, model.id, name)}


def is_numbered(baseline: Baseline, model: str, column: str) -> bool:
    def numbers(one: exp.Expr) -> bool:
        if isinstance(one, exp.Add | exp.Sub | exp.Paren | exp.Window):
            return numbers(one.this) or (isinstance(one, exp.Add) and numbers(one.expression))
        return isinstance(one, exp.RowNumber | exp.Uuid | exp.NextValueFor) or (
            isinstance(one, exp.Anonymous) and one.name.lower() in _NUMBERING
        )

    return any(map(numbers, _definitions(baseline, model, column, "row_number", *_NUMBERING)))


def is_added_up(baseline: Baseline, model: str, column: str) -> bool:
    def adds(one: exp.Expr) -> bool:
        if isinstance(one, exp.Paren | exp.Coalesce | exp.Round | exp.Cast | exp.Div | exp.Mul | exp.Add | exp.Sub):
            return adds(one.this)
        return isinstance(one, exp.Sum | exp.Count | exp.Avg)

    return any(map(adds, _definitions(baseline, model, column)))


def is_no_part_of_a_total(baseline: Baseline, model: str, column: str) -> bool:
    """Such as a running total, an average, a ratio or an age."""

    def stands_alone(one: exp.Expr) -> bool:
        if isinstance(one, exp.Paren | exp.Coalesce | exp.Round | exp.Cast | exp.Floor | exp.Mul):
            return any(stands_alone(part) for part in one.iter_expressions())
        if isinstance(one, exp.Div):
            return bool(one.expression.find(exp.Column, exp.AggFunc)) or stands_alone(one.this)
        is_an_age = baseline.clock.stamp in one.sql() and isinstance(one, exp.DateDiff | exp.Sub | exp.Extract)
        is_a_total = isinstance(one, exp.Window) and isinstance(one.this, exp.Sum | exp.Count | exp.Avg)
        return is_an_age or is_a_total or isinstance(one, exp.Avg | exp.Median | exp.Stddev | exp.SafeDivide)

    computed = (one for one in _definitions(baseline, model, column) if not isinstance(one, exp.Column))
    return any(map(stands_alone, islice(computed, 1)))


def is_windowed(baseline: Baseline, model: str, column: str) -> bool:
    """Whether it comes from a window in the model's own SQL, directly or through other columns."""
    query, names = parsed(baseline.run_of(model).sql, baseline.dialect), {column.lower()}
    aliases = list(query.find_all(exp.Alias)) if query else []
    while used := [alias for alias in aliases if alias.alias.lower() in names]:
        if any(alias.find(exp.Window) for alias in used):
            return True
        names = {one.name.lower() for alias in used for one in alias.find_all(exp.Column)}
        aliases = [alias for alias in aliases if all(alias is not one for one in used)]
    return False


def reads_the_time(baseline: Baseline, model: str, column: str) -> bool:
    return any(baseline.clock.stamp in one.sql() for one in _definitions(baseline, model, column))


def made_from(baseline: Baseline, model: str, column: str) -> set[str]:
    """The names of all columns upstream that may go into it, in lower case."""
    found, waiting = set[str](), {column.lower()}
    while waiting:
        found.add(name := waiting.pop())
        read = (one.name.lower() for value in _definitions(baseline, model, name) for one in value.find_all(exp.Column))
        waiting |= {*read} - found
    return found


def _definitions(baseline: Baseline, model: str, column: str, *hints: str) -> Iterator[exp.Expr]:
    """Each expression of that name, in the model or upstream. Parsing is slow, so SQL with no hint is passed over."""
    for sql in (baseline.run_of(one).sql for one in _nearest_first(baseline, model)):
        text = sql.lower()
        is_hinted = column.lower() in text and (not hints or any(hint in text for hint in hints))
        if is_hinted and (query := parsed(sql, baseline.dialect)):
            yield from (alias.this for alias in query.find_all(exp.Alias) if alias.alias.lower() == column.lower())


def _nearest_first(baseline: Baseline, model: str) -> list[str]:
    return [model, *(node.id for node in reversed(baseline.project.in_order(baseline.project.above([model]))))]


@lru_cache(maxsize=512)
def parsed(sql: str, dialect: str) -> exp.Expr | None:
    """The same tree for every caller, so copy it before an edit."""
    try:
        query = sqlglot.parse_one(sql, dialect=dialect or None)
    except (SqlglotError, RecursionError):
        return None
    return None if isinstance(query, exp.Command) else query
