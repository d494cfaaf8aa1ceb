"""Plain values in the place of real ones. They keep what is equal, what comes first, and what the SQL names."""

import re
from collections.abc import Iterator, Mapping
from datetime import date, timedelta
from decimal import Decimal
from itertools import product

from dyetest.common.column_names import IDENTIFIER, PERSONAL
from dyetest.common.values import LONG_NUMBER
from dyetest.harness.model.disclosure import is_made_of_seeds, project_text
from dyetest.harness.suggest.units.stage import Example, Stage, Value

_YEARS = range(1990, 2051)
_FIRST_DAY = date(2025, 1, 1)
_TIME = re.compile(r"(\d{4}-\d\d)(?:(-\d\d)(?:([ T])(\d\d:\d\d[\d:.]*)(.*))?)?")
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_Places = Mapping[Value, list[str]]
"""The columns that each value stands in."""
_Way = dict[Value, Value]


def made_up(stage: Stage, example: Example) -> Iterator[Example]:
    """The plainest first. Later ones keep real amounts and dates, which are harmless without a name or a key."""
    named = {text.casefold() for text in re.findall(r"'([^']*)'", stage.sql)}
    named |= set(re.findall(r"(?<![\w.])\d+(?:\.\d+)?", stage.sql))
    places: dict[Value, list[str]] = {}
    for column, value in (cell for rows in example for row in rows for cell in row.items()):
        if value is not None and not isinstance(value, bool):
            places.setdefault(value, []).append(column)
    sorts: dict[str, dict[Value, list[str]]] = {"key": {}, "amount": {}, "time": {}, "text": {}}
    for value, columns in places.items():
        sort = _sort_of(value, columns)
        # A macro may have put values from the data into the compiled SQL.
        is_named = str(value).strip().casefold() in named and (sort != "text" or _is_in_code(stage, str(value)))
        is_plain = sort == "amount" and (value == 0 or value in _YEARS)
        if not (is_plain or value == "" or (is_named and sort != "key" and value != 1)):
            sorts[sort][value] = columns
    times, amounts = sorts["time"], sorts["amount"]
    is_open = stage.baseline.values == "real" or is_made_of_seeds(stage.baseline, stage.node.id)
    shows = stage.baseline.values != "none" and not any(PERSONAL.search(one) for own in times.values() for one in own)
    ways: list[list[_Way]] = [
        [_texts(sorts["text"]) | _numbered(sorts["key"], 1), *[{}] * is_open],
        [_times(times, is_packed=True), _times(times, is_packed=False), *[{}] * shows],
        [_numbered(amounts, 100 if any(abs(float(str(one))) > 100 for one in amounts) else 10)],
    ]
    ways[2] += [{}] * (stage.baseline.values != "none")
    # A key may also be a code that the SQL names.
    ways[0].insert(1, {old: new for old, new in ways[0][0].items() if old in sorts["text"] or str(old) not in named})
    ways[0].insert(0, {old: new.strip() if isinstance(new, str) else new for old, new in ways[0][0].items()})
    for chosen in product(*ways):
        new = {old: value for way in chosen for old, value in way.items()}
        yield [[{name: _mapped(new, value) for name, value in row.items()} for row in rows] for rows in example]


def _mapped(new: _Way, value: Value) -> Value:
    return value if isinstance(value, bool) else new.get(value, value)


def _is_in_code(stage: Stage, value: str) -> bool:
    return project_text(stage.baseline.project_dir).is_in_code(value.strip())


def _sort_of(value: Value, columns: list[str]) -> str:
    if isinstance(value, str) and not _NUMBER.fullmatch(value):
        return "time" if _TIME.fullmatch(value) else "text"
    is_somebodys = any(IDENTIFIER.search(name) or PERSONAL.search(name) for name in columns)
    return "key" if is_somebodys or not abs(float(str(value))) < LONG_NUMBER else "amount"


def _numbered(places: _Places, step: int) -> _Way:
    sizes = sorted({abs(Decimal(str(value))) for value in places})

    def number(value: Value) -> Value:
        own = Decimal(str(value))
        new = (sizes.index(abs(own)) + 1) * step * (-1 if own < 0 else 1)
        return str(new) if isinstance(value, str) else new

    return {value: number(value) for value in places}


def _texts(places: _Places) -> _Way:
    way: _Way = {}
    cores: dict[str, str] = {}
    for value in sorted(places, key=str):
        text, stem = (
            str(value),
            re.sub(r"_?(id|key|name)$|\W", "", places[value][0].lower()) or places[value][0].lower(),
        )
        number = 1 + sum(one.rpartition("_")[0] == stem for one in cores.values())
        is_a_uuid = _UUID.fullmatch(text) and "uuid" in " ".join(places[value])
        new = f"00000000-0000-0000-0000-{len(cores) + 1:012}" if is_a_uuid else f"{stem}_{number}"
        core = cores.setdefault(text.strip().casefold(), new)
        is_taken = core in way.values()
        way[value] = text.replace(text.strip(), core.upper() if is_taken and text == text.strip() else core)
    return way


def _times(places: _Places, is_packed: bool) -> _Way:
    """Packed, the days follow each other. Otherwise they keep their distances, weekdays and hours."""
    parts = {value: found.groups() for value in places if (found := _TIME.fullmatch(str(value)))}
    days = {value: date.fromisoformat(month + (day or "-01")) for value, (month, day, *_) in parts.items()}
    in_order, hours = sorted(set(days.values())), sorted({own[3] for own in parts.values() if own[3]} - {"00:00:00"})
    way: _Way = {}
    for value, (_, day, gap, hour, zone) in parts.items():
        rank = in_order.index(days[value])
        weeks = timedelta(weeks=(in_order[0] - _FIRST_DAY).days // 7)
        new = _FIRST_DAY + timedelta(days=rank * (1 if day else 31)) if is_packed else days[value] - weeks
        time = f"{min(9 + hours.index(hour), 23):02}:00:00" if is_packed and hour in hours else hour
        way[value] = f"{new}"[: None if day else 7] + (f"{gap}{time}{zone}" if hour else "")
    return way
