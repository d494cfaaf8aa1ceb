"""Counting the queries that a run sends to a server, across its processes, and holding them to --max-queries."""

import re
from dataclasses import dataclass
from pathlib import Path

from dyetest.common.errors import ResourceError

_TO_LEAVE = 12
"""Connecting again, and listing the scratch schemas."""
_CREATES_A_SCHEMA = re.compile(r"\bcreate\s+schema\b", re.I)


class OutOfQueries(ResourceError):
    """The run has sent all that it may."""


@dataclass
class Allowance:
    """What a command may send, over all its runs."""

    most: int | None = None
    sent: int = 0


class QueryBudget:
    """A query is one byte in a file. Appending is atomic, so no two workers can take the same one."""

    def __init__(self, folder: Path, allowance: Allowance) -> None:
        self._claims, self._sent, self._allowance = folder / "queries-claimed", folder / "queries-sent", allowance
        self.refusal: OutOfQueries | None = None
        self.is_leaving = False
        """Whether to draw on what was put aside for dropping the scratch schemas."""

    @property
    def sent(self) -> int:
        return self._sent.stat().st_size if self._sent.exists() else 0

    def spend(self, sql: str, queries: int = 1) -> None:
        """To be called before the SQL is sent."""
        if sql.lower() in ("begin", "commit", "rollback"):
            return  # Drivers also send these by themselves, and no warehouse charges for them.
        most, earlier = self._allowance.most, self._allowance.sent
        if most is not None:
            claim = queries + len(_CREATES_A_SCHEMA.findall(sql))  # Each schema pays for its drop.
            total = self.sent + queries if self.is_leaving else _TO_LEAVE + _append(self._claims, claim)
            if earlier + total > most:
                self.refusal = OutOfQueries(
                    f"The run stopped to stay within --max-queries {most}, with enough left to drop its scratch "
                    "schemas. Raise the cap: `dyetest plan` estimates how many a run needs."
                )
                raise self.refusal
        _append(self._sent, queries)


def _append(file: Path, count: int) -> int:
    with file.open("ab", buffering=0) as stream:
        stream.write(b"." * count)
        return stream.tell()
