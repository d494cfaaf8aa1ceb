"""Where the table begins, among the first rows of a file whose columns are unknown.

Headings are words, so a row is told from a header by its numbers and dates.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from dyetest.common.errors import ConfigError
from dyetest.files.forms import BLANKS

Row = Sequence[str]
Table = Sequence[Row]
_FIGURE = re.compile(r"\W*\d[\d\W]*(e-?\d+|T[\d\W]+Z?)?")
_PERIOD = re.compile(r"(19|20)\d\d(-\d\d){0,2}")
_ROWS_THAT_SHOW_A_TABLE = 3


def is_filled(row: Row) -> bool:
    return bool("".join(row).strip()) and not row[0].lower().startswith("sep=")


def filled_cells(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def is_data(rows: Table, at: int) -> bool:
    """Whether a row goes on with a table that began above it, so that it is no header, however full it is."""
    above = [place for place in range(at) if is_filled(rows[place])]
    if not above:
        return False
    own, before, is_adjacent = _figures(rows[at]), rows[above[-1]], above[-1] == at - 1
    if own & _figures(before) and not _names_periods(rows, at):
        return True
    if under := _figures_under(rows, at):
        return bool(own & under) and is_adjacent and _width(before) > 1 and not _names_periods(rows, at)
    # With nothing but words, only a run of rows of one width shows a table.
    run = rows[max(at - _ROWS_THAT_SHOW_A_TABLE, 0) : at]
    return is_adjacent and [_width(row) for row in run] == [max(_width(before), 2)] * _ROWS_THAT_SHOW_A_TABLE


def with_titles_whole(rows: Table, texts: Sequence[str]) -> Table:
    """A title's commas are no delimiters. It has a space after each, unlike the header under it."""
    filled = [at for at, row in enumerate(rows) if is_filled(row)]
    for at, below in pairwise(filled[: _ROWS_THAT_SHOW_A_TABLE + 1]):
        is_prose = texts[at].count(", ") == len(rows[at]) - 1 > 0 and ", " not in texts[below]
        if is_prose and not _figures(rows[below]) and _heads_figures(rows, below):
            return [*rows[:at], [texts[at].strip()], *rows[at + 1 :]]
    return rows


def main_header(rows: Table, first: int, lines: Sequence[int]) -> int:
    """The header of the table that counts. A summary above it is shorter, and has another shape."""
    header = first
    for at in range(first + 1, len(rows)):
        if not _opens_a_table(rows, at, header):
            continue
        is_longer = sum(map(is_filled, rows[at:])) > sum(_width(row) > 1 for row in rows[first:at])
        upper, lower = (_figures_under(rows, one) for one in (header, at))
        # Under a header of the same width, a missing figure may be no more than an empty cell.
        has_another_shape = _width(rows[header]) != _width(rows[at]) or not upper <= lower
        if not (is_longer and (has_another_shape or _figures(rows[header]))):
            one, other = (f"line {lines[place]} ({_start(rows[place])})" for place in (header, at))
            raise ConfigError(
                f"It seems to hold two tables, with headers on {one} and {other}. "
                "Keep one, and move the other to a file or sheet of its own."
            )
        header = at
    return header


def _opens_a_table(rows: Table, at: int, header: int) -> bool:
    row = rows[at]
    if filled_cells(row) < 2 or not _under(rows, at) or (_figures(row) and not _names_periods(rows, at)):
        return False
    above = [one for one in rows[header:at] if _width(one) > 1 or not is_filled(one)]
    is_apart = bool(above) and not is_filled(above[-1])
    is_wider = min(filled_cells(row), max(map(_width, _under(rows, at)))) > max(map(_width, rows[header:at]))
    if not _figures_under(rows, at):
        return is_apart and is_wider
    return _heads_figures(rows, at) and (is_apart or is_wider)


def _heads_figures(rows: Table, at: int) -> bool:
    row, under = rows[at], _figures_under(rows, at)
    return bool(under) and all(place < len(row) and row[place].strip().lower() not in ("", *BLANKS) for place in under)


def _names_periods(rows: Table, at: int) -> bool:
    """Whether its only figures are the years or months of a cross table."""

    def are_periods(row: Row) -> bool:
        return all(place < len(row) and _PERIOD.fullmatch(row[place].strip()) for place in places)

    places = _figures(rows[at])
    return len(places) > 1 and are_periods(rows[at]) and not any(map(are_periods, _under(rows, at)))


def _under(rows: Table, at: int) -> Table:
    """The next few rows, up to an empty one."""
    near = rows[at + 1 : at + 1 + _ROWS_THAT_SHOW_A_TABLE]
    return near[: next((place for place, row in enumerate(near) if not is_filled(row)), len(near))]


def _figures_under(rows: Table, at: int) -> frozenset[int]:
    """The columns in which the next row has a figure, and most of the next few do."""
    under = [_figures(row) for row in _under(rows, at)]
    first = under[0] if under else set()
    return frozenset(place for place in first if 2 * sum(place in one for one in under) > len(under))


def _figures(row: Row) -> set[int]:
    return {place for place, cell in enumerate(row) if _FIGURE.fullmatch(cell.strip()[:50])}


def _width(row: Row) -> int:
    return max((place for place, cell in enumerate(row, 1) if cell.strip()), default=0)


def _start(row: Row) -> str:
    return ", ".join([f"'{cell.strip()[:40]}'" for cell in row if cell.strip()][:3])
