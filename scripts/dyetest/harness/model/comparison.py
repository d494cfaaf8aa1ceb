"""How a model's rows differ between two versions of a project. It holds no judgement."""

from dataclasses import dataclass, field
from typing import Literal

from dyetest.harness.model.records import Trial

Likeness = Literal["changed", "same", "unknown"]


@dataclass
class Slice:
    """The month or group in which a figure moved most."""

    column: str | None
    """None for a month."""
    value: str | None
    before: float
    after: float


@dataclass
class Comparison:
    model: str
    likeness: Likeness
    """In the columns that both versions have."""
    rows_added: int = 0
    rows_lost: int = 0
    rows_changed: int = 0
    moved_most: Slice | None = None
    seen: Trial = field(default_factory=lambda: Trial("dbt"))
    """The effects on its figures, and a few rows."""
