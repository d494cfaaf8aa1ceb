"""Proposals as singular tests, for a project that has no generic test that says the same.

Those of the newest periods fire on no more than the package's, whose SQL is what their history was replayed with."""

from collections.abc import Callable
from typing import Any

from dyetest.harness.suggest.proposals import Proposal

_LATEST = "(select 0 as ago union all select 1 union all select 2)"
_MIDDLE = "(sum({0}) - min({0}) - max({0}))"


def singular_sql(proposal: Proposal, reference: str) -> str:
    settings = ["severity='warn'"] * (not proposal.is_certain) + [f"tags={list(proposal.tags)}"] * bool(proposal.tags)
    head = [f"-- {' '.join(proposal.says.split())}", *[f"{{{{ config({', '.join(settings)}) }}}}"] * bool(settings)]
    arguments = {"column": proposal.column_sql, **proposal.arguments}
    return "\n".join([*head, _FORMS[proposal.test](f"{{{{ {reference} }}}}", **arguments)]) + "\n"


def _aged(table: str, day: str, grain: str, columns: list[str]) -> str:
    """The rows of the finished periods, each with how many periods before the newest it lies."""
    unit = "month" if grain == "month" else "day"
    today = "cast({{ dbt.date_trunc('month', 'current_date') }} as date)" if grain == "month" else "current_date"
    ago = f"{{{{ dbt.datediff('dated', 'max(dated) over ()', '{unit}') }}}}"
    ago = f"floor({ago} / 7.0)" if grain == "week" else ago
    return f"""with aged as (
    select *, {ago} as ago
    from (select {", ".join([*columns, f"{day} as dated"])} from {table}) as dated_rows
    where dated < {today}
),"""


def _beside_the_usual(table: str, day: str, grain: str, by: str | None, season: int | None, value: str | None) -> str:
    step, group = season or (7 if grain == "day" else 1), f"{by}, " if by else ""
    average = ", avg(1.0 * measured) as average" * bool(value)
    usual_value = ",\n        case when periods.ago > checked.ago then average end as usual_value" * bool(value)
    figures = [
        f"{group}ago",
        "sum(case when is_usual then 0 else row_count end) as found_rows",
        f"{_MIDDLE.format('usual_count')} / 2.0 as usual_rows",
        *["max(case when not is_usual then average end) as found_average"] * bool(value),
        *[f"{_MIDDLE.format('usual_value')} / 2.0 as usual_average"] * bool(value),
    ]
    joined = ",\n        ".join(figures)
    return f"""{_aged(table, day, grain, [*filter(None, [by, value and f"{value} as measured"])])}
periods as (select {group}ago, count(*) as row_count{average} from aged group by {group}ago),
-- The three newest {grain}s, each beside four earlier ones{", a week apart" * (step == 7)}. The middle two are usual.
paired as (
    select {group}checked.ago, periods.ago > checked.ago as is_usual, row_count{", average" * bool(value)},
        case when periods.ago > checked.ago then row_count end as usual_count{usual_value}
    from periods inner join {_LATEST} as checked
        on periods.ago - checked.ago in ({", ".join(str(step * turn) for turn in range(5))})
),
compared as (
    select {joined}
    from paired group by {group}ago having count(usual_count) = 4
)"""


def _volume(table: str, day: str, grain: str, at_least: float, by: str | None = None, **more: Any) -> str:
    is_open = "\n    and ago in (select ago from periods)" * bool(more.get("allow_empty_periods"))
    return f"""{_beside_the_usual(table, day, grain, by, more.get("season"), None)}
-- Small counts vary by chance, so a shortfall must also be three times the square root of the usual count.
select * from compared
where found_rows < {at_least} * usual_rows and usual_rows - found_rows > 3 * sqrt(usual_rows){is_open}
union all
-- An empty table has no {grain}s to compare, and fails too.
select {f"max({by}), " * bool(by)}0, count(*), 1 from aged having count(*) = 0"""


def _average(table: str, column: str, day: str, grain: str, within: float, by: str | None = None, **more: Any) -> str:
    return f"""{_beside_the_usual(table, day, grain, by, more.get("season"), column)}
select * from compared
where 2 * found_rows >= usual_rows and usual_average <> 0
    and not coalesce(found_average / nullif(usual_average, 0) between 1.0 / {within} and {within}, false)"""


def _keeping_up(table: str, column: str, to: str, field: str, day: str, grain: str, at_least: float, **_: Any) -> str:
    return f"""{_aged(f"{{{{ {to} }}}}", day, grain, [f"{field} as parent_key"])}
children as (select distinct {column} as child_key from {table})
select ago, count(*) as parents, count(child_key) as with_children
from aged left join children on parent_key = child_key
where ago < 3
group by ago having count(child_key) < {at_least} * count(*)"""


def _fresh(table: str, day: str, grain: str, max_age: int, **_: Any) -> str:
    return f"""{{% set today = "cast('%s' as date)" % var('as_of') if var('as_of', none) else 'current_date' %}}
select newest from (select max({day}) as newest from {table} where {day} <= {{{{ today }}}}) as latest
where newest is null or {{{{ dbt.datediff('newest', today, '{grain}') }}}} > {max_age}"""


def _no_gaps(table: str, day: str, grain: str, by: str, **_: Any) -> str:
    return f"""with periods as (
    select distinct {by}, {{{{ dbt.datediff('dated', 'max(dated) over ()', '{grain}') }}}} as ago
    from (select {by}, {day} as dated from {table}) as dated_rows
)
select earlier.* from periods as earlier
left join periods as later on earlier.{by} = later.{by} and earlier.ago = later.ago + 1
where earlier.ago > 0 and later.ago is null"""


def _steady(table: str, column: str, day: str, by: str, never: list[str], **_: Any) -> str:
    return f"""with steps as (
    select {by}, {day} as dated, {column}, lag({column}) over (partition by {by} order by {day}) as previous
    from {table}
)
select * from steps
where {column} {"<=" if "stall" in never else "<"} previous or (previous > 0 and {column} > 100.0 * previous)"""


def _overall(table: str, conditions: list[str], **_: Any) -> str:
    return f"select count(*) as row_count from {table}\nhaving not ({' and '.join(conditions)})"


def _unique(table: str, columns: list[str], **_: Any) -> str:
    key = ", ".join(columns)
    return f"select {key}, count(*) as occurrences from {table}\ngroup by {key} having count(*) > 1"


def _related(table: str, column: str, to: str, field: str) -> str:
    return f"""select child.{column} from {table} as child
left join {{{{ {to} }}}} as parent on child.{column} = parent.{field}
where child.{column} is not null and parent.{field} is null"""


def _listed(table: str, column: str, values: list[object], quote: bool = True) -> str:
    listed = ", ".join(f"'{value}'" if quote else str(value) for value in values)
    return f"select {column} from {table} where {column} not in ({listed})"


_FORMS: dict[str, Callable[..., str]] = {
    "not_null": lambda table, column: f"select * from {table} where {column} is null",
    "unique": lambda table, column: _unique(table, [column]),
    "unique_key": _unique,
    "relationships": _related,
    "accepted_values": _listed,
    "satisfies": lambda table, condition, **_: f"select * from {table} where not ({condition})",
    "satisfies_overall": _overall,
    "usual_volume": _volume,
    "usual_average": _average,
    "keeps_up_with": _keeping_up,
    "is_fresh": _fresh,
    "no_gaps": _no_gaps,
    "change_anomalies": _steady,
}
