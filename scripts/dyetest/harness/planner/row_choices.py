"""Where a fault strikes and how hard, and the `where` that says so."""

from dataclasses import dataclass
from random import Random
from typing import Literal

from dyetest.common.sql import Connection, as_text, literal, plain, quote
from dyetest.harness.planner.roles import Roles

_SHARES = {"few": 0.03, "many": 0.2}


@dataclass(frozen=True)
class RowChoice:
    size: Literal["one", "few", "many", "all"]
    when: Literal["newest", "middle"] | None = None
    in_group: bool = False
    draw: int = 1
    """A large budget tries the same choice again, on other rows."""

    def __str__(self) -> str:
        parts = [self.size, "group" * self.in_group, self.when, str(self.draw) * (self.draw > 1)]
        return "_".join(filter(None, parts))


EVERYWHERE = RowChoice("all")


def row_choices_for(roles: Roles) -> list[RowChoice]:
    """The most telling first: a large fault that is missed says more than a small one."""
    if roles.period:
        newest, middle = RowChoice("all", "newest"), RowChoice("all", "middle")
        first = [
            newest,
            RowChoice("one", "middle"),
            RowChoice("few", "newest"),
            middle,
            RowChoice("all", "middle", True),
        ]
        first += [
            RowChoice("one", "newest"),
            RowChoice("few", "middle"),
            RowChoice("all", "newest", True),
            RowChoice("all", None, True),
        ]
        first += [RowChoice("many", "middle")]
    else:
        first = [RowChoice("many"), RowChoice("one"), RowChoice("few"), RowChoice("all", None, True), EVERYWHERE]
    again = [
        row_choice
        for row_choice in first
        if row_choice.size != "all" or row_choice.when == "middle" or row_choice.in_group
    ]
    row_choices = first + [RowChoice(p.size, p.when, p.in_group, draw) for draw in (2, 3) for p in again]
    has_middle = roles.period is not None and len(roles.period.labels) > 2
    row_choices = [
        row_choice
        if row_choice.when != "middle" or has_middle
        else RowChoice(row_choice.size, None, row_choice.in_group, row_choice.draw)
        for row_choice in row_choices
    ]
    return [row_choice for row_choice in dict.fromkeys(row_choices) if not row_choice.in_group or group_column(roles)]


def group_column(roles: Roles) -> str | None:
    groups = [roles.columns[name] for name in roles.categories if roles.columns[name].distinct > 1]
    return max(groups, key=lambda column: min(column.distinct, 8)).name if groups else None


def strikes_newest(db: Connection, roles: Roles, where: str) -> bool:
    """Whether a `where` that `choose_rows` once wrote picks the newest period of today's data."""
    labels = roles.period.labels[-1:] if roles.period else []
    return any(where.startswith(_period_is(db, roles, last, True, shown)) for last in labels for shown in (True, False))


def _period_is(db: Connection, roles: Roles, label: str, is_newest: bool, show_values: bool) -> str:
    assert roles.period
    expression, operator = roles.period.expression, ">=" if is_newest and not roles.period.is_exact else "="
    # A middle period is counted from the oldest, so that new data does not move it.
    return f"{expression} {operator} {_constant(db, roles, expression, label, show_values, from_top=is_newest)}"


def _constant(
    db: Connection, roles: Roles, expression: str, value: str, show_values: bool, from_top: bool = True
) -> str:
    """The value, or a query that finds it again by its rank. A digest would give it away to a guess."""
    if show_values:
        return literal(value)
    name, (order, ahead) = quote(roles.table.name), ("desc", ">") if from_top else ("asc", "<")
    ranked = f"select distinct {expression} from {name} order by 1 {order} nulls last"
    rank = f"select count(*) from ({ranked}) as t (v) where v {ahead} {literal(value)}"
    offset = db.execute(f"with {name} as (select * from {roles.table.source}) {rank}").fetchall()[0][0]
    return f"({ranked} limit 1 offset {offset})"


def choose_rows(
    db: Connection, roles: Roles, row_choice: RowChoice, bites: str, random: Random, show_values: bool
) -> tuple[str, str] | None:
    """The `where` and the same in words, or None if the fault would change nothing there."""
    conditions: list[str] = []
    words = []
    by_name = "" if show_values else f"with {quote(roles.table.name)} as (select * from {roles.table.source})"

    def fetch(select: str, rest: str = "") -> list[tuple[str, ...]]:
        chosen = " and ".join([*conditions, f"({bites})"])
        return db.execute(f"{by_name} select {select} from {roles.table.source} where {chosen} {rest}").fetchall()

    if roles.period and row_choice.when:
        labels = roles.period.labels[-1:] if row_choice.when == "newest" else roles.period.labels[1:-1]
        if len(labels) > 1 and bites != "true":
            affected = {label for (label,) in fetch(f"distinct {as_text(roles.period.expression)}")}
            labels = [label for label in labels if label in affected]
        if not labels:
            return None
        label = random.choice(labels)
        conditions.append(_period_is(db, roles, label, row_choice.when == "newest", show_values))
        span = "period" if roles.period.is_exact else roles.period.grain
        words.append(
            f"the newest {span}"
            if row_choice.when == "newest"
            else f"the {span} {label}"
            if show_values
            else f"a middle {span}"
        )
    if row_choice.in_group and (group := group_column(roles)):
        values = [value for (value,) in fetch(f"distinct {as_text(plain(group))}", "order by 1") if value is not None]
        if not values:
            return None
        conditions.append(f"{plain(group)} = {_constant(db, roles, plain(group), random.choice(values), show_values)}")
        words.insert(0, f"one {group}")
    total = int(fetch("count(*)")[0][0])
    wanted = {"one": 1, "all": total}.get(row_choice.size) or max(2, round(total * _SHARES.get(row_choice.size, 0)))
    # Part of a period that turns out to be all of it would be another fault under a wrong name.
    if not total or (row_choice.size != "all" and wanted >= total and (total > 1 or bites == "true" or wanted > 1)):
        return None
    if row_choice.size == "all":
        return " and ".join(conditions), " in ".join(words) or "every row"
    key = [plain(name) for name in roles.key or roles.columns]
    lot = f"left(md5(concat_ws('|', '{random.getrandbits(24):06x}', {', '.join(map(as_text, key))})), 12)"
    last, *values = fetch(", ".join([lot, *map(as_text, key)]), f"order by 1 limit 1 offset {wanted - 1}")[0]
    plain_key = roles.key and all(roles.columns[name].family in ("integer", "text", "date") for name in roles.key)
    if wanted == 1 and show_values and plain_key and None not in values:
        conditions += [f"{name} = {literal(value)}" for name, value in zip(key, values, strict=True)]
    elif show_values:
        conditions.append(f"{lot} <= '{last}'")
    else:
        among = f"{quote(roles.table.name)} where {' and '.join([*conditions, f'({bites})'])}"
        conditions.append(f"{lot} <= (select {lot} from {among} order by 1 limit 1 offset {wanted - 1})")
    amount = {"one": "one row", "few": "a few rows", "many": "a fifth of the rows"}[row_choice.size]
    amount = "some rows" if row_choice.size == "many" and total < 10 else amount
    return " and ".join(dict.fromkeys(conditions)), " in ".join([amount, *words])
