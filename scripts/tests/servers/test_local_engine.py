"""--engine local and --max-queries, on PostgreSQL."""

import re

import pytest

import dyetest
from support import by_name, command, faults, grade
from sweeps import fault, outcomes, postgres_output, project_on
from throwaway import postgres_query

THIRD = "cast(docks as numeric) / (3 * docks)"
"""A float in DuckDB, which gives 1 when it is tripled."""


@pytest.fixture
def project(postgres, tmp_path):
    return project_on(postgres_output(postgres), tmp_path)


def log_of(postgres):
    return postgres_query(postgres | {"PGDATABASE": "postgres"}, "select pg_read_file('../log')")[0][0]


def statements_logged(postgres):
    return len(re.findall(r"LOG:  statement: (?!BEGIN|COMMIT|ROLLBACK|SET )", log_of(postgres)))


def swept(postgres, folder, engine):
    """The results, and how many queries they took."""
    postgres_query(postgres, f"alter database {postgres['PGDATABASE']} set log_statement = 'all'")
    before = statements_logged(postgres)
    results = grade(project_on(postgres_output(postgres), folder), engine=engine, max_faults=150)
    return results, statements_logged(postgres) - before


@pytest.fixture(scope="module")
def on_the_server(postgres_server, tmp_path_factory):
    return swept(postgres_server.new_database(), tmp_path_factory.mktemp("server"), "auto")


def test_a_sweep_gets_the_servers_verdicts_for_fewer_queries(on_the_server, postgres, tmp_path):
    (real, sent_for_real), (local, sent) = on_the_server, swept(postgres, tmp_path, "local")
    assert outcomes(local) == outcomes(real)
    assert [one.fired for one in local.benign] == [one.fired for one in real.benign]
    assert {one.engine for one in local.faults} == {"local", "replay"}
    assert all(one.slow_because for one in local.faults if one.engine != "local")
    assert local.spot_checks and not local.spot_disagreements
    assert sent < sent_for_real / 2


def test_what_raises_an_error_on_one_side_only_goes_to_the_server(project):
    one_row = {"where": "id = 1"}
    config = faults(
        fault("by_zero", "set_constant", column="boxes", value=0, **one_row),
        fault("fraction", "set_constant", column="units", value="1.5", **one_row),
        fault("american_date", "set_constant", column="shipped_on", value="03/01/2026", **one_row),
        fault("plain", "set_constant", column="units", value="700", **one_row),
        fault("dropped", "drop_column", column="carrier"),
    )
    found = by_name(grade(project, config=config, engine="local"))
    assert {name: (one.engine, one.outcome) for name, one in found.items()} == {
        "by_zero": ("replay", "crashed"),
        "fraction": ("replay", "crashed"),
        "american_date": ("replay", "missed"),
        "plain": ("local", "caught"),
        "dropped": ("local", "crashed"),
    }


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (THIRD + " * 3 = 1", "it gives other rows in DuckDB"),
        ("initcap(name)", "it uses INITCAP, which is not known to translate exactly"),
    ],
)
def test_a_model_that_is_not_proven_locally_runs_on_the_server(postgres, tmp_path, value, reason):
    files = {"models/signs.sql": f"select {value} as sign from {{{{ ref('depots') }}}}"}
    config = faults(fault("depot", "drop_rows", "depots", where="id = 1"), fault("one", "drop_rows", where="id = 1"))
    found = by_name(grade(project_on(postgres_output(postgres), tmp_path, files), config=config, engine="local"))
    assert (found["one"].engine, found["depot"].engine) == ("local", "replay")
    assert found["depot"].slow_because == f"signs is not proven locally, as {reason}"


def test_a_test_that_is_silent_only_locally_sends_all_that_reaches_it_to_the_server(postgres, tmp_path):
    files = {"tests/thirds.sql": f"select * from {{{{ ref('depots') }}}} where docks = 77 and {THIRD} * 3 < 1"}
    docks = [fault(f"at_{n}", "set_constant", "depots", column="docks", value=77, where=f"id = {n}") for n in (1, 2)]
    others = [fault(f"lost_{n}", "drop_rows", "depots", where=f"id = {n}") for n in (1, 2)]
    config = faults(*docks, *others, fault("one", "drop_rows", where="id = 1"))
    results = grade(project_on(postgres_output(postgres), tmp_path, files), config=config, engine="local")
    assert [(one.engine, one.outcome) for one in results.faults] == [
        *[("replay", "caught")] * 2,
        *[("replay", "missed")] * 2,
        ("local", "missed"),
    ]
    (said,) = results.spot_disagreements
    assert "it is missed locally, and caught by thirds on the server" in said


def test_sums_patterns_and_days_are_the_servers(postgres, tmp_path):
    postgres_query(postgres, f"alter database {postgres['PGDATABASE']} set timezone = 'Asia/Tokyo'")
    postgres_query(
        postgres,
        "create schema raw; create table raw.parcels as select n as id, 'p' || n as code, 0::bigint as late, "
        "timestamptz '2026-01-01 03:00+00' as sent_at from generate_series(1, 10) as n",
    )
    rules = {
        "late_share": "having sum(late) / count(*) > 0.3",
        "no_underscore": r"where code like '%\_%'",
        "on_the_day": "where cast(sent_at as date) > '2026-01-01'",
    }
    files = {f"tests/{name}.sql": "select 1 as one from {{ ref('parcels') }} " + rule for name, rule in rules.items()}
    files["models/parcels.sql"] = "select * from {{ source('raw', 'parcels') }}"
    files["models/parcels.yml"] = "sources: [{name: raw, tables: [{name: parcels}]}]"
    project = project_on(postgres_output(postgres), tmp_path, files)
    late = fault("late", "set_constant", "raw.parcels", column="late", value=1, where="id <= 5")
    assert grade(project, config=faults(late), engine="local", select="parcels").faults[0].detector == "late_share"
    (project / "tests/late_share.sql").unlink()
    config = faults(
        fault("code", "set_constant", "raw.parcels", column="code", value="a_b", where="id = 1"),
        fault("evening", "shift_time", "raw.parcels", column="sent_at", hours=13, where="id = 1"),
    )
    found = grade(project, config=config, engine="local", select="parcels").faults
    assert [(one.engine, one.detector) for one in found] == [("local", "no_underscore"), ("local", "on_the_day")]


def test_a_check_on_the_server_asks_only_for_the_verdict(project, postgres):
    postgres_query(postgres, f"alter database {postgres['PGDATABASE']} set log_statement = 'all'")
    before = len(log_of(postgres))
    results = grade(project, config=faults(fault("one", "drop_rows", where="id = 1")), engine="local")
    (lost,) = results.faults
    assert (lost.engine, results.spot_checks, results.spot_disagreements) == ("local", 1, [])
    assert lost.damage > 0 and lost.differences
    assert " faulty" not in log_of(postgres)[before:]


def test_the_plan_counts_the_queries_of_each_engine(project):
    said = re.search(
        r"about ([\d,]+) queries. It would be ([\d,]+) with --engine dbt, and ([\d,]+) with --engine local",
        command("dyetest", "plan", cwd=project).stderr,
    )
    auto, dbt, local = (int(count.replace(",", "")) for count in said.groups())
    assert local < auto < dbt


@pytest.mark.parametrize(("engine", "most"), [("dbt", 400), ("local", 200), ("auto", 40)])
def test_max_queries_holds_and_leaves_no_schema(project, postgres, engine, most):
    postgres_query(postgres, f"alter database {postgres['PGDATABASE']} set log_statement = 'all'")
    before = statements_logged(postgres)
    with pytest.raises(dyetest.DyetestError, match=f"stay within --max-queries {most}"):
        grade(project, engine=engine, max_queries=most, jobs=2)
    assert most / 3 < statements_logged(postgres) - before <= most
    assert postgres_query(postgres, "select nspname from pg_namespace where nspname like 'dyetest%'") == []


def test_a_run_that_ran_out_of_queries_is_resumed_to_the_same_verdicts(project, on_the_server):
    with pytest.raises(dyetest.Unfinished) as stopped:
        grade(project, max_faults=150, max_queries=500)
    assert 0 < len(stopped.value.results.faults) < 150
    assert outcomes(grade(project, max_faults=150, resume=True)) == outcomes(on_the_server[0])
