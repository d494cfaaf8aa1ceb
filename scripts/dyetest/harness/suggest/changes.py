"""Writing proposals into a project, in its own style."""

import re
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from dyetest.common.errors import ConfigError, gist
from dyetest.dbt.graph import Node, Project
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.suggest.edits import Edits
from dyetest.harness.suggest.proposals import Proposal
from dyetest.harness.suggest.singular import singular_sql
from dyetest.harness.suggest.vendoring import MOST_LINES, PREFIX, with_macros
from dyetest.harness.suggest.yaml_edits import Step, add_test

_MOST_LINES_OF_SQL = 150


class Changes:
    def __init__(self, project_dir: Path, baseline: Baseline, copies_macros: bool = False) -> None:
        self._root, self._baseline, self._copies_macros = project_dir, baseline, copies_macros
        self._before: dict[str, str] = {}
        self.after: dict[str, str] = {}
        self._style = _style_of(project_dir, baseline.project)

    def add(self, proposal: Proposal) -> str:
        """Returns its YAML, if it has any. Raises ConfigError where the file can't be edited safely."""
        project, node = self._baseline.project, self._baseline.project.nodes[proposal.node]
        if self._is_singular(proposal) or not node.declaration:
            file = self._inside(f"{project.test_folder}/{proposal.name}.sql")
            if self._text(file):
                raise ConfigError(f"{file} is there already")
            self.after[file] = singular_sql(proposal, node.reference)
            return ""
        first, *table = node.declaration.names
        path: list[Step] = [node.declaration.section, {"name": first}]
        path += ["tables", {"name": table[0]}] if table else []
        in_column = proposal.takes_a_column and proposal.column_sql == proposal.column
        path += ["columns", {"name": str(proposal.column)}] if in_column else []
        entry = proposal.entry("dyetest." if project.has_our_tests else PREFIX, in_column)
        if not self._style.nests_arguments:
            entry = {test: _flattened(body) for test, body in entry.items()}
        written = self._add_entry(self._inside(node.declaration.file), path, entry)
        if proposal.is_ours and not project.has_our_tests:
            macros = self._inside(f"{project.macro_folder}/dyetest.sql")
            self.after[macros] = with_macros(self._text(macros), [proposal.test], self._baseline.dialect)
        return written

    def _is_singular(self, proposal: Proposal) -> bool:
        project = self._baseline.project
        lacks_its_test = proposal.is_ours and not (project.has_our_tests or self._copies_macros)
        return lacks_its_test or not project.nodes[proposal.node].declaration

    def add_unit_test(self, model: Node, entry: dict[str, Any]) -> str:
        assert model.declaration
        return self._add_entry(self._inside(model.declaration.file), [], entry)

    def _add_entry(self, file: str, path: list[Step], entry: dict[str, Any]) -> str:
        try:
            self.after[file] = add_test(self._text(file), path, entry, self._style.key)
        except (ConfigError, yaml.YAMLError) as error:
            raise ConfigError(f"{file} can't be edited safely: {gist(error)}") from None
        return add_test("", path, entry, self._style.key)

    @staticmethod
    def _inside(file: str) -> str:
        if Path(file).is_absolute() or ".." in Path(file).parts:
            raise ConfigError(f"{file} is outside the project's folder")
        return file

    def has_room_for(self, proposals: list[Proposal]) -> bool:
        """Whether the SQL that they need is little enough to review."""
        own = sum(singular_sql(one, "").count("\n") for one in proposals if self._is_singular(one))
        copied = frozenset(one.test for one in proposals if one.is_ours and not self._is_singular(one))
        is_short = self._baseline.project.has_our_tests or _lines(copied, self._baseline.dialect) <= MOST_LINES
        return is_short and own <= _MOST_LINES_OF_SQL

    def edits(self) -> Edits:
        changed = sorted(file for file in self.after if self.after[file] != self._before[file])
        return Edits(
            before={file: self._before[file] for file in changed}, after={file: self.after[file] for file in changed}
        )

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
