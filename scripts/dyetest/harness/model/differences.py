"""What a series of loads did to one incremental model. It holds no judgement."""

from dataclasses import dataclass, field
from typing import Literal

from dyetest.harness.model.records import Trial

SeriesKind = Literal[
    "nothing_new", "next_period", "mid_day", "pause", "several", "late", "updates", "deletes", "null_keys"
]


@dataclass(frozen=True)
class Mismatch:
    """How its rows differ from those of a full refresh. A row with other values is both lost and gained."""

    rows_lost: int
    rows_gained: int
    key: list[str]
    keys_lost: int
    keys_gained: int
    columns: list[str]
    """Those in which rows of the same key differ."""
    blanked: list[str]
    """Those of them with more NULLs."""
    ignored: frozenset[str]
    only_repeats: bool
    """Whether the two have the same rows, apart from how often."""
    key_has_nulls: bool
    key_repeats: bool
    """Whether several rows of the full refresh share a value of the model's `unique_key`."""


@dataclass
class LoadTrial:
    model: str
    kind: SeriesKind
    loads: list[str]
    is_compared: bool = True
    mismatch: Mismatch | None = None
    crashed: bool = False
    doubt: str | None = None
    seen: Trial = field(default_factory=lambda: Trial("replay"))
    """Its error, the tests that turned red, sample rows, and the effects on served models."""
    tolerated: dict[SeriesKind, bool] = field(default_factory=dict)
    late_days: tuple[int, int | None] | None = None
    """The most days late that rows were taken in, and the fewest that they were not."""

    @property
    def has_trouble(self) -> bool:
        return bool(self.mismatch or self.seen.runs) and not self.doubt
