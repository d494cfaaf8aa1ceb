"""Building the project on clean data in a copy of the user's DuckDB files."""

from contextlib import suppress

import duckdb

from dyetest.common.errors import gist
from dyetest.common.scratch import mirror
from dyetest.common.sql import Connection, literal, quote
from dyetest.databases.duckdb import DuckDB
from dyetest.dbt.graph import Node
from dyetest.harness.changes.csv_sources import with_csv_reader
from dyetest.harness.changes.seeds import with_seed_loader
from dyetest.harness.driver.warm_dbt import Dbt
from dyetest.harness.model.baseline import Draft, SandboxDir, Table
from dyetest.harness.model.records import NodeRun
from dyetest.harness.workspaces.clean_build import build_nodes, judge_clean
from dyetest.harness.workspaces.duckdb import catalog

_MAX_KEPT_ROWS = 1_000_000


def build_clean(dbt: Dbt, sandbox: SandboxDir, baseline: Draft, loads_again: bool) -> None:
    """Builds in `sandbox`, which holds a copy of the user's databases, and fills in the baseline."""
    db = dbt.connect()
    catalog.drop_foreign_keys(db, baseline.catalogs)
    outside: dict[str, Node] = {}
    problems: dict[str, str] = {}

    def make_room(nodes: list[Node]) -> None:
        for node in nodes:
            if node.relation and (node.kind == "seed" or node.keeps_state):
                catalog.drop(db, node.relation)
        outside.update({node.id: node for node in nodes if node.origin})
        _copy_in(db, outside, problems)

    build_nodes(
        dbt,
        baseline,
        lambda: catalog.definitions(db, baseline.catalogs),
        lambda relation: catalog.drop(db, relation),
        make_room,
        lambda: _copy_in(db, outside, problems),
    )
    for node_id, problem in problems.items():
        baseline.runs[node_id] = NodeRun("error", message=problem)
    judge_clean(DuckDB(db), baseline, "it reaches outside the sandbox", loads_again)
    freeze(dbt, sandbox, baseline)


def _copy_in(db: Connection, pending: dict[str, Node], problems: dict[str, str]) -> None:
    """Copies file sources into the sandbox. One in a database that a hook attaches succeeds on the second call."""
    for node in list(pending.values()):
        assert node.relation
        try:
            db.execute(f"create schema if not exists {quote(node.relation.database)}.{quote(node.relation.schema)}")
            catalog.replace(db, node.relation, f"select * from {node.origin}")
        except duckdb.Error as error:
            problems[node.id] = gist(error)
        else:
            del pending[node.id]
            problems.pop(node.id, None)


def freeze(dbt: Dbt, sandbox: SandboxDir, baseline: Draft) -> None:
    """Measures what `sandbox` holds, and copies it to the baseline's sandbox, which stays unchanged from then on."""
    db, scope = dbt.connect(), baseline.scope
    seeded = DuckDB(db, baseline.clock.preamble)
    catalog.drop_foreign_keys(db, baseline.catalogs)
    baseline.definitions.clear()
    baseline.definitions.update(catalog.definitions(db, baseline.catalogs))
    inputs = {node_id: name for name, found in scope.inputs.items() for node_id in found.ids}
    db.execute(f"attach if not exists {literal(sandbox.database(catalog.KEPT))} as {catalog.KEPT}")
    # A copy has the same name in the sample's build as in the whole one.
    numbers = {node_id: at for at, node_id in enumerate(sorted(baseline.project.of_kind("model", "seed", "source")))}
    for node in baseline.project.in_order(scope.nodes):
        definition, number = baseline.definition(node), numbers.get(node.id)
        if definition is None or not (node.is_stored_model or node.id in inputs):
            continue
        content = baseline.contents[node.id] = seeded.measure(str(node.relation))
        if not definition.is_view:
            baseline.copies[node.id] = catalog.clean_name(definition.relation)
        elif content.rows is not None and (
            node.id in inputs or node.id in scope.served or content.rows <= _MAX_KEPT_ROWS
        ):
            with suppress(duckdb.Error):
                seeded.fetch(f"create or replace table {catalog.KEPT}.view_{number} as select * from {node.relation}")
                baseline.copies[node.id] = f"{catalog.KEPT}.view_{number}"
    for name, found in list(scope.inputs.items()):
        if node_id := min(found.ids & baseline.copies.keys(), default=None):
            table = Table(baseline.copies[node_id], found.relation.name, baseline.contents[node_id].columns)
            if origin := baseline.project.nodes[node_id].origin:
                baseline.tables[name] = with_csv_reader(db, origin, table, str(found.relation))
            else:
                baseline.tables[name] = with_seed_loader(db, baseline, found, table, str(found.relation))
        else:
            scope.drop_input(name, "its table is absent or can't be read")
    dbt.disconnect()
    baseline.sandbox.create()
    mirror(sandbox.root, baseline.sandbox.root)
