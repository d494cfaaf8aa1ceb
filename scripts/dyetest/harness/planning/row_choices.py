"""Where a fault strikes and how hard, and the `where` that says so."""

import re
from dataclasses import dataclass
from functools import partial
from random import Random
from typing import Literal

from dyetest.common.column_names import NamePattern
from dyetest.common.sql import Connection, as_text, literal, plain
from dyetest.harness.changes.fields import fields_of
from dyetest.harness.changes.rows import by_name
from dyetest.harness.model.config import Fault
from dyetest.harness.planning.columns import Column
from dyetest.harness.planning.roles import Roles
from dyetest.harness.planning.unnamed_rows import MayName, without_values

_SHARES = {"few": 0.03, "many": 0.2, "half": 0.5}
_AMOUNTS = {"one": "one row", "few": "a few rows", "many": "a fifth of the rows", "half": "half of the rows"}
_PLACE = NamePattern(
    r"store|shop|branch|site|location|region|country|territory|province|canton|district|city|market(?!ing)|warehouse"
    r"|plant|station|tenant|agency|provider",
    re.I,
)
_STATUS = NamePattern(r"status|flag|^is_", re.I)
_MOST_PLACES = 300
_MOST_GROUPS = 50


@dataclass(frozen=True)
class RowChoice:
    size: Literal["one", "few", "many", "half", "all"]
    when: Literal["newest", "middle", "recent", "since", "older"] | None = None
    """`recent` is the newest days, `since` is all from a middle period on, and `older` all but the newest."""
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
        if roles.timed:
            first = [RowChoice("all", "newest"), *first, RowChoice("few", "newest"), RowChoice("all", "middle")]
        elif roles.newest_rows:
            first = [RowChoice("all", "newest"), RowChoice("one", "newest"), *first]
    again = [
        row_choice
        for row_choice in first
        if row_choice.size != "all" or row_choice.when == "middle" or row_choice.in_group
    ]
    row_choices = first + [RowChoice(p.size, p.when, p.in_group, draw) for draw in (2, 3) for p in again]
    has_middle = len(_labels(roles)) > 2
    row_choices = [
        row_choice
        if row_choice.when != "middle" or has_middle
        else RowChoice(row_choice.size, None, row_choice.in_group, row_choice.draw)
        for row_choice in row_choices
    ]
    return [row_choice for row_choice in dict.fromkeys(row_choices) if not row_choice.in_group or group_column(roles)]


def group_column(roles: Roles) -> str | None:
    """The column of what can fail alone: best a place, then a small table that it refers to, and last a status."""
    groups = [column for column in roles.columns.values() if column.distinct > 1 and group_rank(roles, column)]
    return max(groups, key=lambda column: (group_rank(roles, column), min(column.distinct, 8))).name if groups else None


def group_rank(roles: Roles, column: Column) -> int:
    """4 for a place, 3 for a reference to a small table, 2 for a category, 1 for a status, and 0 for no group."""
    if column.name in roles.skip_columns or column.is_time:
        return 0
    repeats = column.distinct <= column.filled / 3 and column.filled >= roles.rows / 2
    is_a_label = column.name in [*roles.categories, *roles.identifiers] or column.family == "text"
    if is_a_label and repeats and _PLACE.search(column.name) and column.distinct <= _MOST_PLACES:
        return 4
    if column.name in roles.references:
        return 3 * (repeats and column.distinct <= _MOST_GROUPS)
    return (column.name in roles.categories) * (1 if _STATUS.search(column.name) else 2)


def recent_days(roles: Roles) -> int:
    """How many days an outage lasts before somebody asks, or 0 if the data is not daily or too short."""
    period = roles.timed and roles.timed.period
    days = len(period.labels) if period and period.grain == "day" else 0
    return 7 if days >= 21 else 3 if days >= 6 else 0


def strikes_newest(db: Connection, roles: Roles, fault: Fault) -> bool:
    """Whether a `where` that `choose_rows` once wrote picks the newest period, or days, of today's data."""
    span = recent_days(roles) if fault.name.endswith("_recent") else 1
    for first in _labels(roles)[-span:][:1]:
        shown = _period_is(roles, first, "recent" if span > 1 else "newest")
        hidden = without_values(db, roles, shown, "the newest ", lambda *_: False)[0]
        return (fault.where or "").removeprefix("not (").startswith((shown, hidden))
    return False


def _labels(roles: Roles) -> list[str]:
    return roles.timed.period.labels if roles.timed and roles.timed.period else []


def _period_is(roles: Roles, label: str, when: str) -> str:
    timed = roles.timed
    assert timed and timed.period
    if when == "older":
        return f"not ({_period_is(roles, label, 'newest')})"
    is_single = when == "middle" or (when == "newest" and timed.period.is_exact)
    return roles.in_time(timed.period.holds(label, "=" if is_single else ">="))


def _period_in_words(roles: Roles, label: str, when: str) -> str:
    timed = roles.timed
    assert timed and timed.period
    span = "period" if timed.period.is_exact else timed.period.grain
    middle = f"the {span} {label}"
    words = {"newest": f"the newest {span}", "recent": f"the newest {recent_days(roles)} days", "middle": middle}
    words["older"] = f"all but the newest {span}"
    return words.get(when, f"{middle} and later") + (f" of {timed.name}" if timed is not roles else "")


def choose_rows(
    db: Connection,
    roles: Roles,
    row_choice: RowChoice,
    bites: str,
    random: Random,
    may_name: MayName,
    group: str | None,
) -> tuple[str, str] | None:
    """The `where` and the same in words, or None if the fault would change nothing there."""
    conditions: list[str] = []
    words = []
    tables = roles.owners_tables

    def fetch(select: str, rest: str = "") -> list[tuple[str, ...]]:
        chosen = " and ".join([*conditions, f"({bites})"])
        named = by_name(roles.table, tables, chosen) if tables or roles.newest_rows else ""
        return db.execute(f"{named} select {select} from {roles.table.source} where {chosen} {rest}").fetchall()

    if (when := row_choice.when) and roles.newest_rows:
        conditions.append(roles.newest_rows)
        words.append("the last load")
    elif when:
        labels = _labels(roles)
        labels = {"newest": labels[-1:], "older": labels[-1:], "recent": labels[-recent_days(roles) :][:1]}.get(
            when, labels[1:-1]
        )
        if roles.period and len(labels) > 1 and bites != "true":
            affected = {label for (label,) in fetch(f"distinct {as_text(roles.period.expression)}")}
            labels = [label for label in labels if label in affected]
        if not labels:
            return None
        label = random.choice(labels)
        conditions.append(_period_is(roles, label, when))
        words.append(_period_in_words(roles, label, when))
    if row_choice.in_group and group:
        # An outage of several days strikes the largest group, since one that is missed there is missed anywhere.
        order = "count(*) desc, 1" if when == "recent" else "1"
        found = fetch(as_text(plain(group)), f"and {plain(group)} is not null group by 1 order by {order}")
        if not found:
            return None
        (value,) = found[0] if when == "recent" else random.choice(found)
        conditions.append(f"{plain(group)} = {literal(value)}")
        thing = re.sub(r"(?i)(?<=\w\w)[_ ]?id$", "", group) if roles.columns[group].is_named_like_a_key else group
        words.insert(0, f"one {thing}")
    total = int(fetch("count(*)")[0][0])
    wanted = {"one": 1, "all": total}.get(row_choice.size) or max(2, round(total * _SHARES.get(row_choice.size, 0)))
    # Part of a period that turns out to be all of it would be another fault under a wrong name.
    if not total or (row_choice.size != "all" and wanted >= total and (total > 1 or bites == "true" or wanted > 1)):
        return None
    if row_choice.size == "all":
        return without_values(db, roles, " and ".join(conditions), " in ".join(words) or "every row", may_name)
    key = [plain(name) for name in roles.key or roles.columns if roles.key or name not in fields_of(roles.table)]
    lot = f"left(md5(concat_ws('|', '{random.getrandbits(24):06x}', {', '.join(map(as_text, key))})), 12)"
    last, *values = fetch(", ".join([lot, *map(as_text, key)]), f"order by 1 limit 1 offset {wanted - 1}")[0]
    plain_key = roles.key and all(roles.columns[name].family in ("integer", "text", "date") for name in roles.key)
    is_nameable = plain_key and None not in values and all(map(partial(may_name, roles.name), roles.key, values))
    if wanted == 1 and is_nameable:
        conditions += [f"{name} = {literal(value)}" for name, value in zip(key, values, strict=True)]
    else:
        # The digests are spread evenly, so among more rows this chooses about the same share.
        conditions.append(f"{lot} {'=' if wanted == 1 else '<='} '{last}'")
    amount = _AMOUNTS[row_choice.size]
    amount = "some rows" if row_choice.size == "many" and total < 10 else amount
    where, about = " and ".join(dict.fromkeys(conditions)), " in ".join([amount, *words])
    return without_values(db, roles, where, about, may_name, bites)
