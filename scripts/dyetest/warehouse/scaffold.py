"""`dyetest init`: a copy of the meter warehouse."""

import shutil
from pathlib import Path

from dyetest.errors import ConfigError
from dyetest.package_files import project_files

_PARTS = ("dbt_project.yml", "profiles.yml", "selectors.yml", "dyetest.yml", "macros", "models", "seeds", "tests")
_IGNORED = "target/\nlogs/\n*.duckdb\n*.duckdb.wal\nmetastore_db/\nspark-warehouse/\nderby.log\n"


def write_warehouse(folder: Path) -> None:
    if taken := [part for part in _PARTS if (folder / part).exists()]:
        raise ConfigError(f"{folder} already has {taken[0]}, and nothing was written. Choose a new or empty folder.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for part in (project_files() / name for name in _PARTS):
            if part.is_dir():
                shutil.copytree(part, folder / part.name, copy_function=shutil.copyfile)
            else:
                shutil.copyfile(part, folder / part.name)
        if not (folder / ".gitignore").exists():
            (folder / ".gitignore").write_text(_IGNORED)
    except OSError as error:
        raise ConfigError(f"Can't write to {folder}: {error.strerror}.") from None
