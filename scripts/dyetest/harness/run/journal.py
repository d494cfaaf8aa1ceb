"""journal.jsonl: each trial as it comes, so that a run that stops can be resumed. One JSON object a line."""

import os
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel, ValidationError

from dyetest.common.errors import ConfigError, listed
from dyetest.harness.model.records import Trial
from dyetest.harness.reports.files import write_whole, writing
from dyetest.harness.run.fingerprint import Fingerprint

_FORMAT = 2


class Header(BaseModel):
    format: int = _FORMAT
    now: datetime
    today: str
    call: Fingerprint
    build: Fingerprint


class Entry(BaseModel, ser_json_inf_nan="constants"):
    change: str
    """Its id."""
    trial: Trial | None
    """None takes back an earlier entry."""


class Journal:
    def __init__(self, folder: Path) -> None:
        self._file = folder / "journal.jsonl"
        self.header: Header | None = None
        """Of the run that is being resumed."""
        self.entries: list[Entry] = []
        self._whole_bytes = 0

    def read(self) -> None:
        """Finds nothing if no run was left unfinished. What follows a torn line is dropped, and runs again."""
        if not self._file.is_file():
            return
        try:
            first, *lines = self._file.read_bytes().split(b"\n")[:-1]
            header = Header.model_validate_json(first)
        except (OSError, ValueError):
            header = None
        if header is None or header.format != _FORMAT:
            raise ConfigError(f"{self._file} is not a journal that this dyetest can read. Run without --resume.")
        self.header, self._whole_bytes = header, len(first) + 1
        for line in lines:
            try:
                self.entries.append(Entry.model_validate_json(line))
            except ValidationError:
                break
            self._whole_bytes += len(line) + 1

    def start(self, header: Header) -> None:
        if self.header is None:
            write_whole(self._file, header.model_dump_json() + "\n")
            return
        refuse_if_changed(self.header.build, header.build)
        with writing(self._file):
            os.truncate(self._file, self._whole_bytes)

    def append(self, entry: Entry) -> None:
        with writing(self._file), self._file.open("ab") as file:
            file.write(entry.model_dump_json().encode() + b"\n")

    def remove(self) -> None:
        self._file.unlink(missing_ok=True)


def refuse_if_changed(then: Fingerprint, now: Fingerprint) -> None:
    if changed := [name for name in then | now if then.get(name) != now.get(name)]:
        raise ConfigError(
            f"Can't resume, because {listed(changed, 3)} changed since the run began. "
            "Undo that, or run without --resume to start again."
        )
