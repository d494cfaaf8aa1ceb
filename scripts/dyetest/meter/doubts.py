"""What the models in `doubts` found, in words: totals that may be wrong although their meters count as read."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby

from dyetest.common.answer import BUILD, Finding, Step
from dyetest.common.errors import listed
from dyetest.common.text import counted
from dyetest.dbt.warehouse import Rows, Warehouse


@dataclass(frozen=True)
class Doubt:
    because: str
    """Why the month can't be published, for the headline."""
    told: Callable[[Rows], tuple[str, str]]
    """What a delivery has, and when to load it again."""


def read_doubts(warehouse: Warehouse) -> dict[str, Rows]:
    return {kind: warehouse.rows(f"select * from {{{kind}}} order by delivery desc, period", kind) for kind in DOUBTS}


def findings(doubts: dict[str, Rows], totals: Rows, file_name: Callable[[int], str]) -> Iterator[Finding]:
    """One for each kind and delivery."""
    served = sorted({(row["region"], row["period"]) for row in totals})
    for kind, found in doubts.items():
        for delivery, group in groupby(found, lambda row: int(row["delivery"])):
            rows = list(group)
            regions = listed(sorted({row["region"] or "an unknown region" for row in rows}), 2)
            text, mend = DOUBTS[kind].told(rows)
            release = Step("Or, to go on", f"dyetest release {delivery} --reason 'the reads were checked'")
            steps = [Step(mend, "dyetest load FILE"), release, BUILD]
            yield Finding(kind, f"In {regions}, {file_name(delivery)} {text}", steps, _concerned(kind, rows, served))


def _concerned(kind: str, rows: Rows, served: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """A wrong read changes the months around it too. A rejected row is missing only from its own."""
    places = {(row["region"], row["period"] if kind == "bulk_rejections" else None) for row in rows}
    return [cell for cell in served if places & {cell, (cell[0], None), (None, cell[1])}]


def _falls(rows: Rows) -> tuple[str, str]:
    meters = counted(len({row["subscriber"] for row in rows}), "meter")
    lines = [int(row["source_line"]) for row in rows if row["source_line"]]
    return (
        f"has {meters} whose index keeps falling{f', as on line {min(lines)}' if lines else ''}. For a meter that "
        "exports, set the column index_kind to net, or in dyetest.yml `load: {constants: {index_kind: net}}`."
    ), "After that"


def _replacements(rows: Rows) -> tuple[str, str]:
    reads = counted(int(sum(row["row_count"] for row in rows)), "read")
    if column := next((row["differing_column"] for row in rows if row["differing_column"]), None):
        return (
            f"replaces {reads} with another {column}. If that names a register, set "
            f"`load: {{columns: {{register: {column}}}}}` in dyetest.yml."
        ), "For both files"
    return f"replaces {reads} with far fewer, which lack their date, time, meter or register.", "With those"


def _registers(rows: Rows) -> tuple[str, str]:
    return (
        f"has the register {rows[0]['register']}, which would be added to the use. Withdraw it, leave out totals, and "
        "give export a minus sign and the index_kind net or usage."
    ), "After that"


def _rejections(rows: Rows) -> tuple[str, str]:
    count, periods = int(sum(row["row_count"] for row in rows)), sorted({row["period"] for row in rows})
    return f"has {counted(count, 'rejected row')} of {listed(periods, 2)}, as when {rows[0]['reason']}.", "Once mended"


DOUBTS = {
    "steady_falls": Doubt("a meter runs backwards", _falls),
    "bulk_replacements": Doubt("reads replace each other", _replacements),
    "odd_registers": Doubt("registers don't add up", _registers),
    "bulk_rejections": Doubt("many rows are rejected", _rejections),
}
"""Each kind of doubt is a model."""
