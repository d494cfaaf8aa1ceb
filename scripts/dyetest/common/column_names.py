"""What a column's name suggests that it holds."""

import re
from functools import lru_cache


def last_part(name: str) -> str:
    """Of a field such as payload.totals.amount. A column's name is its own."""
    return name.rpartition(".")[2] or name


class NamePattern:
    def __init__(self, pattern: str, flags: int = 0) -> None:
        self._search = lru_cache(maxsize=4096)(re.compile(pattern, flags).search)

    def search(self, name: str) -> re.Match[str] | None:
        return self._search(last_part(name))


MONEY = NamePattern(
    r"amount|price|cost|total|revenue|fee|tax|discount|balance|paid|salary|value|spend|sales|profit|margin|freight"
    r"|(^|_)(net|gross)$",
    re.I,
)
LABEL = NamePattern(r"name|title|descr|comment|note|mail|address|phone|url", re.I)

IDENTIFIER = NamePattern(
    r"(?i:(^|[_ ])(id|key|code|no|nr|sku|uuid|guid|zip|number)$|^id[_ ]"
    r"|[a-z]{4}(?<!pa)(?<!val)(?<!br)id$)|[a-z](Id|ID)$"
)

NOT_A_MEASURE = NamePattern(r"(^|_)(year|month|week|quarter|day|phone|postcode|lat|lon|lng|version)$", re.I)
NOT_AN_ARRIVAL = NamePattern(r"birth|dob|due|expir|(^|_)(end|to|until)(_|$)|end_?date|cancel|delet|closed", re.I)
TOUCHED = NamePattern(r"updat|modif|sync|load", re.I)

RATE = NamePattern(r"(^|_)(rate|ratio|pct|percent|percentage|share|avg|average|mean|median|score)(_|$)", re.I)
"""A figure whose total means nothing."""
STANDING = NamePattern(
    r"(^|_)(age|running|cumulative|cum|rolling|trailing|[mqy]td|to_date|rank|min|max|days_(since|until|to)"
    r"|unit_?(price|amount|cost))(_|$)",
    re.I,
)
"""Nor does that of a running total, an age or an extreme."""

CATEGORY = NamePattern(r"(^|_)(status|state|type|kind|category|class|level|flag|priority)$|^(is|has)_", re.I)

PERSONAL = NamePattern(r"birth|(^|_)(dob|born|lat|lon|lng)(_|$)|latitude|longitude|phone|post_?code|postal|zip", re.I)
"""A date or a number that says whose it is."""

COUNTED = NamePattern(
    r"(^|_)(n|count|rows|records|occurrences|qty|quantity|index|consumption|usage|volume|observed|expected|found|"
    r"difference|delivery|line)(_|$)",
    re.I,
)
