"""Changes to a project's files: shown as a diff, tried in a shadow of the project, or written."""

import os
import shutil
from itertools import takewhile
from pathlib import Path

from pydantic import BaseModel

from dyetest.common.errors import ConfigError
from dyetest.common.text import unified_diff
from dyetest.harness.model.suggestions import Paste


class Edits(BaseModel):
    """The text of each file, by its path in the project. A new file was empty."""

    before: dict[str, str]
    after: dict[str, str]

    @property
    def files(self) -> list[str]:
        return list(self.after)

    def diff(self) -> str:
        files = sorted(self.files, key=lambda file: file.endswith(".sql"))
        return "".join(unified_diff(file, self.before[file], self.after[file]) for file in files)

    def pastes(self) -> list[Paste]:
        """The same changes, to make by hand."""
        found = []
        for file in self.files:
            old, new = (text[file].splitlines() for text in (self.before, self.after))
            start = _alike(old, new)
            same = _alike(old[start:][::-1], new[start:][::-1])
            text = "".join(f"{line}\n" for line in new[start : len(new) - same])
            found.append(
                Paste(file=file, is_new=not old, after_line=start, replaced=len(old) - start - same, text=text)
            )
        return found

    def write(self, root: Path) -> None:
        """Every file is staged before any is replaced, so that a full disk leaves the project as it was."""
        staged = {}
        try:
            for name in self.files:
                file = (root / name).resolve()
                file.parent.mkdir(parents=True, exist_ok=True)
                staged[file] = file.with_name(f".{file.name}.dyetest")
                staged[file].write_bytes(self.after[name].encode())
                if file.exists():
                    shutil.copymode(file, staged[file])
            for file in sorted(staged, key=lambda file: file.suffix != ".sql"):
                staged[file].replace(file)
        except OSError as error:
            for partial in staged.values():
                partial.unlink(missing_ok=True)
            raise ConfigError(f"Can't write {error.filename}: {error.strerror}.") from None

    def shadow(self, root: Path, folder: Path) -> None:
        """The project as it would be: links to its files, and the changed ones for real."""
        changed = {Path(file).parts[0] for file in self.files}
        folder.mkdir()
        for entry in root.iterdir():
            if entry.name in changed and entry.is_dir():
                shutil.copytree(entry, folder / entry.name, copy_function=os.symlink, ignore_dangling_symlinks=True)
            else:
                (folder / entry.name).symlink_to(entry)
        for name in self.files:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).unlink(missing_ok=True)
            (folder / name).write_bytes(self.after[name].encode())


def _alike(one: list[str], other: list[str]) -> int:
    """How many lines they start with in common."""
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False)))
