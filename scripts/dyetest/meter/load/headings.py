"""What the contract tells the file reader: the landing column that each heading stands for, and its type."""

import re
import unicodedata
from collections.abc import Sequence
from difflib import get_close_matches

from dyetest.common.errors import ConfigError, listed, unknown
from dyetest.files.layout import Layout, Table
from dyetest.meter.contract import RESERVED, Contract
from dyetest.meter.settings import LoadSettings

MAX_COLUMNS = 200
_SYNONYMS = {"reading": "read", "dials": "digits", "factor": "multiplier"}
_SYNONYMS |= dict.fromkeys(("no", "nr", "num", "number", "serial"), "id")
_SYNONYMS |= dict.fromkeys(("status", "kind", "method"), "type")


def snake_case(heading: str) -> str:
    letters = "".join(sign for sign in unicodedata.normalize("NFKD", heading) if not unicodedata.combining(sign))
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", letters).lower()))


def _key(heading: str) -> str:
    return snake_case(heading).replace("_", "")


class ContractLayout(Layout):
    identifiers = ("subscriber", "meter_id")
    past = ("period", "read_date")
    max_bytes = 2_000_000_000

    def __init__(self, contract: Contract, settings: LoadSettings) -> None:
        for name in {*settings.columns, *settings.constants} - contract.types.keys():
            raise ConfigError(
                f"dyetest.yml, under `load`: {unknown('column', name, contract.types)} "
                "The contract's name goes on the left: `index: index_value`."
            )
        self.types, self.required, self.constants = contract.types, contract.required, settings.constants
        if "period" in self.types and self.types.get("read_date") == "date":
            self.month_of = {"period": "read_date"}
        if self.types.get("read_time") == "time" and self.types.get("read_date") == "date":
            self.time_of = {"read_time": "read_date"}
            if self.types.get("read_offset") == "text":
                self.offset_of = {"read_offset": "read_time"}
        self._configured = {_key(other): name for name, others in settings.columns.items() for other in others}
        self._known = {_key(name): name for name in contract.types} | self._configured

    def recognised(self, row: Sequence[str]) -> int:
        return len({self._known.get(_key(cell[:200])) for cell in row} - {None})

    def fit(self, rows: Table) -> tuple[int, ...]:
        return max(map(self.recognised, rows), default=0), *super().fit(rows)

    def _header(self, rows: Table) -> int:
        """The first of the rows that name the most columns."""
        best = max(range(len(rows)), key=lambda number: self.recognised(rows[number]))
        if self.recognised(rows[best]) < 2:
            fullest = max(rows, key=lambda row: sum(bool(cell.strip()) for cell in row))
            raise ConfigError(
                f"It has no header with the columns {', '.join(self.required)}. Its table starts with: "
                f"{listed(map(_quoted, fullest), 8)}. Add a header, or give your names in dyetest.yml: "
                "`load: {columns: {subscriber: Account, index: Reading}}`."
            )
        return best

    def columns(self, header: Sequence[str]) -> list[str]:
        """The landing column of each heading. A heading from dyetest.yml comes before the contract's own."""
        if len(header) > MAX_COLUMNS:
            raise ConfigError(f"It has {len(header):,} columns, and the limit is {MAX_COLUMNS}. Export fewer.")
        keys = [_key(heading) for heading in header]
        renamed = {self._configured[key] for key in keys if key in self._configured}
        names: list[str] = []
        for number, (heading, key) in enumerate(zip(header, keys, strict=True), 1):
            name = self._known.get(key)
            if name is None or (name in renamed and key not in self._configured):
                name = self._new_name(heading, number, names)
            elif name in names:
                first = header[names.index(name)]
                raise ConfigError(f"Both '{first}' and '{heading}' are headings of the column {name}. Rename one.")
            names.append(name)
        return names

    def _new_name(self, heading: str, number: int, used: list[str]) -> str:
        # PostgreSQL cuts a name at 63 bytes.
        stem = snake_case(heading).encode()[:50].decode(errors="ignore") or f"column_{number}"
        if stem in RESERVED or stem in self.types or stem[0].isdigit():
            stem = f"file_{stem}"
        candidates = (stem, *(f"{stem}_{count}" for count in range(2, 2 * MAX_COLUMNS)))
        return next(name for name in candidates if name not in used and name not in self.types)


def likely_names(missing: list[str], new: list[str]) -> dict[str, str | None]:
    """For each column that a file lacks, the new column that may be it under another name."""

    def likely(name: str) -> str | None:
        alike = [other for other in new if name in other] or get_close_matches(name, new, n=1)
        return next(iter(alike), new[0] if len(missing) == len(new) == 1 else None)

    return {name: likely(name) for name in missing}


def near_names(absent: list[str], new: list[str]) -> dict[str, str]:
    """The optional columns that a file seems to have under another name. Unlike a required one, it may lack them."""

    def words(name: str) -> str:
        return " ".join(sorted({_SYNONYMS.get(word, word) for word in name.split("_")} - {"of"}))

    # A lone `status` or `number` could be that of anything.
    spelled = {words(name): name for name in new if words(name) not in ("type", "id")}
    return {name: spelled[near] for name in absent for near in get_close_matches(words(name), spelled, 1, 0.85)}


def _quoted(cell: str) -> str:
    """By the quotes, an alert knows it for a value."""
    return f"'{cell[:40]}'"
