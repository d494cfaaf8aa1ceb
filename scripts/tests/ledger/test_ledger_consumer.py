"""A project that installs the package and opts in to the ledger."""

import shutil

import pytest

from dyetest.common.options import dbt_options
from dyetest.dbt.commands import DbtCommands
from dyetest.ledger.status import status
from support import ROOT, TESTS, command, query


@pytest.mark.slow
def test_a_consumers_own_tests_get_verdicts_owners_and_overrides(tmp_path, monkeypatch):
    monkeypatch.setenv("DYETEST_REPOSITORY", str(ROOT))
    project = shutil.copytree(TESTS / "projects" / "ledger_consumer", tmp_path / "shop")
    database, check = project / "shop.duckdb", "source_unique_till_orders_id"
    assert command("dbt", "deps", cwd=project).returncode == 0
    query(database, "create table orders as select 1 as id, date '2026-03-01' as day, 10 as amount")
    dbt = DbtCommands(dbt_options(project))
    assert dbt.build()[check][0] == "pass"

    query(database, "insert into orders values (1, '2026-03-02', 10)")
    assert dbt.build()[check][0] == "fail"
    versions = "select row_count, watermark, is_promoted from main_dyetest.dataset_version where dataset_id like 's%'"
    assert sorted(query(database, versions)) == [(1, "2026-03-01", True), (2, "2026-03-02", False)]
    assert query(database, "select check_name, observed, owner from main_dyetest.event") == [(check, 1, "finance")]

    dbt.call("grant_override", check=check, reason="a real second order", by="the test")
    assert dbt.build()[check][0] == "warn"
    assert query(database, "from revenue") == [(20,)]
    # One row of revenue is the same version as before, and was built from the failing orders all the same.
    found = status(dbt)
    marks = {mark["dataset"]: mark["hops"] for mark in found["marks"] if mark["check_name"] == check}
    assert marks == {"stg_orders": 1, "revenue": 2, "unreadable": 3}
    assert {one["check_name"]: one["action"] for one in found["failures"]} == {check: "halt", "modest": "alert"}

    dbt.build("--empty", "--select", "package:dyetest")
    assert status(dbt)["marks"] == found["marks"]

    query(database, "update orders set id = 2 where day = '2026-03-02'")
    assert dbt.build()[check][0] == "pass"
    windows = "select first_passing_version_id from main_dyetest.corruption_window where dataset_id like 's%'"
    assert query(database, windows) == [("source.shop.till.orders@2",)]
