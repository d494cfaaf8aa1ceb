"""PostgreSQL lets a query select a table's other columns when it groups by the primary key, which a copy lacks."""

import re
from contextlib import suppress

from dyetest.common.sql import QueryError
from dyetest.databases.server import Server
from dyetest.dbt.graph import Node
from dyetest.harness.driver.warm_dbt import Dbt
from dyetest.harness.model.baseline import Draft, run_by_dbt

_GROUPS = re.compile(r"\bgroup\s+by\b", re.I)


def build_again_with_keys(dbt: Dbt, server: Server, baseline: Draft) -> None:
    """Only a source that a failed `group by` reads gets its key, since a key makes some faults impossible."""
    tried: set[str] = set()
    while sources := [node for node in _sources_of_failed_groups(baseline) if node.id not in tried]:
        tried |= {node.id for node in sources}
        keyed = {node.id for node in sources if _give_key(server, node)}
        again = [node for node in baseline.below(keyed) if run_by_dbt(node)]
        for node in again:
            if node.relation and node.keeps_state:
                server.drop(node.relation, "table")
        baseline.runs.update(dbt.build({node.id for node in again}))


def note_keys_relied_on(server: Server, baseline: Draft) -> None:
    """Those of models and seeds too, which a contract or a hook gave them."""
    runs = (baseline.run_of(node_id) for node_id in baseline.scope.nodes)
    needed = server.grouped_by_key([run.sql for run in runs if _GROUPS.search(run.sql)])
    for node in baseline.project.nodes.values():
        if node.relation and node.relation.key[1:] in needed:
            baseline.primary_keys[node.id] = server.primary_key(node.relation)


def _sources_of_failed_groups(baseline: Draft) -> list[Node]:
    nodes = baseline.project.nodes
    failed = [nodes[one] for one in baseline.scope.nodes if _GROUPS.search(baseline.run_of(one).message)]
    readers = {one for node in failed for one in (node.id, *baseline.ephemerals_in(node))}
    read = {parent for reader in readers for parent in nodes[reader].parents}
    return [node for node in baseline.project.in_order(read) if node.kind == "source" and not node.parents]


def _give_key(server: Server, source: Node) -> bool:
    assert source.relation and source.stands_for
    with suppress(QueryError):
        if key := server.primary_key(source.stands_for):
            # A large source was read where it lies, through a view.
            server.drop(source.relation, "table")
            server.fetch(f"create table {source.relation} as select * from {source.stands_for}")
            server.add_primary_key(source.relation, key)
            return True
    return False
