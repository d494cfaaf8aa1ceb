"""The overlay on a server: a worker's own schemas, whose views show the clean ones. Both engines work in it."""

import re

from dyetest.common.errors import ConfigError, gist
from dyetest.common.sql import (
    NUMBERS,
    Columns,
    Connection,
    QueryError,
    Relation,
    columns_of,
    count,
    family,
    quote,
)
from dyetest.databases.server import Server
from dyetest.databases.types import carried_position, local_type, server_type
from dyetest.dbt.graph import Node
from dyetest.harness.model.baseline import Baseline, Definition, Table
from dyetest.harness.model.scope import Input
from dyetest.harness.workspaces.overlay import Overlay


class ServerOverlay(Overlay):
    def __init__(self, server: Server, baseline: Baseline) -> None:
        super().__init__(server, baseline)
        self.server = server
        self._present = [node for node in baseline.project.nodes.values() if baseline.definition(node)]
        self._replaced = {self._key(node): None for node in self._present}
        for schema in sorted({server.schema, *(key[1] for key in baseline.definitions), *baseline.schemas_written()}):
            server.create_schema(schema)

    def clear(self) -> None:
        """Leaves the schemas empty, for another overlay."""
        for node in reversed(self._present):
            self.drop(node)

    def hand_over(self, node: Node) -> None:
        """dbt is about to build the node from nothing."""
        self.drop(node)
        self._replaced[self._key(node)] = "view" if node.materialized == "view" else "table"

    def rewind(self, node: Node, earlier: str) -> None:
        super().rewind(node, in_clean(self.server, earlier))

    def _inject(self, changed: Input, select: str, what: str) -> None:
        send(self.server, select, self._baseline.tables[changed.name], changed.relation)
        self._add_key(changed)

    def _add_key(self, changed: Input) -> None:
        """The user's table would refuse the same rows."""
        if key := self._baseline.primary_keys.get(min(changed.ids)):
            try:
                self.server.add_primary_key(changed.relation, key)
            except QueryError as error:
                self.server.drop(changed.relation, "table")
                raise ConfigError(f"Its primary key, which a `group by` needs, refuses it. {gist(error)}") from None

    def _drop(self, node: Node, what: str) -> None:
        assert node.relation
        self.server.drop(node.relation, what)

    def _fill(self, node: Node, definition: Definition, select: str) -> None:
        names = ", ".join(map(self.server.quote, self._baseline.contents[node.id].columns))
        self.db.fetch(f"create table {node.relation} (like {in_clean(self.server, definition.relation)} including all)")
        self.db.fetch(f"insert into {node.relation} ({names}) select {names} from (\n{select}\n) as dyetest_model")

    def _show_clean(self, definition: Definition) -> None:
        clean = in_clean(self.server, self._baseline.stand_ins.get(definition.relation.key, definition.relation))
        if any(node.relation == definition.relation for node in self._keyed):
            self.server.copy(clean, definition.relation)
        else:
            self.db.fetch(f"create view {definition.relation} as select * from {clean}")

    @property
    def _keyed(self) -> list[Node]:
        return [self._baseline.project.nodes[node_id] for node_id in self._baseline.primary_keys]


class InPlace(ServerOverlay):
    """For building in the clean schemas themselves, where there is nothing to go back to."""

    def __init__(self, server: Server, baseline: Baseline) -> None:
        Overlay.__init__(self, server, baseline)
        self.server = server

    def make_way_for(self, roots: set[str], reach: list[Node]) -> None:
        pass


def in_clean(server: Server, relation: Relation | str) -> str:
    return str(relation).replace(server.worker.prefix, server.worker.clean_prefix)


def send(server: Server, select: str, clean: Table, relation: Relation) -> None:
    """Creates a table on the server from a local SELECT. Raises ConfigError if the server won't take it."""
    server.local.execute(f"create or replace temp table dyetest_upload as\n{select}")
    types = types_to_send(server.local, "temp.dyetest_upload", clean, server.dialect)
    for name in clean.collations.keys() & types.keys():
        if types[name] == clean.server_types[name] or local_type(types[name]) == "VARCHAR":
            types[name] += f" {clean.collations[name]}"
    try:
        server.load(relation, types, "select cast(columns(*) as varchar) from temp.dyetest_upload")
    except QueryError as error:
        server.drop(relation, "table")
        raise ConfigError(f"The server does not take the rows. {gist(error)}") from None


def types_to_send(db: Connection, source: str, clean: Table, dialect: str) -> Columns:
    """A column keeps the type that it has on the server, unless the fault changed or outgrew it."""
    types = {}
    for name, local in columns_of(db, source).items():
        own = clean.server_types.get(name)
        if (position := carried_position(local)) is not None:
            types[name] = list(clean.server_types.values())[position]
        elif (own, dialect) == ("numeric", "postgres") and family(local) in NUMBERS:
            types[name] = "numeric"  # It holds any number.
        elif own and local == clean.columns[name] and _fits(db, source, name, own):
            types[name] = own
        else:
            types[name] = server_type(local, dialect)
    return types


def _fits(db: Connection, source: str, name: str, own: str) -> bool:
    sized = re.fullmatch(r"(.*char.*)\((\d+)\)", own, re.I)
    if not sized or local_type(own) != "VARCHAR":
        return True
    if "var" not in sized[1].lower() and count(db, source, f"{quote(name)} like '% '"):
        raise ConfigError(f"{name} is {own} on the server, which knows no trailing space.")
    return not count(db, source, f"length({quote(name)}) > {sized[2]}")
