"""Faults in the whole data on a server. The rows stay there, so a fault's SELECT has to go to them."""

from dataclasses import replace

import duckdb

from dyetest.common.errors import gist
from dyetest.databases.server import Server
from dyetest.harness.driver.warm_dbt import Dbt
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.change import Change
from dyetest.harness.model.scope import Input
from dyetest.harness.workspaces.server.overlay import ServerOverlay, in_clean, send
from dyetest.harness.workspaces.server.workspace import Schemas, ServerWorkspace
from dyetest.harness.workspaces.workspace import CannotPatch


class WholeWorkspace(ServerWorkspace):
    def __init__(self, dbt: Dbt, schemas: Schemas, sampled: Baseline) -> None:
        # Faults are still made from the local copies, which hold the sample.
        super().__init__(dbt, schemas, replace(sampled.whole, tables=sampled.tables))
        self._sampled = sampled

    def check_possible(self, change: Change) -> None:
        if any(node.id in self._sampled.earlier for node in self._sampled.reach(change)):
            raise CannotPatch("on a server, only the sample is loaded incrementally")

    def _new_overlay(self) -> ServerOverlay:
        return _WholeOverlay(self._server, self.baseline, self._sampled)


class _WholeOverlay(ServerOverlay):
    def __init__(self, server: Server, whole: Baseline, sampled: Baseline) -> None:
        assert sampled.sample
        super().__init__(server, whole)
        self._sampled, self._cut = sampled, sampled.sample.cut

    def _inject(self, changed: Input, select: str, what: str) -> None:
        inputs, tables = self._sampled.scope.inputs, self._sampled.tables
        if not any(found.ids & self._cut and tables[name].source in select for name, found in inputs.items()):
            if changed.ids & self._cut:
                raise CannotPatch("the change is made from a local file or table")
            super()._inject(changed, select, "table")
            return
        what = "table" if changed.ids & self._baseline.primary_keys.keys() else what
        try:
            self.db.fetch(f"create {what} {changed.relation} as\n{self._proven(changed, select)}")
        except duckdb.Error as error:
            raise CannotPatch(f"the server can't make the change: {gist(error)}") from None
        self._add_key(changed)

    def _proven(self, changed: Input, select: str) -> str:
        """The SELECT in the server's SQL, if on the sample that gives the very rows that DuckDB does."""
        server, echo = self.server, self.server.relation(self.server.schema, "dyetest_echo")
        server.drop(echo, "table")
        send(server, select, self._sampled.tables[changed.name], echo)
        expected = server.measure(str(echo))
        collations = server.collations(echo)
        typed = ", ".join(
            f"cast({server.quote(name)} as {own}) {collations.get(name, '')} as {server.quote(name)}"
            for name, own in server.declared_types(echo, server.columns(str(echo))).items()
        )
        on_sample, on_whole = (
            f"select {typed} from ({server.translated(select, self._sources(baseline))}) as dyetest_changed"
            for baseline in (self._sampled, self._baseline)
        )
        found = server.measure(f"({on_sample}) as dyetest_sample", expected)
        if not found.reads_like(expected):
            raise CannotPatch(f"the server can't make the change: {found.error or 'its SQL gives other rows there'}")
        return on_whole

    def _sources(self, baseline: Baseline) -> dict[str, str]:
        return {
            self._sampled.tables[name].source: in_clean(self.server, baseline.copies[min(found.ids)])
            for name, found in baseline.scope.inputs.items()
        }
