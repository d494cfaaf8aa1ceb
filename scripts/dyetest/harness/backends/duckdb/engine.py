"""Real dbt on DuckDB, in a private copy of the database."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from dyetest.common.scratch import mirror
from dyetest.common.sql import Connection, literal
from dyetest.databases.base import Database
from dyetest.databases.duckdb import DuckDB
from dyetest.dbt.graph import Node
from dyetest.harness.backends.duckdb import catalog
from dyetest.harness.driver.warm_dbt import Dbt
from dyetest.harness.engines.real_dbt import DbtEngine
from dyetest.harness.engines.rendering import any_writes
from dyetest.harness.model.baseline import Baseline, SandboxDir, is_all_rebuilt, run_by_dbt
from dyetest.harness.model.records import NodeRun


class DuckDBEngine(DbtEngine):
    def __init__(self, dbt: Dbt, sandbox: SandboxDir, baseline: Baseline) -> None:
        self._dbt, self._sandbox, self.baseline = dbt, sandbox, baseline
        self._stale: set[str] | None = None
        """The nodes that differ from the clean build. None where anything might."""

    @contextmanager
    def opened(self) -> Iterator[Database]:
        if self._stale is None:
            mirror(self.baseline.sandbox.root, self._sandbox.root)
            self._stale = set()
        try:
            yield DuckDB(self._dbt.connect(), self.baseline.clock.preamble)
        except BaseException:
            self._stale = None
            raise
        finally:
            self._dbt.disconnect()

    def distrust_sandbox(self) -> None:
        self._stale = None

    def mirror_files(self) -> None:
        """Makes the working directory clean. The replay engine reads files from it too."""
        mirror(self.baseline.sandbox.files, self._sandbox.files)

    def clean_attached(self, db: Database) -> AbstractContextManager[None]:
        return catalog.clean_attached(db.local, self.baseline.sandbox, self.baseline.catalogs)

    def build(self, db: Database, selects: dict[str, str], from_nothing: bool = True) -> dict[str, NodeRun]:
        baseline = self.baseline
        inputs = [baseline.scope.inputs[name] for name in selects]
        roots = {node_id for changed in inputs for node_id in changed.ids}
        reach = baseline.reach(roots)
        touched = roots | {node.id for node in reach}

        def inject() -> None:
            with self.clean_attached(db):
                for changed in inputs:
                    catalog.replace(db.local, changed.relation, selects[changed.name])

        def inject_again() -> None:
            # A hook at the start may be what loads the input.
            hooks = " ".join(baseline.run_of("on-run-start").hooks).lower()
            if any(changed.relation.name.lower() in hooks for changed in inputs):
                inject()

        with self.clean_attached(db):
            for node in baseline.project.in_order(
                (self._stale or set()) - (touched if is_all_rebuilt(reach) or not from_nothing else set())
            ):
                self._restore(db.local, node)
            for node in (node for node in reach if node.keeps_state and from_nothing):
                self._rewind(db.local, node)
        inject()
        runs = self._dbt.build({node.id for node in reach if run_by_dbt(node)}, inject_again)
        wrote_elsewhere = any(
            run.hooks or run.own_macro or any_writes(db, run.compile_queries) for run in runs.values()
        )
        self._stale = None if wrote_elsewhere or any(node.special for node in reach) else touched
        return runs

    def keep(self, db: Database, node: Node, number: int) -> str:
        db.local.execute(f"attach {literal(self._sandbox.database(catalog.KEPT))} as dyetest_keeping")
        db.local.execute(f"create or replace table dyetest_keeping.earlier_{number} as select * from {node.relation}")
        db.local.execute("detach dyetest_keeping")
        return f"{catalog.KEPT}.earlier_{number}"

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
