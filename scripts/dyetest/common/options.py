"""Where a dbt project is and how to call dbt on it, by dbt's own rules."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dyetest.common.errors import ConfigError

StrPath = str | os.PathLike[str]


@dataclass(frozen=True)
class DbtOptions:
    project_dir: Path
    profiles_dir: Path
    profile: str | None
    target: str | None
    vars: dict[str, Any]
    shadow_dir: Path | None = None
    """The project with changes that are only being tried. dbt parses this, and the data stays where it is."""
    trusts_adapter: bool = False


def dbt_options(
    project_dir: StrPath | None = None,
    profiles_dir: StrPath | None = None,
    target: str | None = None,
    vars: Mapping[str, Any] | None = None,
) -> DbtOptions:
    project = find_project(project_dir)
    profiles = _find_profiles(profiles_dir or _from_environment("PROFILES_DIR"), project)
    target = target or _from_environment("TARGET")
    return DbtOptions(project, profiles, _from_environment("PROFILE"), target, dict(vars or {}))


def _from_environment(name: str) -> str | None:
    return os.environ.get(f"DBT_ENGINE_{name}") or os.environ.get(f"DBT_{name}")


def find_project(given: StrPath | None) -> Path:
    given = given or _from_environment("PROJECT_DIR")
    start = Path(given or ".").expanduser().resolve()
    for folder in [start] if given else [start, *start.parents]:
        if (folder / "dbt_project.yml").is_file():
            return folder
    raise ConfigError(
        f"There is no dbt_project.yml in {start}. Run in a dbt project or name one with --project-dir. "
        "`dyetest init DIR` writes an example."
    )


def _find_profiles(given: StrPath | None, project: Path) -> Path:
    folders = [Path(given).expanduser().resolve()] if given else [project, Path.cwd(), Path.home() / ".dbt"]
    for folder in folders:
        if (folder / "profiles.yml").is_file():
            return folder
    searched = ", ".join(dict.fromkeys(map(str, folders)))
    raise ConfigError(f"There is no profiles.yml in {searched}. Name its folder with --profiles-dir.")


def profiles_dir_of_dbt(given: StrPath | None) -> Path | None:
    """dbt never looks in the project's folder, unless it is run there. None if it would find no profiles.yml."""
    given = given or _from_environment("PROFILES_DIR")
    folders = [Path(given).expanduser().resolve()] if given else [Path.cwd(), Path.home() / ".dbt"]
    return next((folder for folder in folders if (folder / "profiles.yml").is_file()), None)


def output_folder(project_dir: StrPath | None, out: StrPath | None, only: str | None) -> Path:
    # A closer look at one fault should not replace the results that it was picked from.
    return Path(out or find_project(project_dir) / "target" / "dyetest" / ("only" if only else ""))
