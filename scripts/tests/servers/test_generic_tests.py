"""The consumer project's tests report the same rows on every engine. test_consumer.py says what DuckDB must report."""

import json
import shutil
import subprocess
from decimal import Decimal

import duckdb
import pytest

import sound_data
from dyetest.common.options import dbt_options
from dyetest.dbt.profile import read_target
from dyetest.dbt.reader import open_reader
from support import ROOT, TESTS, command, long, query
from sweeps import postgres_output, profiles
from throwaway import postgres_query


def build(folder, target, environment, stand_in=None):
    """The project, and where each test stored its failing rows."""
    project = folder / "shop"
    shutil.copytree(TESTS / "projects/package_consumer", project)
    (project / "profiles.yml").write_text(profiles("shop", stand_in))
    environment = environment | {"DYETEST_REPOSITORY": str(ROOT)}
    assert command("dbt", "deps", cwd=project, **environment).returncode == 0
    arguments = ["--target", target, "--store-failures", "--vars", "{dyetest_today: 2026-03-31}"]
    built = command("dbt", "build", *arguments, cwd=project, **environment)
    assert (project / "target/run_results.json").exists(), built.stdout
    results = json.loads((project / "target/run_results.json").read_text())["results"]
    assert [result["message"] for result in results if result["status"] not in ("success", "pass", "fail")] == []
    tests = [result for result in results if result["unique_id"].startswith("test.")]
    return project, {test["unique_id"].split(".")[2]: test["relation_name"] for test in tests}


def comparable(name, rows):
    """Engines have their own names for types, and round the last digits in their own ways."""
    width = 2 if name == "bad_columns" else None
    plain = [[float(cell) if isinstance(cell, Decimal) else cell for cell in row[:width]] for row in rows]
    return sorted(
        str([f"{cell + 0.0:.7g}" if isinstance(cell, float | int) else cell for cell in row]) for row in plain
    )


@pytest.fixture(scope="module")
def on_duckdb(tmp_path_factory):
    project, stored = build(tmp_path_factory.mktemp("duckdb"), "duckdb", {})
    found = {name: query(project / "warehouse.duckdb", f"from {table}") for name, table in stored.items()}
    assert all(
        bool(rows) == name.startswith("bad_") for name, rows in found.items() if name.startswith(("good", "bad"))
    )
    return {name: comparable(name, rows) for name, rows in found.items()}


@pytest.fixture(scope="module")
def on_stand_in(stand_in, tmp_path_factory):
    return build(tmp_path_factory.mktemp("stand_in"), "stand_in", {}, stand_in)


def test_postgres_reports_the_same_rows(on_duckdb, postgres, tmp_path):
    _, stored = build(tmp_path, "postgres", postgres)
    found = {name: postgres_query(postgres, f"select * from {table}") for name, table in stored.items()}
    assert {name: comparable(name, rows) for name, rows in found.items()} == on_duckdb


@pytest.mark.parametrize("stand_in", long("snowflake", "trino", "bigquery"), indirect=True)
def test_a_stand_in_reports_the_same_rows(on_duckdb, on_stand_in, tmp_path):
    project, stored = on_stand_in
    options = dbt_options(project, target="stand_in")
    with open_reader(options, read_target(options), tmp_path) as reader:
        found = {name: reader.db.fetch(f"select * from {table}") for name, table in stored.items()}
    assert {name: comparable(name, rows) for name, rows in found.items()} == on_duckdb


@pytest.mark.long
@pytest.mark.parametrize("stand_in", ["bigquery"], indirect=True)
def test_googles_own_engine_reports_as_many_rows(on_duckdb, on_stand_in):
    results = json.loads((on_stand_in[0] / "target/run_results.json").read_text())["results"]
    models = [one for one in results if one["unique_id"].startswith("model.")]
    queries = {}
    for test in (one for one in results if one["unique_id"].startswith("test.")):
        sql = test["compiled_code"]
        for model in reversed(models):
            if model["relation_name"] in sql:
                name = "model_" + model["unique_id"].split(".")[2]
                sql = f"with {name} as (\n{model['compiled_code']}\n) select * from (\n{sql}\n)"
                sql = sql.replace(model["relation_name"], name)
        queries[test["unique_id"].split(".")[2]] = sql
    program = [ROOT / ".venv-bigquery/bin/python", TESTS / "servers/google_analyzer.py"]
    done = subprocess.run(program, input=json.dumps(queries), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == {name: len(rows) for name, rows in on_duckdb.items()}


@pytest.mark.long
def test_spark_reports_the_same_rows(on_duckdb, spark, tmp_path):
    project, stored = build(tmp_path, "spark", spark)
    # Reading Spark's files saves starting it again.
    folders = {name: project / "spark-warehouse" / table.replace(".", ".db/") for name, table in stored.items()}
    found = {name: duckdb.read_parquet(f"{folder}/*.parquet").fetchall() for name, folder in folders.items()}
    assert {name: comparable(name, rows) for name, rows in found.items()} == on_duckdb


@pytest.mark.long
def test_sound_data_is_never_red_on_postgres(postgres, tmp_path, tmp_path_factory):
    postgres_query(postgres, f"alter database {postgres['PGDATABASE']} set timezone = '{sound_data.ZONES[0]}'")
    results = sound_data.build(tmp_path, postgres_output(postgres) | {"schema": "s"})
    sound_data.check_generic_tests(
        results, lambda zone, sql: postgres_query(postgres, f"set timezone = '{zone}'; {sql}")
    )
    sound_data.check_dataset_commands(tmp_path, tmp_path_factory.mktemp("scratch"))
