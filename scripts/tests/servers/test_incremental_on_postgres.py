"""`dyetest incremental`, and a fault's next load, with each strategy of PostgreSQL's."""

import pytest
import yaml

import dyetest
from bit_by_bit import CAUSES, SOUND
from support import faults, fixture_project, grade, query
from sweeps import fault, postgres_output
from throwaway import postgres_query


@pytest.fixture
def project(postgres, tmp_path):
    project = fixture_project("loaded_bit_by_bit", tmp_path)
    postgres_query(postgres, (project / "setup.sql").read_text())
    outputs = {"dev": postgres_output(postgres) | {"schema": "shop"}}
    (project / "profiles.yml").write_text(yaml.safe_dump({"fixture": {"target": "dev", "outputs": outputs}}))
    return project


def test_every_unsound_model_is_found_and_no_sound_one(project, postgres):
    (project / "models/yearly.sql").write_text(
        "{{ config(materialized='incremental', incremental_strategy='microbatch', unique_key='city', "
        "event_time='updated_at', batch_size='year', begin='2025-01-01') }} select * from {{ source('raw', 'moves') }}"
    )
    found = {one.model: one.outcome for one in dyetest.incremental(project).incremental}
    # PostgreSQL refuses to merge two rows into one, where DuckDB takes either.
    crashing = {"fanned_out": "crashed"}
    assert found == dict.fromkeys(CAUSES, "differs") | dict.fromkeys([*SOUND, "yearly"], "same") | crashing
    assert not postgres_query(postgres, "select 1 from pg_namespace where nspname ~ '^(dyetest|shop)'")


def test_a_fault_lands_on_the_history_in_the_users_own_table(project, postgres):
    postgres_query(
        postgres,
        "create schema shop; create table shop.merged as select id, ordered_at, amount from raw.orders;"
        "delete from raw.orders where id < 300",
    )
    lost = fault("no_time", "set_null", "raw.orders", column="ordered_at", where="id >= 355")
    results = grade(project, config=faults(lost), select="merged", verify=1)
    assert [(one.outcome, one.engine, one.row_counts["merged"]) for one in results.faults] == [
        ("missed", "replay", 355)
    ]
    assert not results.failed_gates and postgres_query(postgres, "select count(*) from shop.merged") == [(360,)]


def test_mutants_get_duckdbs_verdicts_with_unit_tests_and_series_of_loads(postgres, tmp_path):
    project = fixture_project("edited_by_hand", tmp_path)
    on_duckdb = {one.name: (one.outcome, one.detector) for one in dyetest.mutate(project, jobs=1).mutants}
    postgres_query(
        postgres,
        "create schema raw; create table raw.prices (grower_id int, harvest int, cents int); create table raw.loads "
        "(load_id int, grower_id int, harvest int, kilos int, status text, method text, weighed_at timestamp)",
    )
    for table in ("raw.loads", "raw.prices"):
        rows = query(project / "fixture.duckdb", f"select columns(*)::varchar from {table}")
        postgres_query(postgres, f"insert into {table} values {', '.join(map(repr, rows))}")
    outputs = {"dev": postgres_output(postgres) | {"schema": "shop"}}
    (project / "profiles.yml").write_text(yaml.safe_dump({"fixture": {"target": "dev", "outputs": outputs}}))
    results = dyetest.mutate(project, verify=2, jobs=2)
    # A unit test tells 0.00 from 0, and PostgreSQL's division gives more decimals.
    scaled = next(name for name in on_duckdb if name.startswith("payments.scale."))
    on_duckdb[scaled] = "caught", "a_grower_with_no_price_is_listed"
    assert {one.name: (one.outcome, one.detector) for one in results.mutants} == on_duckdb
    assert not results.failed_gates
    assert not postgres_query(postgres, "select 1 from pg_namespace where nspname ~ '^(dyetest|shop)'")
