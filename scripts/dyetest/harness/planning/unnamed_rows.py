"""A sweep's `where` goes into files that are shared. This makes it choose the same rows without naming a value."""

import re
from collections.abc import Callable

from dyetest.common.sql import Connection, literal, plain, quote
from dyetest.harness.changes.rows import by_name
from dyetest.harness.planning.roles import Roles

MayName = Callable[[str, str, str], bool]
"""Whether a plan may hold this input's, column's value."""

_TEXT = r"'((?:[^']|'')*)'"
_LOT = re.compile(r"(left\(md5\(concat_ws\('\|', '[0-9a-f]{6}', .*?\), 12\)) (<=|=) '([0-9a-f]{12})'")


def without_values(
    db: Connection, roles: Roles, where: str, about: str, may_name: MayName, bites: str = "true"
) -> tuple[str, str]:
    """`where` and `about` are as `choose_rows` writes them, in this release or an earlier one."""
    timed = roles.timed
    if timed and timed.period and (found := re.search(rf"{re.escape(timed.period.expression)} (>?=) {_TEXT}", where)):
        label = found[2].replace("''", "'")
        if not may_name(timed.name, timed.period.column.name, label):
            # A middle period is counted from the oldest, so that new data does not move it.
            table = roles.table.name if timed is roles else timed.name
            ranked = _by_rank(db, timed, table, timed.period.expression, label, "the newest " in about)
            where = where[: found.start(2) - 1] + ranked + where[found.end() :]
            about = re.sub(rf"the (\w+) {re.escape(label)}", r"a middle \1", about)

    for name in roles.columns:
        found = re.search(rf"(^|(?<= and )){re.escape(plain(name))} = {_TEXT}", where)
        if found and not may_name(roles.name, name, value := found[2].replace("''", "'")):
            # Among other rows, a key's rank means another row. It must still be one of these.
            among = f"{where[: found.start()]}true" if name in roles.key else None
            ranked = _by_rank(db, roles, roles.table.name, plain(name), value, name not in roles.key, among)
            where = where[: found.start(2) - 1] + ranked + where[found.end() :]

    # A row's digest would give its key away to a guess.
    if (found := _LOT.search(where)) and not may_name(roles.name, "", found[3]):
        lot, operator, last = found.groups()
        among = f"{where[: found.start()]}({bites})"
        if operator == "=":
            chosen = f"= {_by_rank(db, roles, roles.table.name, lot, last, False, among)}"
        else:
            chosen = f"< '{_just_above(db, roles, lot, last, among)}'"
        where = f"{where[: found.start()]}{lot} {chosen}{where[found.end() :]}"
    return where, about


def _by_rank(
    db: Connection, roles: Roles, table: str, expression: str, value: str, from_top: bool, among: str | None = None
) -> str:
    """A query that finds the value again. NULL if no row has it any more."""
    order, ahead = ("desc", ">") if from_top else ("asc", "<")
    rows = quote(table) + (f" where {among}" if among else "")
    ranked = f"select distinct {expression} from {rows} order by 1 {order} nulls last"
    named = by_name(roles.table, roles.owners_tables | {table: roles.table}, ranked)
    counts = ", ".join(f"count(*) filter (v {operator} {literal(value)})" for operator in (ahead, "="))
    offset, is_there = db.execute(f"{named} select {counts} from ({ranked}) as t (v)").fetchall()[0]
    return f"({ranked} limit 1 offset {offset})" if is_there else "null"


def _just_above(db: Connection, roles: Roles, lot: str, last: str, among: str) -> str:
    """The shortest bound between this digest and the next. It tells no more than how many rows are chosen."""
    named, table = by_name(roles.table, roles.owners_tables, among), quote(roles.table.name)
    query = f"{named} select coalesce(min({lot}), 'g') from {table} where {among} and {lot} > '{last}'"
    following = str(db.execute(query).fetchall()[0][0])
    return next(following[:size] for size in range(1, 13) if following[:size] > last)
