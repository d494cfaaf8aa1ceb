"""Proposals as changes to a project's files: shown as a diff, tried in a shadow of the project, or written."""

import difflib
import os
import shutil
from pathlib import Path
from typing import Any

import yaml

from dyetest.common.errors import ConfigError, gist
from dyetest.dbt.graph import Declaration
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.suggest.proposals import Proposal
from dyetest.harness.suggest.vendoring import PREFIX, with_macros
from dyetest.harness.suggest.yaml_edits import Step, add_test


class Changes:
    def __init__(self, project_dir: Path, baseline: Baseline) -> None:
        self._root, self._baseline = project_dir, baseline
        self._before: dict[str, str] = {}
        self._after: dict[str, str] = {}
        self._is_installed = "dyetest" in baseline.project.packages | {baseline.project.name}

    def add(self, proposal: Proposal) -> str:
        """Returns the same as YAML to copy. Raises ConfigError where the file can't be edited safely."""
        declaration = self._declaration(proposal.input)
        first, *table = declaration.names
        path: list[Step] = [declaration.section, {"name": first}]
        path += ["tables", {"name": table[0]}] if table else []
        in_column = proposal.tier == 0 and proposal.column_sql == proposal.column
        path += ["columns", {"name": str(proposal.column)}] if in_column else []
        entry = proposal.entry("dyetest." if self._is_installed else PREFIX, in_column)
        if isinstance(entry, dict) and not self._baseline.project.nests_arguments:
            entry = {test: _flattened(body) for test, body in entry.items()}
        try:
            self._after[declaration.file] = add_test(self._text(declaration.file), path, entry)
        except (ConfigError, yaml.YAMLError) as error:
            raise ConfigError(f"{declaration.file} can't be edited safely: {gist(error)}") from None
        if proposal.tier and not self._is_installed:
            file = f"{self._baseline.project.macro_folder}/dyetest.sql"
            self._after[file] = with_macros(self._text(file), [proposal.test])
        return add_test("", path, entry)

    @property
    def files(self) -> list[str]:
        return sorted(file for file in self._after if self._after[file] != self._before[file])

    def diff(self) -> str:
        lines = []
        for file in sorted(self.files, key=lambda file: file.endswith(".sql")):
            old, new = (text[file].splitlines(keepends=True) for text in (self._before, self._after))
            lines += list(difflib.unified_diff(old, new, f"a/{file}" if old else "/dev/null", f"b/{file}"))
        return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)

    def write(self) -> None:
        """Every file is staged before any is replaced, so that a full disk leaves the project as it was."""
        staged = {}
        try:
            for name in self.files:
                file = (self._root / name).resolve()
                file.parent.mkdir(parents=True, exist_ok=True)
                staged[file] = file.with_name(f".{file.name}.dyetest")
                staged[file].write_bytes(self._after[name].encode())
                if file.exists():
                    shutil.copymode(file, staged[file])
            for file in sorted(staged, key=lambda file: file.suffix != ".sql"):
                staged[file].replace(file)
        except OSError as error:
            for partial in staged.values():
                partial.unlink(missing_ok=True)
            raise ConfigError(f"Can't write {error.filename}: {error.strerror}.") from None

    def shadow(self, folder: Path) -> None:
        """The project as it would be: links to its files, and the changed ones for real."""
        changed = {Path(file).parts[0] for file in self.files}
        folder.mkdir()
        for entry in self._root.iterdir():
            if entry.name in changed and entry.is_dir():
                shutil.copytree(entry, folder / entry.name, copy_function=os.symlink, ignore_dangling_symlinks=True)
            else:
                (folder / entry.name).symlink_to(entry)
        for name in self.files:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).unlink(missing_ok=True)
            (folder / name).write_bytes(self._after[name].encode())

    def _declaration(self, name: str) -> Declaration:
        nodes = self._baseline.project.in_order(set(self._baseline.scope.inputs[name].ids))
        found = next(node.declaration for node in sorted(nodes, key=lambda node: node.name != name) if node.declaration)
        for file in (found.file, self._baseline.project.macro_folder):
            if Path(file).is_absolute() or ".." in Path(file).parts:
                raise ConfigError(f"{file} is outside the project's folder")
        return found

    def _text(self, file: str) -> str:
        if file not in self._before:
            path = self._root / file
            self._before[file] = path.read_bytes().decode() if path.exists() else ""
        return self._after.get(file, self._before[file])


def _flattened(body: dict[str, Any]) -> dict[str, Any]:
    """For a project that has `require_generic_test_arguments_property` off."""
    return {key: value for key, value in body.items() if key != "arguments"} | dict(body.get("arguments", {}))
