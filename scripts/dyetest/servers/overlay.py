"""The overlay on a server: a worker's own schemas, whose views show the clean ones. Both engines work in it."""

from collections.abc import Iterator
from contextlib import contextmanager

from dyetest.dbt_api.session import Dbt
from dyetest.engines.baseline import Baseline, run_by_dbt
from dyetest.engines.catalog import Definition
from dyetest.engines.database import Database
from dyetest.engines.overlay import Overlay
from dyetest.engines.real_dbt import DbtEngine
from dyetest.engines.records import NodeRun
from dyetest.errors import ConfigError, gist
from dyetest.faults.rows import Table
from dyetest.project import Node, Relation
from dyetest.scope import Input
from dyetest.servers.local_copy import types_to_send
from dyetest.servers.server import Server
from dyetest.sql import QueryError


class ServerOverlay(Overlay):
    def __init__(self, server: Server, baseline: Baseline) -> None:
        super().__init__(server, baseline)
        self._server = server
        present = [node for node in baseline.project.nodes.values() if baseline.definition(node)]
        self._replaced = {self._key(node): None for node in present}
        for schema in sorted({f"{server.seat.prefix}0", *(key[1] for key in baseline.definitions)}):
            server.create_schema(schema)

    def hand_over(self, node: Node) -> None:
        """dbt is about to build the node from nothing."""
        self.drop(node)
        self._replaced[self._key(node)] = "view" if node.materialized == "view" else "table"

    def _inject(self, changed: Input, select: str) -> None:
        send(self._server, select, self._baseline.tables[changed.name], changed.relation)

    def _drop(self, node: Node, what: str) -> None:
        assert node.relation
        self._server.drop(node.relation, what)

    def _fill(self, node: Node, definition: Definition, select: str) -> None:
        names = ", ".join(map(self._server.quote, self._baseline.contents[node.id].columns))
        self.db.fetch(f"create table {node.relation} (like {clean_name(self._server, definition)} including all)")
        self.db.fetch(f"insert into {node.relation} ({names}) select {names} from (\n{select}\n) as dyetest_model")

    def _show_clean(self, definition: Definition) -> None:
        self.db.fetch(f"create view {definition.relation} as select * from {clean_name(self._server, definition)}")


class ServerEngine(DbtEngine):
    def __init__(self, dbt: Dbt, overlay: ServerOverlay, baseline: Baseline) -> None:
        self._dbt, self._overlay, self.baseline = dbt, overlay, baseline

    @contextmanager
    def opened(self) -> Iterator[Database]:
        yield self._overlay.db

    def build(self, db: Database, selects: dict[str, str]) -> dict[str, NodeRun]:
        roots = {node_id for name in selects for node_id in self.baseline.scope.inputs[name].ids}
        reach = self.baseline.reach(roots)
        self._overlay.make_way_for(roots, reach)
        self._overlay.inject(selects)
        built = [node for node in reach if run_by_dbt(node)]
        for node in (node for node in built if node.relation):
            self._overlay.hand_over(node)
        return self._dbt.build({node.id for node in built})


def clean_name(server: Server, definition: Definition) -> str:
    return str(definition.relation).replace(server.seat.prefix, server.seat.clean_prefix)


def send(server: Server, select: str, clean: Table, relation: Relation) -> None:
    """Creates a table on the server from a local SELECT. Raises ConfigError if the server won't take it."""
    server.local.execute(f"create or replace temp table dyetest_upload as\n{select}")
    types = types_to_send(server.local, "temp.dyetest_upload", clean, server.dialect)
    try:
        server.load(relation, types, "select cast(columns(*) as varchar) from temp.dyetest_upload")
    except QueryError as error:
        server.drop(relation, "table")
        raise ConfigError(f"The server does not take the rows. {gist(error)}") from None
