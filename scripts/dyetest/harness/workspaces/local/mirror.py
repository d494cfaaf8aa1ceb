"""Copying a server's clean build to this machine, and proving which models and tests give the same here."""

import re
from contextlib import suppress
from dataclasses import replace

import duckdb

from dyetest.common.errors import gist
from dyetest.common.sql import Relation, literal
from dyetest.databases.duckdb import DuckDB
from dyetest.databases.server import Server
from dyetest.dbt.graph import Node
from dyetest.harness.checks.data_tests import reported_rows, verdict_query
from dyetest.harness.checks.freshness import newest_load
from dyetest.harness.model.baseline import Baseline, Draft, Mirror, run_by_dbt
from dyetest.harness.model.records import NodeRun
from dyetest.harness.workspaces.duckdb import catalog
from dyetest.harness.workspaces.local.transpile import UNUSUAL, Unproven, transpiled
from dyetest.harness.workspaces.obstacles import node_obstacle

LOCAL = "dyetest_local"
_INSTANT = re.compile(r"time zone|timestamp_?l?tz", re.I)
_READS_NO_ROWS = re.compile(r"\b(limit 0|where false|where 1 ?= ?0|information_schema)\b|^\s*(describe|show)\b", re.I)


def mirrored(baseline: Baseline) -> list[Node]:
    """What a fault can reach, and all that those nodes read."""
    roots = baseline.ids_of(baseline.scope.inputs)
    reach = {node.id for node in baseline.below(roots)}
    return baseline.project.in_order(roots.union(reach, *(baseline.project.nodes[one].parents for one in reach)))


def build_mirror(server: Server, baseline: Baseline, has_its_time_zone: bool) -> Mirror:
    db, maker = server.local, _MirrorMaker(server, baseline, has_its_time_zone)
    db.execute(f"attach {literal(baseline.sandbox.database(LOCAL))} as {LOCAL}")
    try:
        for node in mirrored(baseline):
            maker.copy(node)
            if node.freshness or (run_by_dbt(node) and node.kind != "seed"):
                maker.prove(node)
        maker.local.definitions.update(catalog.definitions(db, [LOCAL]))
    finally:
        db.execute(f"detach {LOCAL}")
    return Mirror(maker.local.frozen(), maker.obstacles, maker.typed)


class _MirrorMaker:
    def __init__(self, server: Server, baseline: Baseline, has_its_time_zone: bool) -> None:
        self._has_its_time_zone = has_its_time_zone
        self._server, self._real, self._db = server, baseline, DuckDB(server.local)
        keys = dict.fromkeys(node.relation.key[1:] for node in baseline.project.nodes.values() if node.relation)
        self._places = {key: Relation(LOCAL, "main", f"{key[1]}_{at}") for at, key in enumerate(keys)}
        self._copied: dict[tuple[str, ...], Relation] = {}
        self._inputs = {node_id: name for name, found in baseline.scope.inputs.items() for node_id in found.ids}
        self.local = self._local_baseline()
        self.obstacles: dict[str, str] = {}
        self.typed: dict[str, frozenset[str] | None] = {}

    def _local_baseline(self) -> Draft:
        """Every model is a table, so that an error shows where it is built."""
        real = self._real.draft()
        nodes = {
            node.id: replace(
                node,
                relation=node.relation and self._places[node.relation.key[1:]],
                materialized="table" if node.is_stored_model else node.materialized,
            )
            for node in real.project.nodes.values()
        }
        inputs = {
            name: replace(found, relation=self._places[found.relation.key[1:]])
            for name, found in real.scope.inputs.items()
        }
        return replace(
            real,
            project=replace(real.project, nodes=nodes),
            scope=replace(real.scope, inputs=inputs),
            catalogs=[LOCAL],
            runs={node_id: NodeRun(run.status, run.failures) for node_id, run in real.runs.items()},
            was_replayed=True,  # `prove` runs each.
            contents={},
            copies={},
            definitions={},
            earlier={},
        )

    def copy(self, node: Node) -> None:
        real, server = self._real, self._server
        if not (node.relation and node.id in real.copies):
            return
        key = node.relation.key[1:]
        place, rows = self._places[key], real.contents[node.id].rows
        with suppress(duckdb.Error):
            if key not in self._copied and node.id in self._inputs:
                self._db.fetch(f"create table {place} as from {real.tables[self._inputs[node.id]].source}")
            elif key not in self._copied:
                if rows is None or rows > server.sampled_above:
                    return
                server.download(real.copies[node.id], real.contents[node.id].own_types, str(place))
            self._copied[key] = place
            self._note_content(node.id, place)

    def prove(self, node: Node) -> None:
        try:
            if obstacle := self._obstacle(node):
                raise Unproven(obstacle)
            run = self._real.run_of(node.id)
            sql = node.freshness.query if node.freshness else run.created_as or run.sql
            local = transpiled(sql, self._real.dialect, self._copied)
            if not self._gives_the_same(node, local.sql):
                raise Unproven("it gives other rows in DuckDB")
        except Unproven as obstacle:
            self.obstacles[node.id] = f"{node.name} is not proven locally, as {obstacle}"
        except duckdb.Error as error:
            why = (
                "it meets a value on which databases differ" if UNUSUAL in str(error) else f"DuckDB says: {gist(error)}"
            )
            self.obstacles[node.id] = f"{node.name} is not proven locally, as {why}"
        else:
            self.local.runs[node.id] = NodeRun(run.status, run.failures, sql=local.sql)
            self.typed[node.id] = None if self._real.compile_queries(node) else local.typed

    def _obstacle(self, node: Node) -> str | None:
        real = self._real
        reasons = {
            "it varies between clean builds": node.id in real.variations,
            "it adds to an earlier load": node.id in real.earlier,
            "it has a contract": node.contract,
            "DuckDB does not know the server's time zone": not self._has_its_time_zone and self._has_instants(node),
            "it has a primary key": node.id in real.primary_keys,
            "it reads rows while it is compiled": not all(map(_READS_NO_ROWS.search, real.compile_queries(node))),
            "a model reads its failures": node.rule and node.relation,
            "it is too large to copy": node.is_stored_model and node.id not in self.local.copies,
        }
        if reason := node_obstacle(real, node):
            return f"it {reason}"
        return next((reason for reason, applies in reasons.items() if applies), None)

    def _has_instants(self, node: Node) -> bool:
        real = self._real
        read = real.project.above([node.id]) | {node.id}
        types = [own for one in read & real.contents.keys() for own in real.contents[one].columns.values()]
        return bool(_INSTANT.search(" ".join([*types, real.run_of(node.id).sql])))

    def _gives_the_same(self, node: Node, sql: str) -> bool:
        db, local = self._db, self.local.project.nodes[node.id]
        if node.freshness:
            local.freshness = replace(node.freshness, query=sql)
            return bool(newest_load(db, local.freshness) == self._real.newest_loads[node.id])
        if node.rule:
            failures, warns, _ = db.fetch(verdict_query(node.rule, reported_rows(node.rule, sql)))[0]
            run = self._real.run_of(node.id)
            return bool(failures == run.failures if run.status != "ok" else not warns)
        assert local.relation
        built = db.stored(sql)
        content = db.measure(built)
        if not db.measure(str(local.relation), content).reads_like(content):
            return False
        # A fault's rows are compared with these, in DuckDB's own types.
        db.fetch(f"create or replace table {local.relation} as from {built}")
        self._note_content(node.id, local.relation)
        return True

    def _note_content(self, node_id: str, place: Relation) -> None:
        self.local.contents[node_id] = self._db.measure(str(place))
        self.local.copies[node_id] = catalog.clean_name(place)
