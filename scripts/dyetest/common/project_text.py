"""What already stands in a project's own files, and so is no secret to those who read its reports."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

_FOLDERS = {
    "model-paths": "models",
    "macro-paths": "macros",
    "test-paths": "tests",
    "snapshot-paths": "snapshots",
    "seed-paths": "seeds",
}
_LARGEST_FILE = 2_000_000
"""The values of a larger one are taken for unknown, which only hides more."""
_AROUND_A_VALUE = {".sql": re.compile(r"""['"\n]"""), ".yml": re.compile(r"""['"\n,\[\]{}]|: |- """)}


class ProjectText:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def is_in_code(self, value: str) -> bool:
        """As a whole string of the SQL or YAML. A number is there by chance."""
        return _folded(value) in self._strings and any(map(str.isalpha, value))

    def has(self, value: str) -> bool:
        return self.is_in_code(value) or _folded(value) in self._cells

    @cached_property
    def words(self) -> set[str]:
        """Of the SQL and YAML, in lower case."""
        texts = [*self._code.values(), *(file.stem for file in self._code)]
        return {word for text in texts for word in re.findall(r"\w+", text.lower())}

    @cached_property
    def _code(self) -> dict[Path, str]:
        return {file: _read(file) for file in self._files if file.suffix != ".csv"}

    @cached_property
    def _strings(self) -> set[str]:
        return {
            _folded(piece)
            for file, text in self._code.items()
            for piece in _AROUND_A_VALUE.get(file.suffix, _AROUND_A_VALUE[".yml"]).split(text)
        }

    @cached_property
    def _cells(self) -> set[str]:
        cells: set[str] = set()
        for file in (file for file in self._files if file.suffix == ".csv"):
            with suppress(csv.Error):
                cells.update(_folded(cell) for row in csv.reader(_read(file).splitlines()) for cell in row)
        return cells

    @cached_property
    def _files(self) -> list[Path]:
        projects = [self._folder / "dbt_project.yml", *self._folder.glob("dbt_packages/*/dbt_project.yml")]
        found = (file for project in projects for file in (project, *_files_of(project)))
        return [file for file in found if file.is_file() and file.stat().st_size <= _LARGEST_FILE]


def _files_of(project: Path) -> Iterator[Path]:
    """Only what dbt reads. A script or an export beside it may hold real rows."""
    settings: dict[str, Any] = {}
    with suppress(yaml.YAMLError):
        settings = yaml.safe_load(_read(project)) or {}
    for key, usual in _FOLDERS.items():
        suffixes = (".csv", ".yml", ".yaml") if key == "seed-paths" else (".sql", ".yml", ".yaml")
        for folder in settings.get(key) or [usual]:
            files = (project.parent / (usual if "{" in str(folder) else str(folder))).rglob("*")
            yield from (file for file in files if file.suffix in suffixes)


def _read(file: Path) -> str:
    with suppress(OSError):
        return file.read_text(encoding="utf-8-sig", errors="replace")
    return ""


def _folded(value: str) -> str:
    return value.strip().casefold()
