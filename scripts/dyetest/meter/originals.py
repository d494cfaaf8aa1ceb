"""What `init` wrote, kept in the project, so that an upgrade can tell the user's edits from its own."""

import gzip
import json
import os
import re
import shlex
import zlib
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path, PurePosixPath

from dyetest.common.errors import ConfigError
from dyetest.meter.project import read_dbt_yaml

FORMAT = 1
OLDEST_USABLE = "0.2.0"
"""Raise it when a command comes to need a model or macro that earlier releases did not write."""
RECORD = ".dyetest/originals.json.gz"
PARTS = ("dbt_project.yml", "profiles.yml", "selectors.yml", "dyetest.yml", "macros", "models", "seeds", "tests")
_FIRST_RELEASE = Path(__file__).with_name("originals-0.1.0.json.gz")
"""That release kept no record. scripts/tests/formats/README.md says how this one was made."""

Texts = dict[str, str]
"""Files by their path in the project."""


@dataclass(frozen=True)
class Originals:
    version: str
    is_empty: bool
    files: Texts

    def packed(self) -> bytes:
        return gzip.compress(json.dumps({"format": FORMAT, **asdict(self)}, sort_keys=True).encode(), mtime=0)


def check_upgraded(project: Path) -> None:
    """Every command but the upgrade counts on today's models and macros."""
    ways_out = {
        project: f"Run `dyetest init {shlex.quote(os.path.relpath(project))} --upgrade`",
        project / "dbt_packages/dyetest": "Raise its revision in packages.yml, run `dbt deps`",
    }
    for folder, way_out in ways_out.items():
        if version_numbers(version := _version_of(folder)) < version_numbers(OLDEST_USABLE):
            raise ConfigError(f"This project has the models of dyetest {version}. {way_out}, and then `dbt build`.")


def _version_of(folder: Path) -> str:
    with suppress(ConfigError):
        return read_originals(folder).version
    # A package, or a project whose record was not committed.
    with suppress(ConfigError):
        if (settings := read_dbt_yaml(folder / "dbt_project.yml")).get("name") == "dyetest":
            return str(settings.get("version") or OLDEST_USABLE)
    return OLDEST_USABLE


def version_numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]


def read_originals(folder: Path) -> Originals:
    if (folder / RECORD).exists():
        return _read_record(folder / RECORD)
    if not is_from_first_release(folder):
        raise ConfigError(
            f"{folder} has no {RECORD}, in which `dyetest init` records what it wrote, so your edits can't be told "
            "from dyetest's files. If `init` wrote this project, restore that file from version control or a backup."
        )
    record = json.loads(gzip.decompress(_FIRST_RELEASE.read_bytes()))
    if any((folder / name).exists() for name in record["files"] if name.startswith("seeds/sample")):
        return Originals(record["version"], False, record["files"])
    files = {name: text for name, text in record["files"].items() if not name.startswith("seeds/")}
    return Originals(record["version"], True, files | record["if_empty"])


def is_from_first_release(folder: Path) -> bool:
    """No later release wrote these files to these places."""
    own = ("models/quality/ledger.yml", "models/meter/meter_readings.sql", "models/meter/fct_consumption.sql")
    return not (folder / RECORD).exists() and any((folder / name).exists() for name in own)


def _read_record(file: Path) -> Originals:
    try:
        record = json.loads(gzip.decompress(file.read_bytes()))
        if record["format"] > FORMAT:
            raise ConfigError(
                f"{file} has format {record['format']}, and this dyetest knows {FORMAT}. Upgrade dyetest."
            )
        if all(is_in_project(name) and isinstance(text, str) for name, text in record["files"].items()):
            return Originals(str(record["version"]), bool(record["is_empty"]), record["files"])
    except (OSError, EOFError, zlib.error, ValueError, LookupError, TypeError, AttributeError):
        pass
    raise ConfigError(f"{file} is damaged or can't be read. Restore it from version control or a backup.")


def is_in_project(name: str) -> bool:
    parts = PurePosixPath(name.replace("\\", "/")).parts
    return parts[0] in (*PARTS, ".dyetest") and ".." not in parts
