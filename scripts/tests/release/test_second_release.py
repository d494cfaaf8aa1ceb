"""The warehouse that commit 262f83f wrote is upgraded, loses nothing, and gains what today's commands need."""

import shutil

import pytest
from test_old_files import HISTORY, assert_all_were_loaded_before, assert_holds, notified, read, unpack

from builds import Warehouse, failed
from dyetest.meter.upgrade.upgrading import upgrade

pytestmark = pytest.mark.slow

KEPT = [
    *(f"landing.{table}" for table in ("deliveries", "meter_readings", "releases")),
    *(f"main.{table}" for table in ("rpt_region_mean", "rpt_region_month", "served_history")),
    *(f"main_dyetest.{table}" for table in (*HISTORY, "event_detail", "known_anomaly")),
]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return unpack(tmp_path_factory.mktemp("original"), "262f83f")


@pytest.fixture(scope="module")
def _project(tmp_path_factory):
    project = Warehouse(unpack(tmp_path_factory.mktemp("used"), "262f83f") / "meters")
    result = upgrade(project.folder)
    assert (result.status, result.trial.figures.changes) == ("upgraded", [])
    assert not failed(project.build())
    shutil.copy(project.folder / "warehouse.duckdb", project.folder.parent)
    return project


@pytest.fixture
def built(_project):
    shutil.copy(_project.folder.parent / "warehouse.duckdb", _project.folder)
    return _project


def test_no_row_is_lost(built, original):
    old = Warehouse(original / "meters")
    for table in KEPT:
        columns = ", ".join(f'"{row[0]}"' for row in old.query(f"describe {table}"))
        then, now = (set(one.query(f"select {columns} from {table}")) for one in (old, built))
        assert then <= now if table.startswith("main_dyetest") else then == now != set(), table


def test_deliveries_and_their_releases_are_known(built, original):
    assert_holds(built.json("deliveries"), read(original / "saved/deliveries.json"))
    assert_all_were_loaded_before(built, built.folder / "inbox")


def test_nothing_is_told_again(built, monkeypatch):
    assert notified(built, monkeypatch) == []


@pytest.mark.parametrize(
    ("file", "flags"),
    [("export.csv", []), ("export.csv", ["--as-of", "2999-01-01"]), ("restatements.csv", ["--what", "restatements"])],
)
def test_an_export_is_the_same_file(built, original, tmp_path, file, flags):
    built.json("export", tmp_path / file, *flags)
    assert (tmp_path / file).read_bytes() == (original / "saved" / file).read_bytes()


def test_the_history_gains_its_subscribers_in_the_first_build(built, original):
    assert set(built.table("served_history", "subscribers")) == {(None,)}
    shutil.copy(original / "meters/warehouse.duckdb", built.folder)
    assert "Run `dbt build`" in built.run("export", "--what", "restatements", "--draft").stderr


def test_retain_deletes_the_reads_and_archives_their_totals(built):
    february = built.table("rpt_region_month", "region, consumption", "period = '2026-02'")
    assert built.json("retain", 2, "--delete")["periods_to_delete"] == ["2026-01", "2026-02"]
    assert built.query("select count(*) from landing.meter_readings where period = '2026-01'") == [(0,)]
    assert built.ledger("archived_summary", "region, consumption", "period = '2026-02'") == february
    assert "00001" not in repr(built.ledger("archived_lineage"))


def test_a_line_can_be_released_before_the_table_has_todays_columns(built):
    assert built.json("release", 1, "--line", 2, "--reason", "checked")["source_line"] == 2
