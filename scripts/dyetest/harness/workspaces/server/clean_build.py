"""Building the project on clean data in a run's clean schemas, and copying its inputs to the local DuckDB."""

import duckdb

from dyetest.common.errors import ConfigError, gist
from dyetest.common.sql import QueryError, Relation, columns_of, literal
from dyetest.databases.server import Server
from dyetest.dbt.graph import Node
from dyetest.harness.changes.seeds import with_seed_loader
from dyetest.harness.driver.warm_dbt import Dbt
from dyetest.harness.model.baseline import Definition, Draft, Table, run_by_dbt
from dyetest.harness.model.records import NodeRun
from dyetest.harness.model.scope import Input
from dyetest.harness.workspaces.clean_build import build_nodes, judge_clean
from dyetest.harness.workspaces.duckdb.catalog import KEPT
from dyetest.harness.workspaces.hidden_edges import bypassing_scratch
from dyetest.harness.workspaces.server.overlay import send
from dyetest.harness.workspaces.server.primary_keys import build_again_with_keys, note_keys_relied_on


def build_on_server(dbt: Dbt, server: Server, baseline: Draft, loads_again: bool) -> None:
    project, scope = baseline.project, baseline.scope
    present: dict[tuple[str, str, str], Relation] = {}

    def make_room(nodes: list[Node]) -> None:
        for schema in sorted(baseline.schemas_written()):
            server.create_schema(schema)
        present.update({node.relation.key: node.relation for node in nodes if node.relation and run_by_dbt(node)})
        roots = baseline.ids_of(scope.inputs)
        read = [node for node in nodes if project.children[node.id] & scope.nodes or node.id in roots]
        for node in (node for node in read if node.kind == "source"):
            assert node.relation
            if node.relation.key not in present and _bring_in(server, baseline, node):
                present[node.relation.key] = node.relation
                _drop_inputs_beneath(server, baseline, node)

    build_nodes(dbt, baseline, lambda: {}, lambda relation: server.drop(relation, "table"), make_room)
    build_again_with_keys(dbt, server, baseline)
    server.preamble = baseline.clock.preamble
    for reader, named in list(bypassing_scratch(baseline, server.beneath)):
        why = f"it reads {named.stands_for} without ref() or source(), and would not see a fault there"
        scope.leave_out(project, {reader.id}, why)
    judge_clean(server, baseline, "on a server a hook may only change or constrain its own model's rows", loads_again)
    note_keys_relied_on(server, baseline)
    for node in project.in_order(scope.nodes):
        if node.relation and node.relation.key in present:
            baseline.definitions[node.relation.key] = Definition(present[node.relation.key], False, "")
            if node.is_stored_model or any(node.id in found.ids for found in scope.inputs.values()):
                baseline.contents[node.id] = server.measure(str(node.relation))
    for name, found in list(scope.inputs.items()):
        content = baseline.contents.get(min(found.ids))
        if content is None or content.rows is None:
            cause = f": {content.error}" if content and content.error else ""
            scope.drop_input(name, f"its table is absent or can't be read{cause}")
        elif content.rows == 0 and any(_hides_rows(server, node) for node in project.in_order(set(found.ids))):
            scope.drop_input(name, "row-level security shows this role none of its rows. Use a role that can see them")
        else:
            baseline.tables[name] = Table(str(found.relation), found.relation.name, content.columns)


def copy_inputs(server: Server, baseline: Draft, sources: dict[str, str]) -> None:
    """Faults are made in a local copy. `sources` has the server's table with the rows of each input to copy."""
    baseline.sandbox.create()
    server.local.execute(f"attach {literal(baseline.sandbox.database(KEPT))} as {KEPT}")
    for number, name in enumerate(list(baseline.tables)):
        try:
            if name in sources:
                found = baseline.scope.inputs[name]
                baseline.tables[name] = _copy_input(server, baseline, found, sources[name], f"{KEPT}.input_{number}")
        except (ConfigError, duckdb.Error) as error:
            baseline.scope.drop_input(name, gist(error))
    server.local.execute(f"detach {KEPT}")


def _bring_in(server: Server, baseline: Draft, source: Node) -> bool:
    """A source is copied, so that a load during the run changes nothing. A large one is read where it lies."""
    assert source.relation
    server.create_schema(source.relation.schema)
    some = f"(select 1 as one from {source.stands_for} limit {server.most_rows + 1}) as dyetest_rows"
    try:
        is_large = server.fetch(f"select count(*) from {some}")[0][0] > server.most_rows
        server.fetch(f"create {'view' if is_large else 'table'} {source.relation} as select * from {source.stands_for}")
    except QueryError as error:
        baseline.runs[source.id] = NodeRun("error", message=gist(error))
        return False
    return True


def _hides_rows(server: Server, node: Node) -> bool:
    is_users = node.kind == "source" and not node.parents
    return is_users and node.stands_for is not None and server.has_row_security(node.stands_for)


def _drop_inputs_beneath(server: Server, baseline: Draft, source: Node) -> None:
    """A source that is a view goes on reading the user's own tables, and its tests would seem to miss their faults."""
    assert source.stands_for
    project, beneath = baseline.project, server.beneath(source.stands_for.key)
    read = {node.id for node in project.nodes.values() if node.stands_for and node.stands_for.key[1:] in beneath}
    for name, found in list(baseline.scope.inputs.items()):
        if found.ids & (read | project.above(read)):
            baseline.scope.drop_input(name, f"the source {source.name} is a view on it, which would not show a fault")


def _copy_input(server: Server, baseline: Draft, found: Input, source: str, copy: str) -> Table:
    """Raises ConfigError with the reason why no fault can be made in it."""
    content = baseline.contents[min(found.ids)] if source == str(found.relation) else server.measure(source)
    types = server.declared_types(found.relation, baseline.contents[min(found.ids)].own_types)
    server.download(source, types, copy)
    columns, collations = columns_of(server.local, copy), server.collations(found.relation)
    table = Table(copy, found.relation.name, columns, server_types=types, collations=collations)
    # If the way there and back changed a value, every fault would be blamed for it.
    echo = server.relation(found.relation.schema, "dyetest_echo")
    send(server, f"select * from {copy}", table, echo)
    is_faithful = server.measure(str(echo), content).reads_like(content)
    server.drop(echo, "table")
    if not is_faithful:
        raise ConfigError("its values do not come back unchanged from the local copy that faults are made in")
    return with_seed_loader(server.local, baseline, found, table, copy)
