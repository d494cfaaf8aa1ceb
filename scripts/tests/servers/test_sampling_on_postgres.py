"""A sample that is drawn on PostgreSQL, by a role that can only read the sources."""

import pytest

import dyetest
from many_orders import BY_HAND, NO_BENIGN, ON_ALL_ROWS
from support import by_name, faults, fixture_project, grade, verdicts
from throwaway import postgres_query, reader_of_raw

ONLY_DUCKDB_CAN = {
    "name": "own_sql",
    "input": "raw.orders",
    "kind": "sql",
    "sql": "update input set amount = amount + 1",
}


@pytest.fixture
def project(postgres, tmp_path, monkeypatch):
    project = fixture_project("many_orders", tmp_path)
    postgres_query(postgres, (project / "setup.sql").read_text() + "; analyze")
    for name, value in reader_of_raw(postgres).items():
        monkeypatch.setenv(name, value)
    return project


@pytest.mark.parametrize("engine", ["auto", "local"])
def test_the_server_evaluates_what_the_sample_cannot_and_the_rest_is_unknown(project, postgres, engine):
    config = faults(*BY_HAND, ONLY_DUCKDB_CAN, inputs=NO_BENIGN)
    results = grade(project, target="postgres", config=config, sample=2500, verify=3, jobs=2, engine=engine)
    assert any(fault.engine == "local" for fault in results.faults) == (engine == "local")
    assert verdicts(results) == ON_ALL_ROWS | {"own_sql": ("unknown", None, None)}
    assert "--sample off" in by_name(results)["own_sql"].doubt
    assert by_name(results)["three_wild_amounts"].rows == 3
    assert results.verified and not results.failed_gates and not results.left_out
    assert all(one.rows < one.whole_rows / 5 for one in results.sample.inputs)
    assert not postgres_query(postgres, "select 1 from pg_namespace where nspname like 'dyetest%'")


def test_no_limit_is_learned_from_a_sample(project):
    options = {"target": "postgres", "only_input": "raw.orders", "max_faults": 12, "jobs": 1}
    results = dyetest.suggest(project, sample=5000, **options).results
    assert not [one.name for one in results.suggestions if one.is_learned]
    assert any("--sample off" in entry.reason for entry in results.left_out)


def test_the_next_batch_of_a_sample_lands_on_its_earlier_ones(shop):
    new = {"name": "new", "input": "raw.orders", "kind": "drop_rows", "where": "id = 120"}
    results = grade(shop.project, config=faults(new), sample=60)
    assert results.sample and by_name(results)["new"].changed == ["orders", "revenue"]
    assert (shop.outside_scratch(), shop.scratch()) == (shop.before, set())
