"""Calling dbt in this process: silent, without usage statistics, and where the options say."""

import dataclasses
import pickle
import sys
from pathlib import Path
from typing import Any

import yaml
from dbt.cli.main import dbtRunner
from dbt.contracts.graph.manifest import Manifest
from dbt.exceptions import DbtProfileError

from dyetest.common.errors import ConfigError, ParseError, gist
from dyetest.common.options import DbtOptions
from dyetest.dbt import patches

_SILENT = "--no-send-anonymous-usage-stats --log-level none --log-level-file none --no-write-json"


class _VarsDumper(yaml.SafeDumper):
    """dbt reads --vars as YAML 1.1, to which JSON's dates and its 1e-05 are text."""


_VarsDumper.add_multi_representer(dict, _VarsDumper.represent_dict)
_VarsDumper.add_multi_representer(list, _VarsDumper.represent_list)
_VarsDumper.add_multi_representer(object, lambda dumper, value: dumper.represent_str(str(value)))


def invoke(command: list[str], options: DbtOptions, folder: Path | None, saved_manifest: bytes = b"") -> Any:
    """dbt's artifacts go to `folder`, or else to the project's own places."""
    given = {
        "--project-dir": options.shadow_dir or options.project_dir,
        "--profiles-dir": options.profiles_dir,
        "--profile": options.profile,
        "--target": options.target,
        "--vars": yaml.dump(options.vars, Dumper=_VarsDumper, sort_keys=False),
        "--target-path": folder and folder / "target",
        "--log-path": folder and folder / "logs",
    }
    flags = [str(part) for flag, value in given.items() if value for part in (flag, value)]
    # Compiling changes a manifest, so each invocation gets a fresh one.
    manifest = load_manifest(saved_manifest) if saved_manifest else None
    return dbtRunner(manifest=manifest).invoke([*command, *_SILENT.split(), *flags])


def check_parsed(outcome: Any, profile: str) -> None:
    if isinstance(outcome.exception, DbtProfileError):
        raise ConfigError(f"dbt can't use the profile '{profile}': {gist(outcome.exception)}")
    if outcome.exception:
        raise ParseError(f"dbt can't parse the project: {gist(outcome.exception)}")


def release_duckdb() -> None:
    """dbt-duckdb keeps its file locked until the process ends."""
    module = sys.modules.get("dbt.adapters.duckdb.connections")
    if module and (environment := module.DuckDBConnectionManager._ENV):
        environment.close()
        patches.DUCKDB_INSTANCE.set(None)


def save_manifest(manifest: Any) -> bytes:
    # A Manifest pickles itself with its lookup tables in the wrong places, so only its content is kept.
    manifest.build_flat_graph()
    names = [field.name for field in dataclasses.fields(manifest) if not field.name.startswith("_")]
    return pickle.dumps({name: getattr(manifest, name) for name in names if name != "source_patches"})


def load_manifest(saved: bytes) -> Any:
    return Manifest(**pickle.loads(saved))
