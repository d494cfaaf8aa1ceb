"""The warehouse and its ledger on PostgreSQL."""

import pytest

from builds import CAMBRIDGE_MEANS, Warehouse
from dyetest.meter.load.loading import load
from dyetest.meter.retention import retain
from dyetest.meter.trace import trace_back, trace_forward
from electricity import TOTALS as ELECTRICITY
from electricity import build_electricity
from ledger_story import tell_the_story
from month_story import tell_the_month
from read_cases import TOTALS, build_cases, expected, months
from support import command, real_data, warehouse


@pytest.fixture
def server(postgres, tmp_path, monkeypatch):
    for name, value in postgres.items():
        monkeypatch.setenv(name, value)
    return Warehouse.new(tmp_path / "landing", "postgres")


def test_a_bare_build_of_the_sample_is_green(server, tmp_path):
    build = command("dbt", "build", "--target", "postgres", "--warn-error", cwd=warehouse(tmp_path))
    assert build.returncode == 0, build.stdout
    assert server.table("row_lineage", "count(*)") == [(11455,)]


@pytest.mark.long
def test_real_readings_serve_the_same_and_can_be_traced_and_retained(server):
    load(server.options, [real_data("cambridge_meter_readings.csv")])
    server.load("subscriber,period,region,index,unit\nb0-e,2019-03,electricity,1,kWh\n,2019-03,gas,1,kWh\n")
    assert set(server.build().values()) == {"warn"}
    assert server.table("quarantine", "check_name") == [("counter_falls",), ("schema",)]
    assert trace_forward(server.dbt, server.folder, "b0-e", "2019-03")["lost_at"] == "consumption"

    server.run("withdraw", 2, "--reason", "a trial")
    assert server.build_halting() == {}
    assert server.table("rpt_region_mean", "region, mean_consumption") == CAMBRIDGE_MEANS

    before = trace_back(server.dbt, server.folder, "gas", "2019-03", 0)
    assert len(retain(server.dbt, 24, delete=True).periods_to_delete) == 36
    assert server.build_halting() == {}
    after = trace_back(server.dbt, server.folder, "gas", "2019-03", 0)
    assert (after["cells"], after["reading_count"]) == (before["cells"], 0) and before["reading_count"]


@pytest.mark.long
def test_a_bad_month_becomes_a_published_one(server):
    tell_the_month(server)


def test_ordinary_situations_give_their_totals(server):
    build_cases(server)
    assert {region: months(server, region) for region in TOTALS} == {region: expected(region) for region in TOTALS}
    # Once more, now incrementally and with the unit tests.
    results = server.dbt.build("--exclude-resource-type", "test")
    assert {status for status, _ in results.values()} - {"no-op"} == {"success", "pass"}, [
        (name, *result) for name, result in results.items() if result[0] in ("fail", "error")
    ]


@pytest.mark.long
def test_electricity_gives_its_totals(server):
    build_electricity(server)
    assert {region: months(server, region) for region in ELECTRICITY} == ELECTRICITY
    assert server.table("bulk_replacements", "distinct region") == [("one for many",), ("tariffs",)]


def test_the_whole_story(server):
    tell_the_story(server)
