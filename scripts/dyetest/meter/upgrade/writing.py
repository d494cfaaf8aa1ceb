"""Changing many files as one step: a failure, or the next run after a crash, puts the old ones back."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from dyetest.common.errors import ConfigError
from dyetest.common.output_files import write_atomically
from dyetest.meter.originals import is_in_project

JOURNAL = ".dyetest/unfinished-upgrade.json"

Contents = Mapping[str, bytes | None]
"""None stands for a file that does not exist."""


def change_files(folder: Path, contents: Contents) -> None:
    try:
        journal = {name: [_as_text(_read(folder / name)), _as_text(new)] for name, new in contents.items()}
        _put(folder, JOURNAL, json.dumps(journal).encode())
        try:
            for name, content in contents.items():
                _put(folder, name, content)
        except BaseException:
            undo_unfinished(folder)
            raise
        _put(folder, JOURNAL, None)
    except OSError as error:
        raise ConfigError(f"Can't write {error.filename or folder}: {error.strerror}. Nothing was changed.") from None


def undo_unfinished(folder: Path) -> None:
    if not (folder / JOURNAL).exists():
        return
    try:
        # Backwards, so that the backup is the last to go.
        for name, (old, new) in reversed(json.loads((folder / JOURNAL).read_bytes()).items()):
            # A file that has been edited since then is the user's.
            if is_in_project(name) and _as_text(_read(folder / name)) == new != old:
                _put(folder, name, None if old is None else old.encode("latin-1"))
        _put(folder, JOURNAL, None)
    except OSError as error:
        raise ConfigError(
            f"The upgrade stopped half way, and can't restore {error.filename or folder}: {error.strerror}. "
            f"Your files are saved in {folder / JOURNAL}. Fix that, and run the upgrade again before you build."
        ) from None
    except (ValueError, TypeError, AttributeError, LookupError):
        raise ConfigError(
            f"An upgrade stopped half way, and {folder / JOURNAL} is damaged. "
            "Restore the project from version control or a backup, and delete that file."
        ) from None


def _as_text(content: bytes | None) -> str | None:
    return None if content is None else content.decode("latin-1")


def _read(file: Path) -> bytes | None:
    return file.read_bytes() if file.is_file() else None


def _put(folder: Path, name: str, content: bytes | None) -> None:
    if content is None:
        (folder / name).unlink(missing_ok=True)
        with suppress(OSError):  # Raised at the first folder that is not empty.
            for parent in Path(name).parents[:-1]:
                (folder / parent).rmdir()
    else:
        write_atomically((folder / name).resolve(), content)
