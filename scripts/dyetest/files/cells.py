"""A file of any format as a table of text cells, each row with the line that it stood on."""

import csv
import gzip
import io
import json
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

import duckdb
from ftfy import guess_bytes

from dyetest.common.errors import ConfigError, gist
from dyetest.common.sql import Connection, columns_of, count, family, literal, quote
from dyetest.files.dialects import without_backslashes, without_padding
from dyetest.files.layout import SAMPLE_LINES, Header, Layout, ReadOptions, Table
from dyetest.files.tables import with_titles_whole

MAX_LINE_BYTES = 1_000_000
MAX_PARQUET_ROWS = 50_000_000
_WIDE_START = 20
"""A zero this early shows an encoding of several bytes a letter."""
_USUAL_MARK = {",": "point", ";": "comma"}

Rows = Iterable[tuple[int, Sequence[str]]]


@dataclass(frozen=True)
class Cells:
    relation: str
    """Has `source_line`, and a text column for each of the names."""
    names: list[str]
    usual_mark: str | None
    """The decimal mark that the format itself speaks for."""
    has_exact_numbers: bool = False
    """Whether 1.2E+05 is a program's way to write 120000, and not what a narrow cell showed."""
    above: Table = ()
    """The rows above the header."""
    empty_lines: Sequence[int] = ()
    """Those between rows, which are not in the relation."""
    has_records: bool = False
    """Whether the format tells a row without values from an empty line."""
    has_backslash_quotes: bool = False


@dataclass(frozen=True)
class CellReader:
    db: Connection
    table: str
    scratch: Path
    layout: Layout
    options: ReadOptions
    notes: list[str] = field(default_factory=list)

    def read(self, file: Path) -> Cells:
        try:
            self._check_size(file.stat().st_size)
            if not file.is_file():
                raise ConfigError("It is a folder or a pipe. Name files, as in readings/*.csv.")
            if source := parquet_source(file):
                return self._parquet(source)
            with _open(file) as raw:
                start = raw.read(4096)
            if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
                from dyetest.files.workbooks import sheet_rows

                with sheet_rows(file, self.layout, self.options.sheet, self.notes) as (header, rows):
                    return self._store(header, rows, None)
            lines = self._count_lines(file)
            if re.match(rb"\{|\[[{\r\n]", start.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")):
                return self._json_lines(self._as_utf8(file))
            # UTF-16 without its mark can be valid UTF-8.
            regular = None if b"\0" in start[:_WIDE_START] else self._regular_csv(file, lines)
            return regular or self._any_csv(self._as_utf8(file))
        except OSError as error:
            raise ConfigError(f"It can't be read: {error.strerror or error}.") from None
        except (EOFError, zlib.error, csv.Error, UnicodeError, duckdb.Error) as error:
            raise ConfigError(f"It is damaged ({gist(error)}). Export it again.") from None

    def _check_size(self, size: int) -> None:
        if size > self.layout.max_bytes:
            raise ConfigError(f"It holds more than the limit of {self.layout.max_bytes / 1e9:g} GB. Split it.")

    def _count_lines(self, file: Path) -> int:
        """Up to the last that is not empty. Also holds the file to the limits, since a gzipped one hides its size."""
        breaks = trailing = 0
        with _open(file) as raw:
            while chunk := raw.read(MAX_LINE_BYTES):
                self._check_size(raw.tell())
                if len(chunk) == MAX_LINE_BYTES and b"\n" not in chunk and b"\r" not in chunk:
                    raise ConfigError("It has a line longer than the limit of 1 MB. Is it the right file?")
                breaks += chunk.count(b"\n")
                trailing = chunk.count(b"\n", len(chunk.rstrip(b"\r\n")))
        return breaks - trailing + 1

    def _as_utf8(self, file: Path) -> Path:
        with _open(file) as stream:
            raw = stream.read()
        text, guess = guess_bytes(raw)
        is_wide = "\0" in text[:_WIDE_START]
        # Unicode shows what it is, so a folder of mixed files can be read with one --encoding.
        is_unicode = guess.startswith("utf") and not is_wide
        if not is_unicode and (named := self.options.encoding):
            try:
                text = raw.decode(named)
            except UnicodeError:
                raise ConfigError(f"It is not text in {named}. Name its --encoding, or save it as UTF-8.") from None
        elif is_wide:
            raise ConfigError("It is not plain text. Name its --encoding, such as utf-16-le, or save it as UTF-8.")
        elif not is_unicode:
            name = guess.removeprefix("sloppy-").title()
            self.notes.append(f"It was read as {name}. If letters look wrong, name another with --encoding.")
        copy = self.scratch / "text"
        copy.write_bytes(text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").encode())
        return copy

    def _parquet(self, source: str) -> Cells:
        if count(self.db, source) > MAX_PARQUET_ROWS:
            raise ConfigError(f"It has more than the limit of {MAX_PARQUET_ROWS:,} rows. Split it.")
        types = columns_of(self.db, source)
        self.layout.header_among([list(types)])
        names = self.layout.columns(list(types))
        texts = []
        for (heading, kind), name in zip(types.items(), names, strict=True):
            text = f"cast({quote(heading)} as varchar)"
            # Data frames turn whole numbers into floats as soon as one is missing, and NULL into NaN.
            text = rf"nullif(regexp_replace({text}, '\.0$', ''), 'nan')" if family(kind) == "float" else text
            texts.append(f"{text} as {quote(name)}")
        self.db.execute(f"create temp table {self.table} as select {', '.join(texts)} from {source}")
        return Cells(f"(select rowid + 1 as source_line, * from {self.table})", names, "point", has_exact_numbers=True)

    def _json_lines(self, text: Path) -> Cells:
        header = list({key: None for _, record in _json_records(text) for key in record or ()})
        self.layout.header_among([header])
        rows = (
            (line, [_json_text(record.get(key)) for key in header] if record is not None else [])
            for line, record in _json_records(text)
        )
        cells = self._store(Header(header), rows, "point")
        texts = ", ".join(f"substr({quote(name)}, 2) as {quote(name)}" for name in cells.names)
        relation = f"(select source_line, {texts} from {cells.relation})"
        return replace(cells, relation=relation, has_exact_numbers=True, has_records=True)

    def _find_header(self, text: Path) -> tuple[str, Header]:
        """With the delimiter."""
        with text.open(encoding="utf-8-sig") as file:
            lines = list(islice(file, SAMPLE_LINES))
        # DuckDB's sniffer is misled far more often, by titles, footers and lists in a cell.
        tables = {}
        for delimiter in ",;\t|":
            reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
            with suppress(csv.Error):
                tables[delimiter] = [(reader.line_num, row) for row in reader]
        delimiter = max(tables, key=lambda one: self.layout.fit([row for _, row in tables[one]]), default=",")
        rows = tables.get(delimiter, [])
        starts = [1, *(last_line + 1 for last_line, _ in rows)]
        table: Table = [row for _, row in rows]
        if self.layout.is_inferred and delimiter == ",":
            table = with_titles_whole(table, [lines[start - 1] for start in starts[:-1]])
        at = self.layout.header_among(table, starts)
        return delimiter, Header(table[at], table[:at], starts[at], rows[at][0])

    def _regular_csv(self, file: Path, lines: int) -> Cells | None:
        """The quick way, all in DuckDB, for UTF-8 with one row on each line. None for any other file."""
        try:
            delimiter, header = self._find_header(file)
            names, skipped = self.layout.columns(header.headings), header.last_line
            options = f"skip = {skipped}, delim = {literal(delimiter)}"
            self._read_csv(file, dict.fromkeys(names, "varchar"), options)
        except (UnicodeError, ConfigError, duckdb.Error):
            return None
        if count(self.db, self.table) != lines - skipped:
            return None
        if self.layout.is_inferred and self._may_be_padded(file, delimiter, header, names):
            return None
        self.notes.extend(self.layout.skipped(header))
        numbered = f"(select rowid + {skipped + 1} as source_line, * from {self.table})"
        return Cells(numbered, names, _USUAL_MARK.get(delimiter), above=header.above)

    def _may_be_padded(self, file: Path, delimiter: str, header: Header, names: list[str]) -> bool:
        """Whether spaces may belong to the delimiter, or stand before a quote."""
        with file.open(encoding="utf-8") as text:
            is_spaced = delimiter + " " in "".join(islice(text, header.line - 1, header.last_line))
        odd = (f"""(prefix({name}, ' ') and ({is_spaced} or contains({name}, '"')))""" for name in map(quote, names))
        return bool(count(self.db, self.table, " or ".join(odd)))

    def _any_csv(self, text: Path) -> Cells:
        if (mended := without_backslashes(text.read_text("utf-8"))) is None:
            return self._usual_csv(text)
        if not self.layout.is_inferred:
            # What could be loaded before must give the same rows, or it would not be known when it comes again.
            with suppress(ConfigError):
                return self._usual_csv(text)
        text.write_bytes(mended.encode())
        return replace(self._usual_csv(text), has_backslash_quotes=True)

    def _usual_csv(self, text: Path) -> Cells:
        """DuckDB gives no line numbers, and where it pads short rows it drops those after an open quote."""
        delimiter, header = self._find_header(text)
        if self.layout.is_inferred:
            text.write_bytes(without_padding(text.read_text("utf-8"), delimiter).encode())
        rows = _csv_rows(text, delimiter, header, keeps_spaces=self.layout.is_inferred)
        return self._store(header, rows, _USUAL_MARK.get(delimiter))

    def _store(self, header: Header, rows: Rows, usual_mark: str | None) -> Cells:
        names = self.layout.columns(header.headings)
        empty_lines, last = [], 0
        copy = self.scratch / "cells.csv"
        with copy.open("w", encoding="utf-8", errors="replace", newline="") as file:
            writer = csv.writer(file)
            for line, row in rows:
                if not row:
                    empty_lines.append(line)
                    continue
                last = line
                if len(row) > len(names) and "".join(row[len(names) :]).strip():
                    raise ConfigError(
                        f"Line {line} has {len(row)} values under {len(names)} headings. "
                        "Give each column a heading, and put quotes around a value that holds the delimiter."
                    )
                writer.writerow([line, *row[: len(names)], *[""] * (len(names) - len(row))])
        self._read_csv(copy, {"source_line": "bigint"} | dict.fromkeys(names, "varchar"), r"new_line = '\r\n'")
        self.notes.extend(self.layout.skipped(header))
        between = [line for line in empty_lines if line < last]
        return Cells(self.table, names, usual_mark, above=header.above, empty_lines=between)

    def _read_csv(self, file: Path, types: dict[str, str], options: str) -> None:
        columns = ", ".join(f"{literal(name)}: '{kind}'" for name, kind in types.items())
        self.db.execute(f"""
            create or replace temp table {self.table} as
            from read_csv(
                {_exact_path(file)}, auto_detect = false, header = false, hive_partitioning = false,
                quote = '"', escape = '"', columns = {{{columns}}}, {options}
            )
        """)


def parquet_source(file: Path) -> str | None:
    """None for a file of another format."""
    with file.open("rb") as raw:
        is_parquet = raw.read(4) == b"PAR1" or file.suffix.lower() in (".parquet", ".pq")
    # DuckDB would take `a=b` in a folder's name for a column.
    return f"read_parquet({_exact_path(file)}, hive_partitioning = false)" if is_parquet else None


def _exact_path(file: Path) -> str:
    """As a literal. DuckDB would take some characters in a name for a pattern."""
    return literal(re.sub(r"[*?\[]", r"[\g<0>]", str(file.resolve())))


def _open(file: Path) -> gzip.GzipFile | io.BufferedReader:
    return gzip.open(file) if file.suffix.lower() == ".gz" else file.open("rb")


def _csv_rows(text: Path, delimiter: str, header: Header, keeps_spaces: bool) -> Iterator[tuple[int, list[str]]]:
    skipped, width = header.last_line, len(header.headings)
    with text.open(encoding="utf-8") as file:
        # The extra line shows an open quote, which would swallow it along with every row after it.
        lines = (line for part in (islice(file, skipped, None), ["\n", "\n"]) for line in part)
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=not keeps_spaces)
        line, start, row = skipped + 1, 0, list[str]()
        try:
            for row in reader:
                start, line = line, skipped + reader.line_num + 1
                if line > start + 1 and any(_holds_a_row(cell, delimiter, width) for cell in row):
                    break
                yield start, row
        except csv.Error:
            start, row = line, [""]
        if row:
            raise ConfigError(f"A quote that opens on line {start} swallows the rows after it. Close or remove it.")


def _holds_a_row(cell: str, delimiter: str, width: int) -> bool:
    """Unlike prose, rows have no space after their delimiters."""
    return "\n" in cell and cell.count(delimiter) - cell.count(delimiter + " ") >= max(width - 1, 1)


def _json_records(text: Path) -> Iterator[tuple[int, dict[str, object] | None]]:
    """None for an empty line."""
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=lambda _: None)
    with text.open(encoding="utf-8") as file:
        for number, line in enumerate(file, 1):
            if not line.strip():
                yield number, None
                continue
            try:
                record = decoder.decode(line)
            except (ValueError, RecursionError):
                record = None
            if not isinstance(record, dict):
                raise ConfigError(f"Line {number} is not a JSON object. JSON Lines has one whole object on each line.")
            if nested := [key for key, value in record.items() if isinstance(value, dict | list)]:
                # These stay JSON, so their numbers must not turn into strings.
                plain = json.loads(line, parse_constant=lambda _: None)
                record |= {key: plain[key] for key in nested}
            yield number, record


def _json_text(value: object) -> str:
    """With a mark in front, by which an empty text differs from null."""
    return "" if value is None else "=" + (value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
