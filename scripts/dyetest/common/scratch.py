"""Scratch space that is removed afterwards, by the next run if this one is killed."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from dyetest.common.errors import ResourceError, is_full_disk

_PREFIX = "dyetest-run-"


@contextmanager
def scratch_space() -> Iterator[Path]:
    try:
        place = Path(tempfile.gettempdir())
    except FileNotFoundError:
        raise ResourceError("No folder for temporary files can be written to. Name one with TMPDIR.") from None
    _remove_abandoned()
    try:
        with tempfile.TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True) as folder:
            root = Path(folder).resolve()
            with FileLock(root / "lock"):
                # Only a folder with this mark may be removed by another run, which closes the gap before the lock.
                (root / "started").touch()
                yield root
    except OSError as error:
        if is_full_disk(error):
            raise scratch_is_full(place, str(error.strerror)) from None
        raise


def scratch_is_full(place: Path, cause: str) -> ResourceError:
    return ResourceError(
        f"The disk of the scratch folder {place} is full ({cause}). "
        "Free some space, use fewer --jobs, or name another folder with TMPDIR."
    )


def _remove_abandoned() -> None:
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(Timeout, OSError):
            if (folder / "started").exists():
                with FileLock(folder / "lock", timeout=0):
                    shutil.rmtree(folder, ignore_errors=True)


def mirror(source: Path, copy: Path) -> None:
    """Makes `copy` hold the files of `source`, copying only those that differ. Folders stay: one may be in use."""
    wanted = {path.relative_to(source) for path in source.rglob("*") if path.is_file()}
    for path in [path for path in copy.rglob("*") if path.is_file()]:
        if path.relative_to(copy) not in wanted:
            path.unlink()
    for name in wanted:
        if not (copy / name).exists() or _stamp(copy / name) != _stamp(source / name):
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(source / name, copy / name)


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns
