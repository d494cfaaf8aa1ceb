"""A sandbox: one private copy of the project's databases, and a working directory for what it writes."""

import os
import shutil
from pathlib import Path

import duckdb

from dyetest.databases.duckdb import OFFLINE, attach_read_only

_NOT_DATA = {"target", "logs", "dbt_packages", "node_modules", "__pycache__"}
_MAX_COPIED_BYTES = 500_000_000


def copy_database(original: Path, copy: Path) -> None:
    """Copies a database and its write-ahead log, while a read lock keeps writers out."""
    with duckdb.connect(config=OFFLINE) as db:
        attach_read_only(db, original, "original")
        if Path(f"{original}.wal").exists():
            shutil.copyfile(f"{original}.wal", f"{copy}.wal")
        shutil.copyfile(original, copy)


def copy_project_files(project: Path, cwd: Path) -> None:
    """Python models open files by relative path, which no DuckDB setting redirects."""
    room = _MAX_COPIED_BYTES
    for folder, subfolders, names in os.walk(project):
        here = Path(folder)
        subfolders[:] = [
            name
            for name in subfolders
            if name not in _NOT_DATA and not name.startswith(".") and not (here / name / "pyvenv.cfg").exists()
        ]
        (cwd / here.relative_to(project)).mkdir(parents=True, exist_ok=True)
        for file in (here / name for name in names if not name.endswith((".duckdb", ".wal"))):
            if file.is_file() and file.stat().st_size <= room:
                room -= file.stat().st_size
                shutil.copyfile(file, cwd / file.relative_to(project))
