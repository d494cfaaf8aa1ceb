"""Deliveries: what `load` lands and says, and how one is repeated, mended and withdrawn."""

import json
import subprocess
import sys

import pytest

from deliveries import HEADER
from dyetest import ConfigError
from dyetest.harness.model.config import load_config
from dyetest.meter.load.landing import deliveries, withdraw
from dyetest.meter.load.loading import load

JULY = HEADER + "A,2026-07,bati,10,m3\nB,2026-07,bati,20,m3\n"
AUGUST = JULY.replace("-07", "-08")


def test_an_empty_warehouse_has_no_sample(landing):
    config = load_config(landing.folder / "dyetest.yml")
    assert (config.suites, config.faults) == (["hardened"], [])
    assert not list(landing.folder.glob("seeds/*.csv"))
    assert landing.rows("*") == []
    assert "Nothing has been loaded" in landing.run("deliveries").output


def test_each_file_is_a_delivery_of_one_run(landing):
    files = [landing.file(AUGUST, "8.csv"), landing.file(JULY, "7.csv"), landing.file(AUGUST, "copy.csv")]
    result = json.loads(landing.run("load", *files, "--json").output)
    assert [(one["status"], one["delivery"]) for one in result["files"]] == [
        ("loaded", 1),
        ("loaded", 2),
        ("repeated", 1),
    ]
    assert landing.rows("delivery, source_file, source_line, run_id") == [
        (number, name, line, result["run_id"]) for number, name in [(1, "8.csv"), (2, "7.csv")] for line in (2, 3)
    ]
    assert "7.csv: already loaded as delivery 2" in landing.run("load", files[1]).output


def test_a_file_is_known_again_after_duckdb_has_changed_its_hash(landing):
    landing.load(JULY)
    landing.query("update landing.deliveries set rows_digest = 'of another version'")
    assert landing.load(JULY).status == "repeated"


def test_rejections_come_from_the_projects_own_checks(landing):
    check = """
      - satisfies:
          name: {}
          arguments: {{condition: "index < {{{{ var('expected_rows') }}}}"}}
          config: {{severity: warn, where: "region = '{}'", meta: {{action: quarantine, probation_days: {}}}}}"""
    checks = check.format("small", "bati", 0) + check.format("new", "dogu", 7)
    landing.edit("models/meter/staging/meter_readings.yml", "\n    data_tests:", "\n    data_tests:" + checks)
    rows = "C,2026-07,,1,m3\nD,2026-07,bati,x,m3\nE,2026-07,bati,9999,m3\nF,2026-07,dogu,9999,m3\n"
    assert landing.run("load", landing.file(JULY + rows)).output.splitlines() == [
        "readings.csv: delivery 1, 6 rows read, 3 accepted, 3 rejected.",
        "  1 row: region is missing (test 'schema', first on line 4)",
        "  1 row: index can't be read (test 'readable', first on line 5: 'x')",
        "  1 row: not true: index < 2400 (test 'small', first on line 6)",
    ]


def test_a_renamed_column_is_named_and_the_printed_setting_mends_it(landing):
    file = landing.file(JULY.replace("index", "Index Value"))
    said = landing.run("load", file).output
    assert "0 accepted, 2 rejected" in said and "whole delivery goes to quarantine" in said
    landing.configure(next(line for line in said.splitlines() if "load: {" in line).strip())
    assert "delivery 2, 2 rows read, 2 accepted" in landing.run("load", file).output
    assert landing.rows("index, index_value") == [(None, "10"), (None, "20"), (10, None), (20, None)]
    assert [one.missing_columns for one in deliveries(landing.options)] == ["index", None]


def test_a_constant_fills_only_a_column_that_the_file_lacks(landing):
    landing.configure("load: {constants: {unit: L, period: 07/2026}}")
    landing.load("subscriber,region,index,unit\nA,bati,1,m3\n")
    assert landing.rows("period, unit") == [("2026-07", "m3")]
    landing.configure("load: {constants: {units: L}}")
    with pytest.raises(ConfigError, match="Did you mean 'unit'"):
        landing.load(JULY)


def test_new_columns_are_kept_under_harmless_names(landing):
    landing.edit("dbt_project.yml", "    columns:\n", "    columns:\n      pressure: {type: number}\n")
    headings = ',Pressure,Reason,Delivery,"x""; drop table t",Note,note,2nd,\n'
    loaded = landing.load(
        HEADER.strip() + headings + 'A,2026-07,bati,1,m3,"2,5",a,b,c,"d,\ne",f,007,g\nB,2026-07,x,1,m3'
    )
    kept = ["file_reason", "file_delivery", "x_drop_table_t", "note", "note_2", "file_2nd", "column_13"]
    assert (loaded.new_columns, loaded.accepted) == (kept, 2)
    assert landing.rows(", ".join(["source_line", "pressure", *kept])) == [
        (2, 2.5, "a", "b", "c", "d,\ne", "f", "007", "g"),
        (4, *[None] * 8),
    ]
    landing.edit("dbt_project.yml", "pressure: {type: number}", "note: {type: date}")
    with pytest.raises(ConfigError, match=r"note .* is varchar, and the contract makes it date"):
        landing.load(JULY)


def test_a_withdrawn_delivery_keeps_its_rows_and_comes_back_only_on_request(landing):
    file = landing.file(JULY, "july.csv")
    load(landing.options, [file])
    assert landing.run("withdraw", file, "--reason", "it's in litres").exit_code == 0
    assert "which was withdrawn. --again" in landing.run("load", file).output
    assert len(landing.rows("*")) == 2
    assert "it's in litres" in landing.run("deliveries").output
    load(landing.options, [file, file], again=True)
    for which, problem in {"july.csv": "2, 3 all came as", 1: "already withdrawn", 4: "no delivery 4"}.items():
        with pytest.raises(ConfigError, match=problem):
            withdraw(landing.options, which, "wrong")
    withdraw(landing.options, 3, "twice")
    assert [one.withdrawn_reason for one in deliveries(landing.options)] == ["it's in litres", None, "twice"]


def test_one_bad_file_stops_them_all(landing):
    result = landing.run("load", landing.file(JULY), landing.folder / "absent.csv")
    assert (result.exit_code, landing.rows("*")) == (2, [])
    assert "absent.csv: It can't be read: No such file" in result.output


STALLS_BEFORE_COMMIT = """
import sys
from dyetest.cli import main
from dyetest.databases.duckdb import DuckDB
query = DuckDB.fetch
def stalling(db, sql, *parameters):
    if sql == "commit":
        print("imported dbt:", "dbt" in sys.modules, flush=True)
        input()
    return query(db, sql, *parameters)
DuckDB.fetch = stalling
main()
"""


def test_a_running_load_locks_out_others_and_a_killed_one_leaves_nothing(landing):
    files = [landing.file(JULY, "7.csv"), landing.file(AUGUST, "8.csv")]
    command = [sys.executable, "-c", STALLS_BEFORE_COMMIT, "load", *files, "--project-dir", landing.folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as first:
        try:
            assert first.stdout.readline() == "imported dbt: False\n"
            second = landing.run("load", *files)
        finally:
            first.kill()
    assert second.exit_code == 2 and "Another program has" in second.output
    assert (landing.rows("*"), deliveries(landing.options)) == ([], [])


def test_a_warehouse_on_the_sample_says_how_to_switch(landing):
    landing.edit("dbt_project.yml", "meter_source: landing", "meter_source: sample")
    assert "set `meter_source: landing`" in landing.run("load", landing.file(JULY)).output


def test_what_load_cannot_write_to_is_refused(landing):
    landing.load(JULY)
    landing.query("update landing.deliveries set format = 2")
    with pytest.raises(ConfigError, match="Upgrade dyetest"):
        landing.load(AUGUST)
    landing.query("drop schema landing cascade; create schema landing; create table landing.meter_readings (a int)")
    with pytest.raises(ConfigError, match="not made by dyetest"):
        landing.load(AUGUST)
    with pytest.raises(ConfigError, match="query the results yourself"):
        type(landing)(landing.folder, "spark").load(AUGUST)
