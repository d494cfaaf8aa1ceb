"""What a fault did to one figure of a served model, as measured. scoring/damage.py says how much that matters."""

from dataclasses import dataclass, replace
from typing import Literal

Role = Literal[
    "rows", "measure", "number", "packed", "date", "time", "category", "reference", "key", "label", "surrogate"
]
"""What a column is to a reader. A `measure` is money, or is declared as one; any other figure is a `number`.

A `packed` column may hold figures that can't be added up: in text, a list, a struct, JSON or an interval."""
Measure = Literal["rows", "sum", "mean", "nulls", "changed_values"]
_PRECISE_UP_TO = 1000


@dataclass(frozen=True)
class Effect:
    model: str
    column: str | None
    role: Role
    measure: Measure
    before: float | None
    after: float | None
    change: float | None
    """Relative to `before` for rows, sums and means, and to the model's rows for counts of values."""
    error: float
    """The worst month's error, as a share of an average month. Errors of opposite sign add up."""
    rank: int = 0
    """How many of the trial's figures are smaller. It stays where `before` and `after` may not be shown."""

    def without_totals(self) -> "Effect":
        """The factor by which a total grew could give away the first digits of a long number that got into it."""
        is_vast = self.change is not None and abs(self.change) >= _PRECISE_UP_TO
        return replace(self, before=None, after=None, change=float(f"{self.change:.1g}") if is_vast else self.change)


@dataclass(frozen=True)
class Shape:
    """What a model's columns are to a reader, and which of them tell its rows apart."""

    roles: dict[str, Role]
    key: list[str]
    is_unique: bool
    """Whether each row has a `key` of its own."""
    time: str | None
    """The column that puts a row into a month."""
    amounts: frozenset[str] = frozenset()
    """The figures that can't be somebody's number."""
    averaged: frozenset[str] = frozenset()
    """The figures whose total means nothing, such as a rate or a running total."""


Months = dict[str | None, dict[tuple[str, str], float]]
"""For each month, a figure by its column and its name, such as (amount, sum)."""
