"""Writing proposals into a project's YAML, in its own style."""

import re
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from dyetest.common.errors import ConfigError, gist
from dyetest.dbt.graph import Declaration, Project
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.suggest.edits import Edits
from dyetest.harness.suggest.proposals import Proposal
from dyetest.harness.suggest.vendoring import MOST_LINES, PREFIX, with_macros
from dyetest.harness.suggest.yaml_edits import Step, add_test


class Changes:
    def __init__(self, project_dir: Path, baseline: Baseline) -> None:
        self._root, self._baseline = project_dir, baseline
        self._before: dict[str, str] = {}
        self.after: dict[str, str] = {}
        self.is_installed = "dyetest" in baseline.project.packages | {baseline.project.name}
        self._macros, self._style = (
            f"{baseline.project.macro_folder}/dyetest.sql",
            _style_of(project_dir, baseline.project),
        )

    def add(self, proposal: Proposal) -> str:
        """Returns the same as YAML to copy. Raises ConfigError where the file can't be edited safely."""
        declaration = self.declaration_of(proposal)
        first, *table = declaration.names
        path: list[Step] = [declaration.section, {"name": first}]
        path += ["tables", {"name": table[0]}] if table else []
        in_column = proposal.takes_a_column and proposal.column_sql == proposal.column
        path += ["columns", {"name": str(proposal.column)}] if in_column else []
        entry = proposal.entry("dyetest." if self.is_installed else PREFIX, in_column)
        if not self._style.nests_arguments:
            entry = {test: _flattened(body) for test, body in entry.items()}
        try:
            self.after[declaration.file] = add_test(self._text(declaration.file), path, entry, self._style.key)
        except (ConfigError, yaml.YAMLError) as error:
            raise ConfigError(f"{declaration.file} can't be edited safely: {gist(error)}") from None
        if proposal.is_ours and not self.is_installed:
            self.after[self._macros] = with_macros(self._text(self._macros), [proposal.test], self._baseline.dialect)
        return add_test("", path, entry, self._style.key)

    def has_room_for(self, proposals: list[Proposal]) -> bool:
        """Whether the macros that they need are few enough to review."""
        return (
            self.is_installed
            or _lines(frozenset(one.test for one in proposals if one.is_ours), self._baseline.dialect) <= MOST_LINES
        )

    def edits(self) -> Edits:
        changed = sorted(file for file in self.after if self.after[file] != self._before[file])
        return Edits(
            before={file: self._before[file] for file in changed}, after={file: self.after[file] for file in changed}
        )

    def declaration_of(self, proposal: Proposal) -> Declaration:
        name = proposal.input
        ids = {proposal.staging} if proposal.staging else set(self._baseline.scope.inputs[name].ids)
        nodes = self._baseline.project.in_order(ids)
        found = next(node.declaration for node in sorted(nodes, key=lambda node: node.name != name) if node.declaration)
        for file in (found.file, self._baseline.project.macro_folder):
            if Path(file).is_absolute() or ".." in Path(file).parts:
                raise ConfigError(f"{file} is outside the project's folder")
        return found

    def _text(self, file: str) -> str:
        if file not in self._before:
            path = self._root / file
            self._before[file] = path.read_bytes().decode() if path.exists() else ""
        return self.after.get(file, self._before[file])


def _flattened(body: dict[str, Any]) -> dict[str, Any]:
    """For a project that writes a test's arguments beside its name."""
    return dict(
        item for key, value in body.items() for item in (value.items() if key == "arguments" else [(key, value)])
    )


class _Style(NamedTuple):
    key: str
    nests_arguments: bool


def _style_of(root: Path, project: Project) -> _Style:
    files = {root / node.declaration.file for node in project.nodes.values() if node.declaration}
    text = "\n".join(file.read_text(encoding="utf-8", errors="replace") for file in files if file.is_file())
    is_flat = re.search(r"\b(values|to|expression|combination_of_columns):", text) and "arguments:" not in text
    key = "tests" if re.search(r"\btests:", text) and "data_tests:" not in text else "data_tests"
    return _Style(key, project.nests_arguments and not is_flat)


@cache
def _lines(tests: frozenset[str], adapter: str) -> int:
    return with_macros("", tests, adapter).count("\n")
