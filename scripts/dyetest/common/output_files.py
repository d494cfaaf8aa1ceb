"""Writing a file that other programs read."""

import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from dyetest.common.errors import ConfigError

_BYTES_TO_RECOGNISE = 65_536


def check_replaceable(file: Path, what: str, is_one: Callable[[bytes], bool]) -> None:
    """A slip on the command line must not cost the user another file. `is_one` gets the start of this one."""
    if file.is_file():
        with suppress(OSError), file.open("rb") as existing:
            if not (start := existing.read(_BYTES_TO_RECOGNISE)) or is_one(start):
                return
        raise ConfigError(f"{file} exists and is not {what}, so it was left as it is. Choose another name.")


def write_atomically(file: Path, content: bytes) -> None:
    """In one step, so that nobody sees half of it, even after a crash."""
    draft = file.parent / f".{file.name}.part"
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        with draft.open("wb") as stream:
            if file.is_file():
                shutil.copymode(file, draft)
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def replace_file(file: Path, content: bytes) -> None:
    try:
        write_atomically(file, content)
    except OSError as error:
        raise ConfigError(f"Can't write {file}: {error.strerror}.") from None
