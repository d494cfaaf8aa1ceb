"""An event as it may leave the warehouse. The ledger keeps its real values."""

import re
from collections.abc import Callable

from dyetest.common.values import ValueFilter
from dyetest.meter.notify.digest import Event

MONTH = "dyetest month"
"""In the place of a test's name. Its events concern every owner, since nobody's tests may have run."""

_COLUMN = re.compile(r"(\w[\w ]*)=(.*?)(?=, \w[\w ]*=|$)", re.S)


def shareable(event: Event, values: ValueFilter) -> Event:
    def label(text: str) -> str:
        is_ours = event["check_name"] == MONTH or re.fullmatch(r"\(all\)|delivery \d+", text)
        return text if is_ours else values.value("", text)

    def column(found: re.Match[str]) -> str:
        name, value = found.groups()
        return f"{values.sentence(name)}={value if value == 'NULL' else values.value(name, value)}"

    def example(text: str) -> str:
        return _COLUMN.sub(column, text) if _COLUMN.match(text) else values.sentence(text)

    message = values.refusal if event["check_name"] == MONTH else values.sentence
    filters: dict[str, Callable[[str], str]] = dict.fromkeys(("cause", "period", "group_value"), label)
    filters |= {"metric": values.sentence, "message": message}
    shown = {name: event[name] and keep(event[name]) for name, keep in filters.items()}
    return event | shown | {"examples": list(map(example, event["examples"]))}
