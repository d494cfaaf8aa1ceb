"""Export, registers, clocks and duplicates: each gives the right total, or a doubt. The tests follow one warehouse."""

import pytest

from builds import Warehouse
from dyetest.meter.doubts import DOUBTS
from electricity import BACKWARDS, TOTALS, build_electricity, deliver, monthly, two_rates
from read_cases import months

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    tested_elsewhere = (f"test_type:unit,path:models/meter/{folder}" for folder in ("holds", "intermediate", "marts"))
    return build_electricity(Warehouse.new(tmp_path_factory.mktemp("electricity")), *tested_elsewhere)


def doubts(warehouse):
    found = warehouse.json("status")["answer"]["doubts"]
    return [(one["kind"], one["text"]) for one in found if one["kind"] in DOUBTS]


@pytest.mark.parametrize("region", TOTALS)
def test_the_months_are_right(built, region):
    assert months(built, region) == TOTALS[region]


def test_midnight_leaves_no_read_in_december(built):
    assert built.table("int_readings_deduped", "max(period)") == [("2026-11",)]


def test_only_the_rows_that_contradict_each_other_are_held(built):
    held = built.table("quarantine", "subscriber, period, check_name", "subscriber !~ '(undeclared|unreadable).*'")
    assert held == 2 * [("contradicted/A", "2026-09", "uniqueness")]
    assert built.build("--select", "uniqueness") == {"uniqueness": "warn"}
    assert built.query("select distinct subscriber from main_dbt_test__audit.uniqueness order by 1") == [
        ("contradicted/A",),
        ("copied/A",),
    ]


def test_a_doubt_names_its_setting_and_stops_only_its_region(built):
    falls, one_for_many, tariffs, export, rejected = doubts(built)
    assert falls[0] == "steady_falls" and "In undeclared" in falls[1] and "{index_kind: net}" in falls[1]
    assert "In one for many" in one_for_many[1] and "replaces 4 reads with far fewer" in one_for_many[1]
    assert tariffs[0] == "bulk_replacements" and "{columns: {register: tariff}}" in tariffs[1]
    assert export[0] == "odd_registers" and "has the register export" in export[1]
    assert rejected[0] == "bulk_rejections" and "61 rejected rows" in rejected[1]
    assert {row["region"] for row in built.json("export")} == set(TOTALS)


def test_the_settings_and_a_release_end_the_doubts(built):
    built.configure("load: {constants: {index_kind: net}}")
    deliver(built, [monthly("undeclared", BACKWARDS)], "declared")
    built.configure("load: {columns: {register: tariff}}")
    deliver(built, two_rates("tariffs", "tariff"), "mapped")
    built.run("withdraw", *built.table("odd_registers", "delivery")[0], "--reason", "no minus sign")
    for (delivery,) in built.query(
        "select delivery from bulk_rejections union select max(delivery) from bulk_replacements"
    ):
        assert built.run("release", delivery, "--reason", "checked").exit_code == 0
    assert built.build_halting() == {}
    assert doubts(built) == []
    assert (months(built, "undeclared"), months(built, "tariffs")) == (TOTALS["net"], TOTALS["registers"])
