"""How months, shares and amounts are written, in the answer and on the page."""

import calendar
from collections.abc import Iterable
from decimal import Decimal
from math import floor
from typing import Any

_DIGITS = 4


def month_name(period: str) -> str:
    return calendar.month_name[int(period[5:7])]


def month_beside(period: str, month: str | None) -> str:
    """With its year, unless that is the year of `month`."""
    return month_name(period) if period[:4] == (month or "")[:4] else f"{month_name(period)} {period[:4]}"


def percent(share: Any) -> str:
    """Only all is 100%, and only none is 0%."""
    return "<1%" if 0 < share < 0.005 else f"{min(floor(float(share) * 100 + 0.5), 100 if share >= 1 else 99)}%"


def decimals(values: Iterable[Any]) -> int:
    """For a whole column: those that give each value four digits, and none that would always be zero."""
    numbers = [Decimal(str(value)).normalize() for value in values if value]
    needed = (min(-int(one.as_tuple().exponent), _DIGITS - 1 - one.adjusted()) for one in numbers)
    return max([0, *needed])


def amount(value: Any, places: int | None = None, sign: str = "") -> str:
    if value is None:
        return "none"
    return f"{Decimal(str(value)):{sign},.{decimals([value]) if places is None else places}f}"
