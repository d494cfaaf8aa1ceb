"""`dyetest month` tells the receivers of whatever went wrong, and its exit status says what that was."""

import json
import tarfile
from contextlib import chdir
from unittest.mock import patch

import pytest
from click.testing import CliRunner

from dyetest.cli import main
from dyetest.meter.upgrade.trial import Trial
from dyetest.meter.upgrade.upgrading import upgrade
from support import TESTS, consumer_project, query

pytestmark = pytest.mark.slow


def month(project, *arguments):
    """The result, and the events that it added to the project's log."""
    log = project / "events.jsonl"
    log.unlink(missing_ok=True)
    with chdir(project):
        result = CliRunner().invoke(main, ["month", *map(str, arguments)], catch_exceptions=False)
    return result, [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []


@pytest.fixture(scope="module")
def _shop(tmp_path_factory):
    with consumer_project("ledger_consumer", tmp_path_factory.mktemp("month")) as folder:
        yield folder


@pytest.fixture
def shop(_shop):
    for name in ("shop.duckdb", "models/wrong.sql"):
        (_shop / name).unlink(missing_ok=True)
    (_shop / "dyetest.yml").write_text("notify: {log: {to: events.jsonl, owners: finance}}")
    query(_shop / "shop.duckdb", "create table orders as select 1 as id, date '2026-03-01' as day, 10 as amount")
    return _shop


def test_it_needs_no_files_and_no_receivers(shop):
    (shop / "dyetest.yml").unlink()
    result, _ = month(shop)
    assert result.exit_code == 0, result.output
    assert result.output.startswith("dbt build: ") and "The data can be published" in result.output


def test_a_failed_build_is_notified_once(shop):
    query(shop / "shop.duckdb", "insert into orders from orders")
    result, events = month(shop, "--json")
    assert [(event["check_name"], event["action"]) for event in events] == [("source_unique_till_orders_id", "halt")]
    report = json.loads(result.stdout)
    assert (result.exit_code, report["notify"][0]["sent"], len(report["status"]["failures"])) == (3, 1, 1)


def test_a_build_that_dies_while_parsing_is_an_event_until_it_ends(shop):
    (shop / "models/wrong.sql").write_text("select * from {{ ref('nothing') }}")
    result, (event,) = month(shop)
    assert (result.exit_code, event["kind"], event["check_name"]) == (3, "error", "dyetest month")
    assert "named 'nothing'" in event["message"]
    result, events = month(shop)
    assert (result.exit_code, events) == (3, [])
    (shop / "models/wrong.sql").unlink()
    result, (end,) = month(shop)
    assert (result.exit_code, end["kind"], end["resolves"]) == (0, "resolved", event["event_id"])


def test_a_failure_that_the_ledger_leaves_out_is_an_event(shop):
    (shop / "models/wrong.sql").write_text("{{ config(meta={'ledger': false}) }} select no_such_column")
    result, (event,) = month(shop)
    assert result.exit_code == 3 and event["message"].startswith("dbt build failed at wrong:")


def test_a_warehouse_that_does_not_open_is_told_all_the_same(shop):
    (shop / "shop.duckdb").write_text("not a database")
    result, (event,) = month(shop)
    assert (result.exit_code, event["cause"]) == (3, "build") and "Told of this run: log." in result.output


@pytest.mark.long
def test_a_project_of_the_release_loads_a_month_after_a_refused_file(tmp_path):
    with tarfile.open(TESTS / "formats/written-by-0.1.0.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    project, log = tmp_path / "meters", ["--to", "events.jsonl"]
    # The files alone: release/ tests the upgrade's trial, which takes as long as a build.
    with patch("dyetest.meter.upgrade.upgrading.try_upgrade", return_value=Trial()):
        assert upgrade(project).status == "upgraded"
    result, events = month(project, "may.csv", *log)
    (refusal,) = [event for event in events if event["cause"] == "load"]
    assert result.exit_code == 2 and "may.csv" in refusal["message"]
    assert result.output.endswith("The files were not loaded, so nothing above includes them.\n")

    rows = [f"{n:05},2026-05,{'güney' if n % 2 else 'north'},{1000 * n + (20.5 + n) * 5}" for n in range(1, 13)]
    (project / "may.csv").write_text("\n".join(["Account,Period,Region,Index", *rows]), encoding="utf-8")
    result, events = month(project, "may.csv", *log)
    assert result.exit_code == 0, result.output
    assert [event["resolves"] for event in events if event["cause"] == "load"] == [refusal["event_id"]]
    assert query(project / "warehouse.duckdb", "select max(period) from rpt_region_month") == [("2026-05",)]
