"""The tables that hold a sample on a server, in the clean schemas."""

from dyetest.common.errors import gist
from dyetest.common.sql import QueryError, Relation
from dyetest.databases.server import Server
from dyetest.harness.model.baseline import Draft


def store_in_clean(server: Server, name: str, select: str) -> str:
    table = _vacant(server, name)
    server.fetch(f"create table {table} as {select}")
    return str(table)


def keep_sample(server: Server, baseline: Draft, roots: set[str]) -> None:
    """Copies these inputs, and what was just built from them, to where every worker can read it."""
    project, kept = baseline.project, baseline.stand_ins
    built = roots | project.below(roots)
    kept.clear()
    for node in project.in_order(built & baseline.scope.nodes):
        real = baseline.whole.contents.get(node.id)
        if node.id not in baseline.scope.nodes:
            continue
        if node.relation is None or not baseline.definition(node) or (real and real.rows is None):
            continue
        if node.relation.key not in kept:
            table = _vacant(server, f"sample_{len(kept)}")
            try:
                server.copy(str(node.relation), table)
            except QueryError as error:
                reason = f"it can't be read on the sample: {gist(error)}. Try --sample off"
                baseline.scope.leave_out(project, {node.id}, reason)
                continue
            kept[node.relation.key] = str(table)
        if real:
            baseline.copies[node.id] = kept[node.relation.key]
            baseline.contents[node.id] = server.measure(baseline.copies[node.id])


def _vacant(server: Server, name: str) -> Relation:
    table = server.relation(f"{server.worker.clean_prefix}0", f"dyetest_{name}")
    server.drop(table, "table")
    return table
