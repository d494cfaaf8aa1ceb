"""The fewest rows on which a mutant differs from its model: real ones, or real ones with one thing changed."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import islice

from dyetest.common.sql import NUMBERS, family
from dyetest.harness.changes.mutants import Mutant
from dyetest.harness.suggest.units.stage import POSITION, Example, Given, Row, Stage, Value

MOST_ROWS = 8
_MOST_PIECES, _MOST_NUDGES = 12, 80
_Pieces = list[tuple[int, int]]


def witness_of(stage: Stage, mutant: Mutant) -> Example | None:
    def differs(selects: Sequence[str]) -> bool:
        return stage.differs(selects, [mutant])

    if found := shrunk(stage, differs):
        return found
    tried = islice(nudged(stage, fullest(stage), mutant), _MOST_NUDGES) if fullest(stage) else ()
    for example in (example for example in tried if differs(stage.selects(example))):
        return without_spare_rows(example, lambda fewer: differs(stage.selects(fewer)))
    return None


def without_spare_rows(example: Example, holds: Callable[[Example], bool]) -> Example:
    for at in range(len(example)):
        for position in reversed(range(len(example[at]))):
            fewer = with_rows(example, at, [row for number, row in enumerate(example[at]) if number != position])
            example = fewer if holds(fewer) else example
    return example


def shrunk(stage: Stage, holds: Callable[[Sequence[str]], bool]) -> Example:
    """Halves each input in turn, and keeps only the pieces that are needed. Nothing if too many are."""
    kept: list[_Pieces] = [[(1, given.rows)] * bool(given.rows) for given in stage.givens]

    def holds_with(at: int, pieces: _Pieces) -> bool:
        return holds([_select(given, pieces if n == at else kept[n]) for n, given in enumerate(stage.givens)])

    if not kept or not holds_with(0, kept[0]):
        return []
    largest_first = sorted(range(len(kept)), key=lambda at: -stage.givens[at].rows)
    for at in largest_first:
        while any(low < high for low, high in kept[at]):
            halves = ([(low, (low + high) // 2), ((low + high) // 2 + 1, high)] for low, high in kept[at])
            kept[at] = [(low, high) for pair in halves for low, high in pair if low <= high]
            for piece in reversed(kept[at][:]):
                if len(kept[at]) > 1 and holds_with(at, rest := [one for one in kept[at] if one != piece]):
                    kept[at] = rest
            if len(kept[at]) > _MOST_PIECES:
                return []
    found = [
        stage.rows_of(f"({_select(given, own)})", given.columns) for given, own in zip(stage.givens, kept, strict=True)
    ]
    example = without_spare_rows(found, lambda fewer: holds(stage.selects(fewer)))
    return example if max(map(len, example)) <= MOST_ROWS and holds(stage.selects(example)) else []


def _select(given: Given, pieces: _Pieces) -> str:
    chosen = " or ".join(f"{POSITION} between {low} and {high}" for low, high in pieces) or "false"
    return f"select * exclude ({POSITION}) from {given.pool} where {chosen}"


def whole(stage: Stage) -> list[str]:
    return [_select(given, [(1, given.rows)]) for given in stage.givens]


@cache
def fullest(stage: Stage) -> Example:
    """Rows that pass the model's filters and find their matches."""
    best = stage.most_filled(whole(stage))
    return shrunk(stage, lambda selects: stage.most_filled(selects) >= best) if best else []


def nudged(stage: Stage, example: Example, mutant: Mutant) -> Iterator[Example]:
    """With a key that has no match, a NULL, a value on the boundary or a duplicate, where its input's tests allow."""
    line = mutant.before.split("\n")[mutant.line - 1] + mutant.story * (mutant.operator != "change_case")
    words, literals = set(re.findall(r"\w+", line.lower())), re.findall(r"'([^']*)'|\b(\d+(?:\.\d+)?)\b", line)
    places = [(at, given, example[at][0]) for at, given in enumerate(stage.givens) if example[at]]
    named = [row[name] for _, given, row in places for name in given.columns if name.lower() in words]
    for at, given, row in places:
        yield with_rows(example, at, [])
        twin = {**row, **{name: other_value(row[name], given.columns[name]) for name in given.unique}}
        yield with_rows(example, at, [*example[at], twin])
        for name in (name for name in given.columns if name.lower() in words):
            own, value = given.columns[name], row[name]
            is_a_number = family(own) in NUMBERS
            values: list[Value] = [None] * (name.lower() not in given.tested.get("not_null", ()))
            values += [
                float(number) if is_a_number else text for text, number in literals if bool(number) == is_a_number
            ]
            values += [other_value(value, own), *(one for one in named if type(one) is type(value))]
            values += (
                [value.swapcase()] * (mutant.operator == "unwrap") if isinstance(value, str) else [0] * is_a_number
            )
            for other in dict.fromkeys(one for one in values if one != value):
                yield with_rows(example, at, [{**row, name: other}, *example[at][1:]])
                yield with_rows(example, at, [*example[at], {**twin, name: other}])


def other_value(value: Value, own: str) -> Value:
    if isinstance(value, bool):
        return not value
    if isinstance(value, str):
        return (
            f"{int(value[:4]) + 1}{value[4:]}" if re.match(r"\d{4}-", value) and family(own) != "other" else f"{value}x"
        )
    return None if value is None else value + 1


def with_rows(example: Example, at: int, rows: Sequence[Row]) -> Example:
    return [rows if number == at else own for number, own in enumerate(example)]
