"""A sample on a server: it is drawn there, built in a worker's schemas, and kept in tables beside the whole build."""

from dyetest.common.errors import gist
from dyetest.common.sql import QueryError, Relation
from dyetest.databases.server import Server
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.plans import Request
from dyetest.harness.model.sample import Sample
from dyetest.harness.sampling.draw import draw_sample


def draw_on_server(server: Server, whole: Baseline, request: Request) -> tuple[Sample, dict[str, str]]:
    def store(name: str, select: str) -> str:
        table = _vacant(server, name)
        server.fetch(f"create table {table} as {select}")
        return str(table)

    sources = {name: str(found.relation) for name, found in whole.scope.inputs.items()}
    return draw_sample(server, whole, request, sources, store)


def keep_sample(server: Server, baseline: Baseline, built: set[str]) -> None:
    """Copies what was just built from the sample to where every worker can read it."""
    project, sample = baseline.project, baseline.sample
    assert sample and baseline.whole
    kept: dict[tuple[str, str, str], str] = {}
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
    sample.stand_ins = kept


def _vacant(server: Server, name: str) -> Relation:
    table = server.relation(f"{server.worker.clean_prefix}0", f"dyetest_{name}")
    server.drop(table, "table")
    return table
