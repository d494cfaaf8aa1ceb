"""The warehouse and its ledger on Spark, with the real readings in a landing table that the team fills."""

import json
from decimal import Decimal
from pathlib import Path

import pytest

from builds import CAMBRIDGE_MEANS, Warehouse
from ledger_story import AWKWARD
from support import command, real_data

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def seen(spark, tmp_path_factory):
    warehouse = Warehouse.new(tmp_path_factory.mktemp("spark"))
    readings = warehouse.write("readings.parquet", f"from '{real_data('cambridge_meter_readings.csv')}'")
    program = Path(__file__).with_name("spark_months.py")
    done = command("python", program, warehouse.folder, readings, AWKWARD, cwd=warehouse.folder, **spark)
    assert done.returncode == 0, done.stderr[-3000:]
    return json.loads((warehouse.folder / "seen.json").read_text())


def test_real_readings_serve_the_same_and_raise_the_same_alerts(seen):
    alerts = ["counter", "freshness", "missing_meters", "volume"]
    assert {name: status for name, (status, _) in seen["first"].items()} == dict.fromkeys(alerts, "warn"), seen["first"]
    assert [(row["region"], Decimal(row["mean_consumption"])) for row in seen["means"]] == CAMBRIDGE_MEANS


def test_a_month_in_litres_is_held(seen):
    assert [tuple(part.values()) for part in seen["held"]] == [(2, "2022-12", "electricity"), (2, "2022-12", "gas")]


def test_the_ledger_records_a_halt(seen):
    assert (seen["halted"]["counters_together"][0], seen["held_means"]) == ("fail", seen["means"])
    broken = {
        (one["dataset"], one["partition_key"]) for one in seen["halted_status"]["states"] if one["state"] == "broken"
    }
    assert broken == {("meter_readings", "2022-12"), ("meter_readings", "(all)")}


def test_an_override_lets_it_through_even_after_a_killed_write(seen):
    assert list(seen["overridden"]) == ["counters_together"] and seen["overridden"]["counters_together"][0] == "warn"
    assert seen["new_means"] != seen["means"]
    assert [one["justification"] for one in seen["status"]["overrides"]] == [AWKWARD]
    assert [one["kind"] for one in seen["status"]["debt"]] == ["override"]
    assert seen["revisions"] == [{"revision": 1}]


def test_earlier_versions_are_rechecked_aside(seen):
    assert seen["rechecked"] == [[[1, 2], "fail"], [[1], "pass"]]
    assert [name for name in seen["schemas"] if "recheck" in name] == []
