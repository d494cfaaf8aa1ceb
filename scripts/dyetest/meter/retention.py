"""`dyetest retain`: what keeping the last periods costs, and deleting the others."""

from collections.abc import Iterator
from dataclasses import dataclass

from dyetest.common.errors import listed
from dyetest.common.text import counted
from dyetest.dbt.commands import DbtCommands


@dataclass(frozen=True)
class Retention:
    periods: dict[str, str]
    """Every period that there is or was: auditable, no ancestor, ancestor deleted, or deleted."""
    periods_to_delete: list[str]
    rows_to_delete: int
    rows_kept: int
    archived_cells: int
    dangling_links: int
    """Links from a deleted reading to a consumption."""
    is_done: bool


def retain(dbt: DbtCommands, keep: int, delete: bool = False) -> Retention:
    plan = dbt.call("retain", keep=keep, delete=delete)
    going = [one for one in plan["periods"] if one["is_going"]]
    deleted = int(plan["rows_to_delete"])
    return Retention(
        periods={one["period"]: one["status"] for one in plan["periods"]},
        periods_to_delete=[one["period"] for one in going],
        rows_to_delete=deleted,
        rows_kept=sum(int(one["row_count"]) for one in plan["periods"]) - deleted,
        archived_cells=int(plan["archived_cells"]),
        dangling_links=int(plan["dangling_links"]),
        is_done=delete and bool(going),
    )


def retention_lines(result: Retention) -> Iterator[str]:
    going = result.periods_to_delete
    auditable = sum(status == "auditable" for status in result.periods.values())
    if not going:
        yield f"Nothing to delete. {auditable} of {counted(len(result.periods), 'period')} can be audited."
        return
    span = listed(going) if len(going) <= 3 else f"{going[0]} to {going[-1]}"
    verb = "Deleted" if result.is_done else "This would delete"
    yield f"{verb} {counted(result.rows_to_delete, 'row')} of {span}, and {result.rows_kept:,} stay."
    yield f"  {auditable} of {counted(len(result.periods), 'period')} can then be audited."
    for period in (period for period, status in result.periods.items() if status == "ancestor deleted"):
        yield f"  {period} keeps its readings and loses its consumption, which needs the month before."
    yield f"  {counted(result.archived_cells, 'published total')} move from the served tables to the archive."
    yield f"  {counted(result.dangling_links, 'archived lineage link')} lead to readings that are gone."
    yield "Now run `dbt build`." if result.is_done else "Nothing was changed. To delete them permanently, add --delete."
