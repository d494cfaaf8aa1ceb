"""Writing a file that other programs read."""

from pathlib import Path

from dyetest.common.errors import ConfigError


def replace_file(file: Path, content: bytes) -> None:
    """In one step, so that its readers never see half of it."""
    draft = file.parent / f".{file.name}.part"
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(content)
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise ConfigError(f"Can't write {file}: {error.strerror}.") from None
