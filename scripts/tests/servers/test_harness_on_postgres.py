"""The harness on PostgreSQL, with a role that may read the sources and create schemas, and nothing else."""

import json
import re
import shutil
import signal
import subprocess
import time

import psutil
import pytest

import dyetest
from dyetest.harness.model.config import load_config
from dyetest.harness.model.kinds import BENIGN_CHANGES
from shop import HANGS
from support import TESTS, by_name, command, faults, files_under, grade, verdicts
from throwaway import postgres_query

LOST = {"name": "lost", "input": "raw.orders", "kind": "drop_rows", "where": "id = 1"}
NO_BENIGN = {"raw.orders": {"skip_benign": BENIGN_CHANGES}}


def test_lost_rows_take_their_children_along(shop):
    lost = {"name": "lost", "input": "raw.customers", "kind": "drop_rows", "where": "id = 5", "cascade": True}
    config = faults(lost, inputs={"raw.customers": NO_BENIGN["raw.orders"]})
    results = grade(shop.project, config=config, verify=1, next_batch=False)
    [fault] = results.faults
    assert (fault.outcome, fault.row_counts["orders"]) == ("missed", 110)
    assert (results.verified, results.failed_gates) == (1, [])


def test_a_reader_gets_verdicts_that_dbt_confirms_and_changes_nothing(shop):
    files = files_under(shop.project)
    results = grade(shop.project, verify=100, jobs=2, samples=True, next_batch=False)
    assert (shop.outside_scratch(), shop.scratch(), files_under(shop.project)) == (shop.before, set(), files)
    assert verdicts(results) == {
        "repeated": ("caught", "unique_orders_id", 1),
        "cents": ("caught", "amounts_are_sane", 1),
        "halved": ("missed", None, None),
        "no_amounts": ("crashed", "revenue", 2),
        "weight_renamed": ("missed", None, None),
        "id_as_text": ("crashed", "customers_exist", 1),
        "unread_column": ("inert", None, None),
        "late": ("caught", "source_freshness_raw_orders", 0),
        "lost_customer": ("caught", "customers_exist", 1),
        "long_name": ("missed", None, None),
        "padded": ("not_injected", None, None),
        "extras_renamed": ("missed", None, None),
    }
    assert (results.verified, results.failed_gates) == (11, [])
    assert [change.name for change in results.benign if change.fired or change.errors] == []
    found = by_name(results)
    assert found["long_name"].changed == ["customers", "history"]
    assert found["halved"].differences["orders"].after.rows[0][:4] == ["8", "9", "5.00", "1.143"]
    assert results.unstable == {}
    assert [(entry.what, entry.name) for entry in results.left_out if entry.what == "hook"] == [
        ("hook", name) for name in ("on-run-start", "orders", "on-run-end")
    ]


def test_hooks_that_shape_their_own_table_count(shop):
    hooks = {
        "pre_hook": "delete from {{ this }} where id < 0",
        "post_hook": [
            "delete from {{ this }} where country is null",
            "alter table {{ this }} add primary key (id)",
            "insert into raw.audit values ('built')",
        ],
    }
    (shop.project / "models" / "customers.sql").write_text(
        f"{{{{ config(materialized='table', **{hooks}) }}}} select * from {{{{ source('raw', 'customers') }}}}"
    )
    repeated = {"name": "repeated", "input": "raw.customers", "kind": "duplicate_rows", "where": "id = 1"}
    stateless = {**repeated, "name": "stateless", "kind": "set_null", "column": "country"}
    results = grade(shop.project, config=faults(repeated, stateless))
    assert verdicts(results) == {"repeated": ("crashed", "customers", 1), "stateless": ("caught", "customers_exist", 1)}
    skipped = [entry.reason.partition(": ")[2] for entry in results.left_out if entry.name == "customers"]
    assert skipped == [hooks["pre_hook"], hooks["post_hook"][2]]
    assert (shop.outside_scratch(), shop.scratch()) == (shop.before, set())


def test_text_of_the_server_s_own_types_is_text(shop):
    shop.ask(
        """create extension citext;
        alter table raw.customers add email citext, add address inet, add channel raw.channel default 'web';
        update raw.customers set email = id || '@example.com', address = cast('192.0.2.0' as inet) + id"""
    )
    schema = shop.project / "models" / "schema.yml"
    tested = "models:\n  - name: customers\n    columns: [{name: address, data_tests: [unique]}]\n"
    schema.write_text(schema.read_text().replace("models:\n", tested))
    retyped = (
        {"name": column, "input": "raw.customers", "kind": "retype", "column": column, "to": "varchar"}
        for column in ("email", "channel", "extras")
    )
    results = grade(shop.project, config=faults(*retyped))
    assert [fault.outcome for fault in results.faults] == ["not_injected", "inert", "missed"]
    assert results.faults[2].differences["customers"].retyped == {"extras": "jsonb to VARCHAR"}
    assert [change.name for change in results.benign if change.fired] == []


def test_a_field_in_jsonb_gets_a_fault(shop):
    liked = "select id, cast(extras ->> 'likes' as integer) as likes from {{ source('raw', 'customers') }}"
    shop.add({"models/liked.sql": liked})
    more = {"name": "more", "input": "raw.customers", "kind": "scale", "column": "extras.likes", "factor": 100}
    config = faults(more | {"where": "id = 2"}, inputs={"raw.customers": NO_BENIGN["raw.orders"]})
    (found,) = grade(shop.project, config=config, select="liked").faults
    total = next(one for one in found.impact if one.measure == "sum")
    assert (found.outcome, total.column, total.after - total.before) == ("missed", "likes", 198)


def test_the_next_batch_lands_on_clean_earlier_ones(shop):
    old, new = ({**LOST, "name": name, "where": where} for name, where in {"old": "id = 1", "new": "id = 120"}.items())
    found = by_name(grade(shop.project, config=faults(old, new, inputs=NO_BENIGN)))
    assert (found["old"].build, found["new"].build) == ("full_refresh", "next_load")
    assert found["old"].changed == found["new"].changed == ["orders", "revenue"]
    assert (shop.outside_scratch(), shop.scratch()) == (shop.before, set())


@pytest.mark.long
def test_the_plan_says_how_many_queries_a_run_sends(shop):
    shop.ask(f"alter role {shop.reader['PGUSER']} set log_statement = 'all'")
    log = "select pg_read_file('../log')"
    before = len(shop.ask(log)[0][0])
    grade(shop.project, config=faults(), max_faults=12)
    sent = len(re.findall(r"LOG:  statement: (?!BEGIN|COMMIT|ROLLBACK)", shop.ask(log)[0][0][before:]))
    assert sent <= load_config(shop.project / "target" / "dyetest" / "plan.yml").queries <= 2 * sent


def test_a_superuser_changes_nothing_either(shop):
    """Here only dyetest stands between the project and its hooks, its fixed schemas and a macro that writes."""
    shop.ask("create or replace view raw.recent_notes as select note from raw.audit, generate_series(0, 2000000)")
    (shop.project / "models" / "notes.sql").write_text(
        "select note from {{ source('raw', 'audit') }} where exists (select from {{ source('raw', 'recent_notes') }})"
    )
    # PostgreSQL passes a view's DELETE on to the table beneath it.
    (shop.project / "models" / "window.sql").write_text(
        "{{ config(materialized='view', post_hook='delete from {{ this }}') }} select * from marts.revenue"
    )
    done = command("dyetest", "run", "--only", "repeated", "--engine", "dbt", "--json", cwd=shop.project, **shop.admin)
    assert (shop.outside_scratch(), shop.scratch()) == (shop.before, set())
    results = json.loads(done.stdout)
    assert (results["faults"][0]["detector"], results["faults"][0]["engine"]) == ("unique_orders_id", "dbt")
    reasons = {entry["name"]: entry["reason"] for entry in results["left_out"]}
    assert "outside the scratch schemas: raw.audit" in reasons["writes_while_compiled"]
    assert "without ref()" in reasons["reads_by_name"]
    assert '"raw"."orders" without ref()' in reasons["reads_a_view"]
    assert "raw.recent_notes is a view on it" in reasons["raw.audit"]
    (large,) = results["sample"]["inputs"]
    assert (large["name"], large["whole_rows"] > 2_000_000, large["rows"] < 60_000) == ("raw.recent_notes", True, True)


def test_the_next_run_removes_a_killed_run_but_not_a_live_one(shop, tmp_path):
    process = shop.start_hanging(tmp_path, "--engine", "dbt")
    workers, live = psutil.Process(process.pid).children(), shop.scratch()
    try:
        dyetest.plan(shop.project, config=faults(LOST))
        assert shop.scratch() == live != set()
    finally:
        for one in [*workers, process]:
            one.kill()
        process.wait()
    assert (shop.outside_scratch(), shop.scratch()) == (shop.before, live)
    dyetest.plan(shop.project, config=faults(LOST))
    assert (shop.outside_scratch(), shop.scratch(), shop.sleepers()) == (shop.before, set(), [])


def test_ctrl_c_drops_the_schemas(shop, tmp_path):
    process = shop.start_hanging(tmp_path)
    process.send_signal(signal.SIGINT)
    assert (process.wait(), shop.scratch(), shop.sleepers()) == (130, set(), [])


def test_a_second_ctrl_c_keeps_the_results_and_tells_of_the_schemas(shop, tmp_path):
    process = shop.start_hanging(tmp_path, stderr=subprocess.PIPE)
    process.send_signal(signal.SIGINT)
    assert any(b"Dropping" in line for line in process.stderr)
    process.send_signal(signal.SIGINT)
    assert (b"schemas are still there" in process.communicate()[1], process.returncode) == (True, 130)
    assert (shop.project / "target" / "dyetest" / "results.json").exists()


@pytest.mark.parametrize("engine", ["dbt", "auto"])
def test_a_fault_that_loses_every_connection_is_tried_again_and_is_then_unknown(shop, tmp_path, engine):
    process = shop.start_hanging(tmp_path, "--engine", engine)
    for _ in range(2):
        while not shop.sleepers():
            assert process.poll() is None
            time.sleep(0.2)
        own = f"usename = '{shop.reader['PGUSER']}'"
        shop.ask(f"select pg_terminate_backend(pid, 5000) from pg_stat_activity where {own}")
    assert (process.wait(), shop.scratch()) == (0, set())
    (fault,) = json.loads((shop.project / "target/dyetest/results.json").read_text())["faults"]
    assert fault["outcome"] == "unknown" and "Can't reach the server" in fault["note"]


@pytest.mark.long
def test_a_run_and_its_lease_outlast_an_idle_session_timeout(shop, tmp_path):
    shop.ask(f"alter role {shop.reader['PGUSER']} set idle_session_timeout = '1s'")
    process = shop.start_hanging(tmp_path, "--engine", "dbt", "--fault-time-limit", "15")
    time.sleep(2)
    assert shop.ask("select count(*) from pg_locks where locktype = 'advisory'") == [(2,)]
    assert (process.wait(), shop.scratch()) == (0, set())


def test_a_fault_that_hangs_costs_one_worker(shop):
    results = grade(shop.project, config=faults(HANGS, LOST, inputs=NO_BENIGN), fault_time_limit=8)
    assert [fault.outcome for fault in results.faults] == ["timeout", "missed"]
    assert (shop.scratch(), shop.sleepers()) == (set(), [])


def test_suggestions_are_in_the_server_s_sql(shop):
    cents = {"name": "cents", "input": "raw.orders", "kind": "scale", "column": "amount", "factor": 1000}
    emptied = {"name": "emptied", "input": "raw.customers", "kind": "set_null", "column": "Token"}
    shop.ask('alter table raw.customers rename token to "Token"')
    config = faults(cents, emptied, served=["customers"], importance={"customers.Token": 1})
    suggested = dyetest.suggest(shop.project, config=config, max_faults=2, jobs=1)
    assert ["emptied"] in [one.catches for one in suggested.results.suggestions]
    assert """column_name: '"Token"'""" in suggested.diff and "duckdb__" not in suggested.diff
    assert shop.scratch() == set()


def test_a_relation_outside_scratch_is_refused(shop):
    escape = """{{ config(alias='x"; drop table "raw"."audit', store_failures=true) }} select 1 where false"""
    (shop.project / "tests" / "escapes.sql").write_text(escape)
    done = command("dyetest", "run", "-j", "1", cwd=shop.project, **shop.admin)
    assert (done.returncode, "would write escapes to" in done.stderr) == (2, True), done.stderr
    assert (shop.outside_scratch(), shop.scratch()) == (shop.before, set())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("revoke create on database {PGDATABASE} from {PGUSER}", "a role that may create schemas"),
        ("alter role {PGUSER} password 'another'", "password authentication failed"),
    ],
)
def test_a_role_that_falls_short_is_told_so(shop, change, message):
    shop.ask(change.format(**shop.reader))
    done = command("dyetest", "run", "-j", "1", cwd=shop.project)
    assert (done.returncode, message in done.stderr, "hunter2" in done.stderr) == (2, True, False), done.stderr


@pytest.mark.parametrize("engine", ["auto", "dbt"])
def test_what_varies_by_itself_hides_no_fault(postgres, tmp_path, monkeypatch, engine):
    project = tmp_path / "project"
    shutil.copytree(TESTS / "projects" / "on_a_server_and_varies", project)
    shutil.copy(TESTS / "projects" / "on_a_server" / "profiles.yml", project)
    postgres_query(postgres, (project / "setup.sql").read_text(encoding="utf-8"))
    for name, value in postgres.items():
        monkeypatch.setenv(name, value)
    results = grade(project, engine=engine)
    assert results.unstable == {"latest": ["amount"], "drawn": []}
    assert {fault.name: (fault.outcome, fault.changed) for fault in results.faults} == {
        "one_cent": ("missed", ["latest"]),
        "tie_nudged": ("unknown", []),
        "unread": ("inert", []),
        "all_prices": ("missed", ["drawn"]),
        "undrawn_column": ("inert", []),
        "trimmed_away": ("inert", []),
        "an_hour_early": ("missed", ["ages"]),
    }


def test_a_tie_that_a_large_sort_breaks_by_luck_is_no_miss(shop):
    """Each list has one item with two newest prices, in another place."""
    shop.ask("""
        create table raw.prices as
        select n as id, n * 37 % 1009 as item, n * 7 % 1000 as price, 'x' as note from generate_series(1, 1000) as n;
        grant select on raw.prices to public
    """)
    models = {f"list_{n}": f"case when id = {n * 97} then 37 * {n} else item end" for n in range(1, 9)}
    for name, item in models.items():
        ranked = f"select {item} as item, price, row_number() over (partition by {item} order by length(note)) as place"
        source = "{{ source('lists', 'prices') }}"
        shop.add({f"models/lists/{name}.sql": f"select item, price from ({ranked} from {source}) as p where place = 1"})
    shop.add({"models/lists/prices.yml": "sources: [{name: lists, schema: raw, tables: [{name: prices}]}]"})
    moved = "select * replace ('y' as note) from input order by md5(cast(id as varchar))"
    config = faults({"name": "moved", "input": "lists.prices", "kind": "sql", "sql": moved})
    results = grade(shop.project, config=config, select="lists")
    assert results.unstable == {name: ["price"] for name in models}
    assert results.faults[0].rows and results.faults[0].outcome in ("inert", "unknown")
