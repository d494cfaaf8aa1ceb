"""Something producers do that is no fault. It may change several inputs, to keep them in step."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from dyetest.common.sql import Connection
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.change import Change, Footprint, Patch
from dyetest.harness.model.records import Trial


@dataclass(frozen=True, kw_only=True)
class Benign(Change):
    kind: str
    input: str
    selects: Mapping[str, str]
    rows: int
    in_the_future: bool

    @classmethod
    def of(cls, kind: str, input: str, selects: Mapping[str, str], rows: int, in_the_future: bool = False) -> Self:
        return cls(
            id=f"benign:{input}.{kind}",
            name=f"{input}.{kind}",
            inputs=list(selects),
            footprint=Footprint(is_harmful=False),
            kind=kind,
            input=input,
            selects=selects,
            rows=rows,
            in_the_future=in_the_future,
        )

    def patch(self, db: Connection, baseline: Baseline, trial: Trial) -> Patch | None:
        # Not through the loader: rows that we made up must not change a guessed type, and so raise a false alarm.
        trial.rows = self.rows
        return Patch(self.selects) if self.rows else None
