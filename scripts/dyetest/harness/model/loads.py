"""The inputs as they were at some time, which one `dbt run` then loads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from dyetest.harness.model.clock import Clock
from dyetest.harness.model.differences import SeriesKind


@dataclass(frozen=True)
class Load:
    rows: Mapping[str, str]
    """By the name of an input, a SELECT of all the rows that it has by then, for the local DuckDB."""
    says: str = ""
    at: datetime | None = None
    """None where the rows have no time."""


@dataclass(frozen=True)
class Series:
    """Loads in order. The first one builds from scratch."""

    kind: SeriesKind
    loads: Sequence[Load]

    def clocks(self, usual: Clock) -> list[Clock]:
        """No two runs have the same time, since a model may go by another's stamps."""
        clocks: list[Clock] = []
        for load in self.loads:
            now = load.at or usual.now - timedelta(hours=1)
            now = max(now, clocks[-1].now + timedelta(seconds=1)) if clocks else now
            clocks.append(replace(usual, now=now, event_times=(clocks[-1].event_times[1] if clocks else None, load.at)))
        return clocks
