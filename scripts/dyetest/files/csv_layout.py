"""Finding the table in a CSV file as people save it: its encoding, its delimiter and its header."""

import codecs
import csv
import gzip
import io
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO

from dyetest.common.errors import ConfigError

DELIMITERS = ",;\t|"
SAMPLE_LINES = 200
_SPACES_ONLY = re.compile(r"\n[ \t]+(?=\n|\Z)")
_MARKS = {codecs.BOM_UTF32_LE: "utf-32", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}


@dataclass(frozen=True)
class Layout:
    delimiter: str
    header_lines: int
    """Lines up to the first row of data, with any title."""
    names: list[str]
    """Empty for a column without a heading."""


def write_as_utf8(file: Path, copy: Path) -> None:
    """Copies the text as UTF-8 with one kind of line ending and no lines of spaces, which DuckDB can't read."""
    with open_bytes(file) as raw:
        start = raw.read(4)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise ConfigError(f"{file} is a workbook or an archive. Save the sheet as CSV.")
    marked = [encoding for mark, encoding in _MARKS.items() if start.startswith(mark)]
    if not marked and b"\0" in start[:2]:
        marked = ["utf-16-be" if start[0] == 0 else "utf-16-le"]
    for encoding in marked[:1] or ["utf-8-sig", "cp1252"]:
        try:
            with (
                io.TextIOWrapper(open_bytes(file), encoding) as text,
                copy.open("w", encoding="utf-8", newline="\n") as out,
            ):
                while chunk := text.read(1 << 20) + text.readline():
                    out.write(_SPACES_ONLY.sub("\n", "\n" + chunk)[1:])
            return
        except UnicodeError:
            continue
    raise ConfigError(f"{file} is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV UTF-8, or as Parquet.")


def open_bytes(file: Path) -> IO[bytes]:
    return gzip.open(file) if file.suffix.lower() == ".gz" else file.open("rb")  # type: ignore[return-value]


def find_layout(text_file: Path) -> Layout | None:
    """None if the file holds nothing."""
    with text_file.open(encoding="utf-8") as text:
        lines = list(islice(text, SAMPLE_LINES))
    readings = [found for delimiter in DELIMITERS if (found := _read_with(delimiter, lines))]
    return max(readings, key=lambda reading: reading[0])[1] if readings else None


def _read_with(delimiter: str, lines: list[str]) -> tuple[tuple[bool, int, int], Layout] | None:
    """The layout, after how well the delimiter explains the lines."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    rows = [(line, row) for line, row in rows if any(row) and not row[0].lower().startswith("sep=")]
    if not rows:
        return None
    width, agreeing = max(Counter(len(row) for _, row in rows).items(), key=lambda item: item[::-1])
    # A title fills a cell or two, even where a spreadsheet has padded its line to the table's width.
    fullest = max(sum(map(bool, row)) for _, row in rows if len(row) == width)
    line, header = next((line, row) for line, row in rows if sum(map(bool, row)) > fullest / 2 and len(row) >= fullest)
    names = header + [""] * (width - len(header))
    return (width > 1 and 2 * agreeing > len(rows), agreeing, -line), Layout(delimiter, line, names)
