"""A run leaves the user's replica replicating, and their loader free to change their tables."""

import time

import psutil
import pytest

from dyetest.harness.model.kinds import BENIGN_CHANGES
from support import command, faults, grade, verdicts
from throwaway import postgres_query, running_postgres

REPEATED = {"name": "repeated", "input": "raw.orders", "kind": "duplicate_rows", "where": "id = 120"}
LOST = {"name": "lost", "input": "raw.customers", "kind": "drop_rows", "where": "id = 5"}
NO_BENIGN = {name: {"skip_benign": BENIGN_CHANGES} for name in ("raw.orders", "raw.customers")}
BY_HAND = """
{% materialization by_hand, default %}
{% set name = this.schema ~ '.by_hand' %}
{% call statement('main') %}
    select 1 as n into {{ name }}_into;
    CREATE /* a comment */ TABLE {{ name }}_parts (n int) partition by list (n);
    create table {{ name }}_part partition of {{ name }}_parts default;
    alter table {{ name }}_part set logged;
    insert into {{ name }}_parts values (1);
    create table {{ this }} as {{ sql }}
{% endcall %}
{% do adapter.commit() %}{{ return({'relations': [this]}) }}
{% endmaterialization %}
"""


def test_a_subscriber_keeps_replicating(shop):
    shop.ask("grant temporary on database {PGDATABASE} to {PGUSER}".format(**shop.reader))
    shop.add(
        {
            "seeds/rates.csv": "id,rate\n1,5%\n",
            "macros/by_hand.sql": BY_HAND,
            "models/by_hand.sql": "{{ config(materialized='by_hand') }} select 'create table' as words",
            "models/kept.sql": "{{ config(materialized='materialized_view') }} select * from {{ ref('rates') }}",
        },
    )
    shop.ask("create publication everything for all tables")
    shop.ask("select pg_create_logical_replication_slot('replica', 'pgoutput')")
    with running_postgres() as second:
        replica = second.new_database()
        postgres_query(
            replica,
            """create schema raw; create schema analytics; create schema marts;
            create table raw.audit (note text); create table raw.orders (); create table raw.customers ();
            create table analytics.orders (); create table marts.revenue ()""",
        )
        login = "host={PGHOST} port={PGPORT} user={PGUSER} password={PGPASSWORD} dbname={PGDATABASE}"
        postgres_query(
            replica,
            f"create subscription replica connection '{login.format(**shop.admin)}' publication everything "
            "with (create_slot = false, copy_data = false)",
        )
        results = grade(shop.project, config=faults(REPEATED, LOST, inputs=NO_BENIGN))
        grade(shop.project, config=faults(REPEATED, inputs=NO_BENIGN), next_batch=False)
        shop.ask("insert into raw.audit values ('after')")
        while not postgres_query(replica, "select note from raw.audit"):
            assert postgres_query(replica, "select apply_error_count from pg_stat_subscription_stats") == [(0,)]
            time.sleep(0.2)
    assert verdicts(results) == {
        "repeated": ("caught", "unique_orders_id", 1),
        "lost": ("caught", "customers_exist", 1),
    }
    assert {fault.engine for fault in results.faults} == {"replay"}
    assert not {"by_hand", "kept", "rates", "history"} & {entry.name for entry in results.left_out if entry.broken}


@pytest.mark.parametrize(
    "action",
    [
        "insert into raw.audit values (current_query())",
        "execute 'alter table ' || made || ' set logged'",
    ],
)
def test_an_event_trigger_that_would_publish_scratch_is_refused(shop, action):
    shop.ask(
        f"""create publication everything for all tables;
        create function raw.on_ddl() returns event_trigger language plpgsql security definer as $$
        declare made text := (select min(object_identity) from pg_event_trigger_ddl_commands());
        begin {action}; end $$;
        create event trigger passes_on on ddl_command_end when tag in ('CREATE TABLE') execute function raw.on_ddl()"""
    )
    done = command("dyetest", "run", "-j", "1", cwd=shop.project)
    assert (done.returncode, "(passes_on) would pass" in done.stderr) == (2, True), done.stderr
    assert (shop.outside_scratch(), shop.scratch()) == (shop.before, set())


def test_the_loader_is_free_during_a_run_and_after_a_killed_one(shop, tmp_path):
    large = "create table raw.clicks as select n, cast('x' as varchar(3)) as page from generate_series(0, 2000000) as n"
    shop.ask(
        f"""{large}; create table raw.limits as select 1000 as most, 'a' collate "C" as label;
        create table raw.pause as select 600 as seconds;
        grant select on all tables in schema raw to {shop.reader["PGUSER"]}"""
    )
    shop.add(
        {
            "models/more.yml": "sources: [{name: web, schema: raw, tables: [{name: clicks}]}]",
            "models/clicks.sql": "select * from {{ source('web', 'clicks') }} where n < 3",
            "models/limited.sql": "select id, label from {{ ref('orders') }}, raw.limits where amount < most",
            "models/kept.sql": "{{ config(materialized='materialized_view') }} select * from raw.limits",
            "tests/stored.sql": "{{ config(store_failures_as='view') }} "
            "select id from {{ ref('orders') }}, raw.limits where amount > most",
            "tests/amounts_are_sane.sql": "select id from {{ ref('orders') }}, raw.pause "
            "where case when amount < 0 then cast(pg_sleep(seconds) as text) = '' else false end",
        },
    )
    impatient = "set lock_timeout = '10s'; "
    process = shop.start_hanging(tmp_path, "--engine", "dbt")
    try:
        clean = "select table_name, table_schema from information_schema.views where table_schema ~ '_00000_'"
        views = dict(shop.ask(clean))
        assert shop.ask("select matviewname from pg_matviews") == []
        assert shop.ask(f"select count(*) from {views['limited']}.limited") == [(120,)]
        assert shop.ask(f"select count(*) from {views['stored']}.stored") == [(0,)]
        shop.ask(f"{impatient} alter table raw.clicks alter n type bigint; alter table raw.limits alter most type real")
        shop.ask(f"{impatient} drop table raw.clicks; {large}")
    finally:
        for one in [*psutil.Process(process.pid).children(), process]:
            one.kill()
        process.wait()
    assert shop.scratch()
    shop.ask(f"{impatient} drop table raw.clicks, raw.limits, raw.pause, raw.customers; create table raw.clicks ()")
