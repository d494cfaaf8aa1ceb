"""Each finding of `dyetest incremental` shows with plain dbt too, on the loads that it names."""

import json
import re
from collections import defaultdict

import pytest
from forked_dbt import forked_dbt

import dyetest
from bit_by_bit import CAUSES
from support import fixture_project, query

pytestmark = pytest.mark.slow

ARRIVE_WITH = {
    "raw.orders": {"raw.order_lines": "order_id not in (select id from raw.orders)"},
    "raw.invoice_lines": {"raw.invoices": "_synced_at >= '{}'"},
}


def test_plain_dbt_shows_each_finding(tmp_path):
    project, series = fixture_project("loaded_bit_by_bit", tmp_path), defaultdict(list)
    database = project / "fixture.duckdb"
    clean = database.read_bytes()
    for found in dyetest.incremental(project, select=[f"{name}+" for name in CAUSES]).incremental:
        series[found.loads[0]].append(found)
    assert sum(map(len, series.values())) == len(CAUSES)
    with forked_dbt() as dbt:
        dbt(project, "parse")
        for first, findings in series.items():
            database.write_bytes(clean)
            selection = ["--quiet", "--select", *(f"{found.model}+" for found in findings)]
            held = hold_back(database, first)
            dbt(project, "build", *selection)
            for at, table in enumerate(held):
                query(database, f"create or replace table {table} as from whole_{at}")
            dbt(project, "build", *selection)
            runs = json.loads((project / "target/run_results.json").read_text())["results"]
            red = [run["unique_id"].split(".")[2] for run in runs if run["status"] == "fail"]
            assert red == [test for found in findings for test in found.alarms]
            compared = [found for found in findings if found.compared]
            for found in compared:
                query(database, f"create table loaded_{found.model} as from {found.model}")
            dbt(project, "run", "--full-refresh", *selection)
            for found in compared:
                sides = found.model, f"loaded_{found.model}"
                counts = [
                    len(query(database, f"from {one} except all from {other}")) for one, other in (sides, sides[::-1])
                ]
                assert any(counts), found.model
                # Real dbt runs today, long after the data ends. Which of two rows a merge takes is a tie.
                if found.model not in ("since_yesterday", "fanned_out"):
                    assert counts == [found.rows_lost, found.rows_gained], found.model


def hold_back(database, load):
    """Leaves the rows that the load names. Returns the tables that it cut."""
    if load == "all rows":
        return []
    time, table, column = re.fullmatch(r"the rows before (.+) in (raw\.\w+)\.(\w+)", load).groups()
    conditions = {table: f"{column} >= '{{}}'"} | ARRIVE_WITH.get(table, {})
    for at, (name, condition) in enumerate(conditions.items()):
        query(database, f"create table whole_{at} as from {name}; delete from {name} where {condition.format(time)}")
    return list(conditions)
