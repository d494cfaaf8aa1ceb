"""The meter warehouse under a plain `dbt build`."""

from decimal import Decimal

import pytest

from readings import readings_sql, write_readings
from support import command, query, real_data, reference, warehouse

MEANS = "select region, mean_consumption from rpt_region_mean"
LANDING = ("--vars", "{meter_source: landing}")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = warehouse(tmp_path_factory.mktemp("sample"))
    return project, command("dbt", "build", "--warn-error", "--show-all-deprecations", cwd=project)


def test_a_bare_build_is_green_with_no_warning(built):
    _, build = built
    assert build.returncode == 0, build.stdout
    assert "WARN=0 ERROR=0 SKIP=0" in build.stdout
    assert "deprecat" not in build.stdout.lower()


def test_the_summary_is_the_reference(built):
    found = query(built[0] / "warehouse.duckdb", "select region, period, consumption from fct_region_summary")
    assert sorted(found) == [
        (row["region"], row["period"], int(row["consumption"])) for row in reference("summary.csv")
    ]


def test_the_served_means_are_the_reference(built):
    clean = {
        row["region"]: Decimal(row["mean_consumption"]) for row in reference("served.csv") if row["fault"] == "clean"
    }
    assert dict(query(built[0] / "warehouse.duckdb", MEANS)) == clean


@pytest.mark.slow
def test_real_readings_in_the_landing_table(tmp_path):
    readings, project = real_data("cambridge_meter_readings.csv"), warehouse(tmp_path)
    database = project / "warehouse.duckdb"
    query(database, f"create schema landing; create table landing.meter_readings as from '{readings}'")
    build = command("dbt", "build", *LANDING, cwd=project)
    assert build.returncode == 0, build.stdout
    assert not any(f" {name} " in build.stdout for name in ("row_count", "partition", "distribution", "seed"))
    assert query(database, "select (select count(*) from fct_consumption), count(*) from fct_region_summary") == [
        (9441, 118)
    ]
    means = {"electricity": Decimal("6764779.24"), "gas": Decimal("956357.08")}
    assert dict(query(database, MEANS)) == means


@pytest.mark.slow
def test_a_later_delivery_corrects_generated_readings(tmp_path):
    project = warehouse(tmp_path)
    database = project / "warehouse.duckdb"
    write_readings(database, rows=1200)
    july = "subscriber = 'A001' and period = '2026-07'"
    [(index,)] = query(database, f"select index from landing.meter_readings where {july}")
    query(
        database,
        f"""alter table landing.meter_readings add delivery integer default 1;
        insert into landing.meter_readings select * replace (index + 1 as index, 2 as delivery)
        from landing.meter_readings where {july}""",
    )
    build = command("dbt", "build", *LANDING, "--select", "+fct_consumption", cwd=project)
    assert build.returncode == 0, build.stdout
    assert query(database, f"select index, delivery from int_readings_deduped where {july}") == [(index + 1, 2)]
    assert query(database, "select count(*), min(consumption) > 0 from fct_consumption") == [(1100, True)]


def test_the_generator_follows_its_seed():
    first, again, other = (query(":memory:", readings_sql(240, seed)) for seed in (1, 1, 2))
    assert len(first) == 240
    assert first == again != other
