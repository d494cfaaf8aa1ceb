"""A workspace on DuckDB. dbt builds in a private copy of the database, and replay runs in memory."""

from collections.abc import Iterator, Mapping, Set
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any

from sqlglot.errors import SqlglotError

from dyetest.common.scratch import mirror
from dyetest.common.sql import Connection, Relation, literal
from dyetest.databases.base import Database
from dyetest.databases.duckdb import DuckDB
from dyetest.databases.statements import statements
from dyetest.dbt.graph import Node
from dyetest.harness.checks.outside.launch import Answer, Launcher
from dyetest.harness.checks.outside.suites import run_checkers
from dyetest.harness.driver.warm_dbt import Dbt
from dyetest.harness.model.baseline import Baseline, SandboxDir, is_all_rebuilt, run_by_dbt
from dyetest.harness.model.change import Change, Patch
from dyetest.harness.model.config import Checker
from dyetest.harness.model.records import PROJECT_HOOKS, NodeRun, Trial
from dyetest.harness.workspaces.duckdb import catalog
from dyetest.harness.workspaces.duckdb.overlay import DuckDBOverlay
from dyetest.harness.workspaces.overlay import Overlay
from dyetest.harness.workspaces.workspace import Workspace

_DEFINITIONS = (["macro"], ["function"], ["schema"])


@dataclass
class Sandbox:
    """A worker's copy of the databases and files. Its workspaces take turns in it."""

    folder: SandboxDir
    launcher: Launcher
    has_plugins: bool
    has_build_of: Workspace | None = None
    has_clean_files_of: Workspace | None = None


class DuckDBWorkspace(Workspace):
    def __init__(self, dbt: Dbt, sandbox: Sandbox, baseline: Baseline) -> None:
        super().__init__(dbt, baseline)
        self._sandbox = sandbox
        self._stale: set[str] | None = None
        """The nodes that differ from the clean build. None where anything might."""
        self._overlay: tuple[Overlay, Any] | None = None

    @contextmanager
    def opened(self) -> Iterator[Database]:
        sandbox = self._sandbox
        if self._stale is None or sandbox.has_build_of is not self or sandbox.has_clean_files_of not in (None, self):
            mirror(self.baseline.sandbox.root, sandbox.folder.root)
            self._stale = set()
        sandbox.has_build_of, sandbox.has_clean_files_of = self, None
        try:
            yield DuckDB(self.dbt.connect(), self.dbt.clock.preamble)
        except BaseException:
            self._stale = None
            raise
        finally:
            self.dbt.disconnect()

    def replay_obstacle(self) -> str | None:
        if self._sandbox.has_plugins:
            return "the profile loads plugins or file systems"
        for hook in PROJECT_HOOKS:
            if not all(map(_only_defines, self.baseline.run_of(hook).hooks)):
                return f"the project has an {hook} hook"
        return None

    def overlay(self, anew: bool) -> Overlay:
        if self._sandbox.has_clean_files_of is not self:
            mirror(self.baseline.sandbox.files, self._sandbox.folder.files)
            self._sandbox.has_clean_files_of = self
        if anew or self._overlay is None:
            db = self.dbt.connect_overlay(self.baseline.sandbox.root.name)
            self._overlay = DuckDBOverlay(db, self.baseline), self.dbt.overlay
        overlay, self.dbt.overlay = self._overlay
        return overlay

    def has_undone(self, db: Database, change: Change, runs: Mapping[str, NodeRun]) -> bool:
        if not (change.inputs and any(run.hooks for run in runs.values())):
            return False
        node = self.baseline.project.nodes[min(self.baseline.ids_of(change.inputs[:1]))]
        return db.measure(str(node.relation)).is_exactly(self.baseline.contents[node.id])

    def run_outside_checks(self, change: Change, trial: Trial) -> None:
        run_checkers(self.launch, self.baseline, self.baseline.roots_of(change), trial)

    def launch(self, checker: Checker, relations: dict[str, Relation]) -> list[Answer]:
        self._stale = None  # Another program has the database, so the next patch starts from a fresh copy.
        return self._sandbox.launcher.run(checker, relations)

    def clean_attached(self, db: Database) -> AbstractContextManager[None]:
        return catalog.clean_attached(db.local, self.baseline.sandbox, self.baseline.catalogs)

    def build(self, db: Database, patch: Patch) -> dict[str, NodeRun]:
        baseline = self.baseline
        reach = baseline.reach(patch)
        touched = baseline.roots_of(patch) | {node.id for node in reach}
        with self.clean_attached(db):
            for node in baseline.project.in_order(
                (self._stale or set()) - (touched if is_all_rebuilt(reach) else set())
            ):
                self._restore(db.local, node)
            for node in (node for node in reach if node.keeps_state):
                self._rewind(db.local, node)
        runs = self.load(db, patch.rows, reach, set())
        wrote_elsewhere = any(
            run.hooks or run.own_macro or not all(map(db.only_reads, run.compile_queries)) for run in runs.values()
        )
        self._stale = None if wrote_elsewhere or any(node.special for node in reach) else touched
        return runs

    def load(self, db: Database, rows: Mapping[str, str], nodes: list[Node], anew: Set[str]) -> dict[str, NodeRun]:
        inputs = [self.baseline.scope.inputs[name] for name in rows]

        def inject() -> None:
            with self.clean_attached(db):
                for changed in inputs:
                    catalog.replace(db.local, changed.relation, rows[changed.name])

        def inject_again() -> None:
            # A hook at the start may be what loads the input.
            hooks = " ".join(self.baseline.run_of("on-run-start").hooks).lower()
            if any(changed.relation.name.lower() in hooks for changed in inputs):
                inject()

        self._stale = None
        for node in nodes:
            if node.relation and node.id in anew:
                catalog.drop(db.local, node.relation)
        inject()
        return self.dbt.build({node.id for node in nodes if run_by_dbt(node)}, inject_again)

    def put(self, db: Database, node: Node, source: str) -> None:
        assert node.relation
        self._stale = None
        catalog.replace(db.local, node.relation, f"select * from {source}")

    def keep(self, db: Database, select: str, name: str) -> str:
        db.local.execute(f"attach {literal(self._sandbox.folder.database(catalog.KEPT))} as dyetest_keeping")
        db.local.execute(f"create or replace table dyetest_keeping.{name} as {select}")
        db.local.execute("detach dyetest_keeping")
        return f"{catalog.KEPT}.{name}"

    def _restore(self, db: Connection, node: Node) -> None:
        definition = self.baseline.definition(node)
        if definition and definition.is_view:
            catalog.drop(db, definition.relation)
            catalog.define(db, definition)
        elif definition:
            catalog.replace(db, definition.relation, f"select * from {catalog.clean_name(definition.relation)}")

    def _rewind(self, db: Connection, node: Node) -> None:
        """A snapshot or incremental model would hide a fault behind the clean rows that it already has."""
        assert node.relation
        catalog.drop(db, node.relation)
        definition = self.baseline.definition(node)
        if definition and node.id in self.baseline.earlier:
            catalog.define(db, definition)
            db.execute(f"insert into {node.relation} by name from {self.baseline.earlier[node.id]}")


def _only_defines(hook: str) -> bool:
    """Macros and schemas, which the overlay has too."""
    try:
        found = [[token.text.lower() for token in tokens[:4]] for tokens in statements(hook, "duckdb")]
    except SqlglotError:
        return False
    kinds = (words[3:] if words[1:3] == ["or", "replace"] else words[1:2] for words in found)
    return all(words[0] == "create" for words in found) and all(kind in _DEFINITIONS for kind in kinds)
