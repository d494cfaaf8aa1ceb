"""A warehouse that release 0.1.0 wrote and filled, and that its team has edited, is upgraded and loses nothing."""

import json
import re
from decimal import Decimal

import pytest
from test_old_files import HISTORY, MAY, unpack

from builds import STAGES, Warehouse, failed
from support import command, files_under

pytestmark = pytest.mark.slow

LANDING = ["landing.deliveries", "landing.meter_readings"]
SERVED = ["main.rpt_region_mean", "main.rpt_region_month"]
OWN_TEST = """\
      # Nobody has counted this far.
      - satisfies:
          name: below_a_million
          arguments: {condition: index < 1000000}
          config: {meta: {action: halt, dimension: validity}}

"""
OWN_MODEL = "select sum(consumption) as total from {{ ref('rpt_region_month') }}\n"
OWN_FILTER = "where steps.subscriber <> 'staff'\n"
OWN_HOOK = "      rpt_region_month: {+post-hook: \"copy {{ this }} to 'published.csv'\"}\n"


def upgrade(old, *flags):
    done = command("dyetest", "init", old.folder, "--upgrade", "--json", *flags)
    assert done.stdout, done.stderr
    return done.returncode, json.loads(done.stdout, parse_float=Decimal)


def totals(old):
    return {
        (region, month): total for region, month, total in old.table("rpt_region_month", "region, period, consumption")
    }


def test_an_edited_warehouse_is_upgraded_and_loses_nothing(tmp_path):
    old = Warehouse(unpack(tmp_path) / "meters")
    old.edit("models/meter/fct_consumption.sql", "group by steps.", OWN_FILTER + "group by steps.")
    old.edit("models/meter/meter_readings.yml", "      - is_number_column:", OWN_TEST + "      - is_number_column:")
    old.edit("models/meter/fct_region_summary.yml", "consumption > 0", "consumption > 1000")
    old.edit("dbt_project.yml", "quarantine_share: 0.5", "quarantine_share: 0.25")
    old.edit("dbt_project.yml", "    quality:\n", OWN_HOOK + "    quality:\n")
    old.file(OWN_MODEL, "models/own_total.sql")
    edited = (old.folder / "models/meter/fct_consumption.sql").read_bytes()
    kept = [*LANDING, *(f"main_dyetest.{table}" for table in HISTORY)]
    columns = {table: ", ".join(f'"{row[0]}"' for row in old.query(f"describe {table}")) for table in kept + SERVED}
    # One stalled meter is no longer a failure, so its window stays on record and closes.
    windows = "main_dyetest.corruption_window"
    columns[windows] = columns[windows].replace('"first_passing_version_id", ', "")

    def rows(tables):
        return {table: set(old.query(f"select {columns[table]} from {table}")) for table in tables}

    def relations():
        return set(old.query("select table_schema, table_name from information_schema.tables"))

    def files():
        return {file: digest for file, digest in files_under(old.folder).items() if file.suffix != ".duckdb"}

    history, served, before, tables, as_found = rows(kept), rows(SERVED), totals(old), relations(), files()

    status, result = upgrade(old)
    conflicts = [edit for edit in result["edits"] if edit["outcome"] == "conflict"]
    assert (status, [edit["path"] for edit in conflicts]) == (1, ["models/meter/fct_consumption.sql"])
    assert [line for line in conflicts[0]["diff"][2:] if line[0] in "+-"] == ["+" + OWN_FILTER.strip()]
    assert files() == as_found

    assert upgrade(old, "--force")[0] == 0
    assert (old.folder / ".dyetest/upgrade-1/models/meter/fct_consumption.sql").read_bytes() == edited
    assert (rows(kept), rows(SERVED), relations()) == (history, served, tables)
    assert not (old.folder / "published.csv").exists()

    # A plain build, with the unit tests, on the tables that the old models left.
    statuses = {name: status for name, (status, _) in old.dbt.build().items()}
    assert not failed(statuses) and "skipped" not in statuses.values()
    assert (statuses["below_a_million"], statuses["some_consumption"]) == ("pass", "warn")
    assert (old.folder / "published.csv").exists()
    assert {table: lost for table, now in rows(kept).items() if (lost := history[table] - now)} == {}
    assert rows(LANDING).items() <= history.items()

    after = totals(old)
    assert old.table("own_total") == [(sum(after.values()),)]
    changes = [one for one in result["trial"]["figures"]["changes"] if one["figure"] == "total"]
    assert {(one["region"], one["month"]): (one["before"], one["after"]) for one in changes} == {
        cell: (before.get(cell), after.get(cell)) for cell in before | after if before.get(cell) != after.get(cell)
    }
    # Meter 4 uses 24.5 a month, and its March can't be read. The release served none of its March and April.
    for month, days in (("2026-03", 31), ("2026-04", 30)):
        assert float(after["north", month] - before["north", month]) == pytest.approx(49 * days / 61, abs=1e-3)

    built = {name: old.table(name) for name in STAGES}
    assert not failed(old.build("--full-refresh", "--resource-type", "model"))
    assert {name: old.table(name) for name in STAGES} == built
    assert old.deliver("may.csv", MAY).accepted == 12


def test_a_dry_run_names_the_rows_that_only_the_new_rules_keep_out(tmp_path):
    old = Warehouse(unpack(tmp_path) / "meters")
    # The release took any word but those for an estimate as an actual read.
    old.query("update landing.meter_readings set read_type = 'Kunde' where subscriber = '00002' and period = '2026-04'")
    old.deliver("may.csv", MAY)
    output = command("dyetest", "init", old.folder, "--upgrade", "--dry-run").stdout
    assert re.search(r"north +2026-05 +m3 +none +16", output), output
    assert "since the last successful build" in output and "1 row: read_type is not known" in output


def test_a_model_that_would_fail_stops_the_upgrade_and_leaves_nothing_behind(tmp_path):
    old = Warehouse(unpack(tmp_path) / "meters")
    old.query("alter table landing.meter_readings drop column region")
    schemas = old.query("select schema_name from information_schema.schemata order by 1")
    status, result = upgrade(old)
    assert (status, result["status"]) == (1, "stopped") and "region" in result["trial"]["failure"]
    assert old.query("select schema_name from information_schema.schemata order by 1") == schemas
    assert not (old.folder / ".dyetest").exists()
