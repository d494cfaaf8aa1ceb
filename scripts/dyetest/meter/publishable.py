"""Which of the served figures can be published: those that no doubt concerns, and that are no household's own."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from dyetest.common.answer import Answer
from dyetest.common.errors import ConfigError, DyetestError, listed
from dyetest.common.text import counted
from dyetest.databases.base import Database
from dyetest.meter.project import MeterProject
from dyetest.meter.status.notes import MOSTLY_SPREAD

Figure = dict[str, Any]
"""A row of an export. A mean has no `month`."""


class NotPublishable(DyetestError):
    exit_status = 1


def check_built(answer: Answer) -> None:
    """A doubt that names no region is about every figure."""
    for doubt in (doubt for doubt in answer.doubts if doubt.concerns is None):
        raise NotPublishable(
            f"Nothing was exported. {doubt.text} `dyetest status` says what to do, and --draft exports the figures "
            "as they stand."
        )


@dataclass
class Publisher:
    answer: Answer
    least: int
    subscribers: dict[tuple[str, str, str], int]
    """Behind each of today's totals, by region, month and unit."""
    spread: set[tuple[str, str, str]]
    """The totals of months in which most meters were not read."""
    left_out: dict[str, dict[str, set[str]]] = field(default_factory=dict)
    """By reason and region, the months."""
    given_spread: set[tuple[str, str]] = field(default_factory=set)

    @classmethod
    def of(cls, db: Database, project: MeterProject, answer: Answer, summary: str, shares: str) -> "Publisher":
        least = project.var("min_subscribers", 3)
        if not str(least).isdecimal():
            raise ConfigError(f"The var min_subscribers must be a whole number such as 3, and is '{least}'.")
        rows = db.fetch(f"select region, period, unit, subscribers from {summary}")
        spread = db.fetch(f"select region, period, unit from {shares} where share_spread > {MOSTLY_SPREAD}")
        subscribers = {(region, month, unit): int(n) for region, month, unit, n in rows}
        return cls(answer, int(least), subscribers, {(region, month, unit) for region, month, unit in spread})

    def allows(self, figure: Figure, then: int | None = None) -> bool:
        """`then` is how many subscribers a total rested on when it was recorded, if that is known."""
        region, month, unit = figure["region"], figure.get("month"), figure["unit"]
        if month:
            today = self.subscribers.get((region, month, unit), 0)
            why = self._why_not(region, month, today if then is None else then)
        else:
            why = self._why_no_mean(region, unit)
        if why:
            self.left_out.setdefault(why, {}).setdefault(region, set()).add(month or "the mean")
        elif month and then is None and "total" in figure and (region, month, unit) in self.spread:
            self.given_spread.add((month, region))
        return not why

    def notes(self) -> Iterator[str]:
        for why, regions in self.left_out.items():
            places = (f"{region} ({listed(sorted(months), 3)})" for region, months in sorted(regions.items()))
            yield f"Left out: {', '.join(places)}. {why}"
        if self.left_out:
            yield "--draft exports these too."
        if places_spread := [f"{region} ({month})" for month, region in sorted(self.given_spread, reverse=True)]:
            yield f"Mostly not read in the month, and spread from other months' reads: {listed(places_spread)}."

    def _why_not(self, region: str, month: str, subscribers: int) -> str | None:
        for doubt in (doubt for doubt in self.answer.doubts if (region, month) in (doubt.concerns or [])):
            return doubt.text
        if self._is_early(month):
            return "Only a few early reads of that month have come."
        return self._too_few if subscribers < self.least else None

    def _why_no_mean(self, region: str, unit: str) -> str | None:
        """A month that is left out could be worked out from the mean and the other months."""
        for doubt in (doubt for doubt in self.answer.doubts if region in dict(doubt.concerns or [])):
            return doubt.text
        months = self.subscribers.items()
        today = [n for (one, month, its), n in months if (one, its) == (region, unit) and not self._is_early(month)]
        return self._too_few if min(today, default=0) < self.least else None

    def _is_early(self, month: str) -> bool:
        return month > (self.answer.period or month)

    @property
    def _too_few(self) -> str:
        few = counted(self.least, "subscriber")
        return f"A figure that rests on fewer than {few} (the var min_subscribers) shows a household's own use."
