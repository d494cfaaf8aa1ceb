"""Reading text and YAML as people save them, and writing YAML."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml as pyyaml
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.reader import ReaderError
from ruamel.yaml.resolver import VersionedResolver

from dyetest.common.errors import ConfigError, gist

_MAX_YAML_BYTES = 2_000_000


class _AllText(VersionedResolver):
    """Keeps `00417`, `1.10` and `2026-07-01` as typed. What must be a number is converted where it is validated."""

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        tag = super().resolve(kind, value, implicit)
        return self.DEFAULT_SCALAR_TAG if str(tag).endswith(("int", "float", "bool", "timestamp", "value")) else tag


def read_bytes(path: Path, max_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            raw = file.read(max_bytes + 1)
    except OSError as error:
        raise ConfigError(f"Can't read {path}: {error.strerror}.") from None
    if len(raw) > max_bytes:
        raise ConfigError(f"{path} is larger than the limit of {max_bytes // 1_000_000} MB. Is it the right file?")
    return raw


def read_text(path: Path, max_bytes: int) -> str:
    from ftfy import guess_bytes

    try:
        text, _ = guess_bytes(read_bytes(path, max_bytes))
    except UnicodeError:
        raise ConfigError(f"{path} is not a text file. Save it as UTF-8.") from None
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_yaml(path: Path, as_dbt: bool = False) -> Any:
    # Not as bytes: the parser knows only Unicode, and Windows editors save dyetest.yml as Windows-1252.
    return parse_yaml(read_text(path, _MAX_YAML_BYTES), str(path), as_dbt)


def parse_yaml(content: str, origin: str, as_dbt: bool = False) -> Any:
    yaml = YAML(typ="safe", pure=True) if as_dbt else YAML()
    if as_dbt:
        yaml.version = (1, 1)  # Where `no` and `off` are false.
    else:
        yaml.Resolver = _AllText
    try:
        return yaml.load(content)
    except ReaderError as error:
        raise ConfigError(f"{origin} is not plain text at position {error.position}. Save it as UTF-8.") from None
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        line, lines = mark.line, mark.buffer.splitlines()
        way_out = (
            "Check the indentation, and put quotes around a value that holds ': ' or starts with a quote or brace."
        )
        if "\t" in "".join(lines[line : line + 1]):
            way_out = "Indent with plain spaces."
        elif odd := [number for number, text in enumerate(lines, 1) if "\xa0" in text]:
            way_out = f"Line {odd[0]} has a no-break space. Use plain spaces."
        elif "duplicate key" in str(error.problem):
            way_out = "Keep one of the two."
        raise ConfigError(f"{origin}, line {line + 1}: not valid YAML ({gist(error.problem)}). {way_out}") from None
    except (YAMLError, ValueError, RecursionError) as error:
        raise ConfigError(f"{origin}: not valid YAML ({gist(error)}).") from None


def line_of(data: Any, place: Sequence[Any]) -> int:
    """The line of the deepest step of a path that exists in the loaded YAML."""
    line = 0
    for step in place:
        try:
            line = data.lc.data[step][0]
            data = data[step]
        except (AttributeError, LookupError, TypeError):
            break
    return line + 1


def dump_yaml(data: Any) -> str:
    # PyYAML, because a plan of 500 faults takes ruamel half a second.
    dumper = getattr(pyyaml, "CSafeDumper", pyyaml.SafeDumper)
    return pyyaml.dump(data, Dumper=dumper, sort_keys=False, allow_unicode=True, width=100_000)
