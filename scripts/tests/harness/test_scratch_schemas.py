"""What keeps a run on a server inside its own schemas. scripts/tests/servers/ tries it on real ones."""

import os
import subprocess
import sys

import pytest
import sqlglot

from dyetest.databases import scratch_names as schemas
from dyetest.databases.redshift import unbound
from dyetest.databases.scratch_names import WorkerId, by_run, is_leased
from dyetest.databases.statements import is_part_of_table
from dyetest.harness.workspaces.server.adapters import place_named_in
from dyetest.harness.workspaces.server.schema_guard import OutsideScratch, SchemaGuard


def check(adapter, sql):
    guard = SchemaGuard(adapter)
    guard.prefix, guard.owners = "own_", {("own_0", "other"): {"model.other"}}
    guard.private = {"own_0", "own_1"}
    guard.check(sql, "model.this")


@pytest.mark.parametrize(
    ("adapter", "sql"),
    [
        ("postgres", "/* drop table a.b */ select 'insert into a.b', \"update\", $$; drop table a.b$$ from a.b"),
        ("postgres", 'create  unlogged table "db"."own_0"."t"\n as (select location, path, \'x\' from a.b);'),
        ("postgres", 'alter table "db"."own_0"."t__dbt_tmp" rename to "t"; drop view if exists own_0.v cascade'),
        ("postgres", 'create temporary table "t_tmp" as select 1; delete from own_0.t using "t_tmp"; drop table t_tmp'),
        ("postgres", 'create unique index if not exists "i" on "db"."own_0"."t" (id)'),
        ("postgres", "comment on column db.own_0.t.id is 'update a.b set x = 1'"),
        ("postgres", 'BEGIN; create schema if not exists "own_1"; truncate table own_1.t; COMMIT'),
        ("postgres", "create table own_0.t (location text check (location <> 'x'))"),
        ("snowflake", "alter session set query_tag = 'x'; use warehouse large; alter session unset query_tag"),
        ("snowflake", "create or replace transient table db.own_0.t as (select 1)"),
        ("databricks", "use catalog main; optimize `main`.`own_0`.`t` zorder by (id)"),
        ("bigquery", "declare newest date default (select max(day) from `p`.`a`.`b`); drop table `p-1.own_0.t`"),
        ("spark", "merge into own_0.t as d using a.b on true when matched then update set x = 1"),
        (
            "spark",
            "show table extended in a like '*'; describe extended a.b; insert overwrite table `own_0`.t select 1",
        ),
    ],
)
def test_what_is_let_through(adapter, sql):
    check(adapter, sql)


@pytest.mark.parametrize(
    ("adapter", "sql"),
    [
        ("postgres", "select 1; insert into a.b select * from own_0.t"),
        ("postgres", "with gone as (delete from a.b returning *) select * from gone"),
        ("postgres", "with new as (select 1) update only a.b as t set x = 1"),
        ("postgres", "select * into a.b from own_0.t"),
        ("postgres", "explain analyze update a.b set x = 1"),
        ("postgres", "explain analyze create table a.b as select 1"),
        ("postgres", "drop table own_0.t, a.b"),
        ("postgres", "truncate b"),
        ("postgres", "drop schema a cascade"),
        ("postgres", "create index on a.b (id)"),
        ("postgres", "alter table own_0.t set schema a"),
        ("postgres", "grant select on own_0.t to public"),
        ("postgres", "do $$ begin perform 1; end $$"),
        ("postgres", "create role r"),
        ("postgres", "delete from own_0.other"),
        ("postgres", "select 'never closed"),
        ("snowflake", "alter table own_0.t swap with a.b"),
        ("postgres", "create table own_2.t as select 1"),
        ("snowflake", "alter warehouse large suspend"),
        ("snowflake", "create or replace transient dynamic table own_0.t target_lag = '1 minute' as select 1"),
        ("databricks", "optimize a.b"),
        ("bigquery", "declare n int64; delete `p.a.b` where true"),
        ("spark", "alter table own_0.t rename to a.b"),
        ("spark", "create table own_0.t using parquet location '/data/t' as select 1"),
        ("spark", "create table own_0.t using csv options (a 'b', c 'd', e 'f', g 'h', path \"/data/t\") as select 1"),
        ("spark", "create table own_0.t using parquet partitioned by (a, b, c, d, e) location '/t' as select 1"),
        ("spark", "insert overwrite directory '/data' select 1"),
    ],
)
def test_what_is_stopped(adapter, sql):
    with pytest.raises(OutsideScratch):
        check(adapter, sql)


@pytest.mark.parametrize(
    ("hook", "runs"),
    [
        ('delete from "db"."own_0"."t" where kind is null', True),
        ("update own_0.t set owner = b.owner from a.b where t.id = b.id; insert into own_0.t values (-1)", True),
        ("ALTER TABLE own_0.t ADD CONSTRAINT k PRIMARY KEY (id)", True),
        ("alter table own_0.t alter column id set not null", True),
        ("create unique index if not exists k on own_0.t (id)", True),
        ("create index on own_0.t (id)", False),
        ("alter table own_0.t add unique (id), add foreign key (id) references a.b (id)", False),
        ("alter table own_0.t owner to someone", False),
        ("delete from own_0.t; grant select on own_0.t to public", False),
        ("with gone as (delete from own_0.t returning *) insert into a.b select * from gone", False),
        ("insert into own_0.other select * from own_0.t", False),
        ("select notify('own_0.t')", False),
    ],
)
def test_a_hook_runs_only_if_it_decides_what_its_own_table_holds(hook, runs):
    assert is_part_of_table(hook, "postgres", ("own_0", "t")) == runs


def test_only_schemas_of_dyetest_s_own_making_belong_to_a_run():
    seat = WorkerId("0123456789ab", os.getpid(), 0, 1)
    names = [seat.lease, f"{seat.prefix}0", "dyetest_reports", f"my_{seat.prefix}0", f"{seat.prefix}0_backup"]
    assert by_run(names) == {seat.run: [f"{seat.prefix}0", seat.lease]}


def test_a_lease_ends_with_its_process_or_after_a_day_elsewhere(monkeypatch):
    ended = subprocess.Popen([sys.executable, "-S", "-c", ""])
    ended.wait()
    live, dead = (WorkerId("0123456789ab", pid, 0, 1).lease for pid in (os.getpid(), ended.pid))
    assert (is_leased([live]), is_leased([dead])) == (True, False)
    monkeypatch.setattr("socket.gethostname", lambda: "another machine")
    assert is_leased([dead])
    monkeypatch.setattr(schemas, "_hour", lambda now=schemas._hour(): now + 26)  # noqa: B008
    assert not is_leased([dead])


@pytest.mark.parametrize(
    ("adapter", "config", "key"),
    [
        ("athena", {"external_location": "s3://lake/orders/"}, "external_location"),
        ("athena", {"s3_data_naming": "table"}, "s3_data_naming"),
        ("spark", {"options": {"path": "/data/orders"}}, "options.path"),
        ("trino", {"properties": {"format": "'ORC'", "location": "'s3a://lake/t'"}}, "properties.location"),
        ("bigquery", {"storage_uri": "gs://lake"}, "storage_uri"),
        ("databricks", {"catalog_name": "lake"}, "catalog_name"),
        ("snowflake", {"table_format": "iceberg"}, "table_format"),
        ("other", {"keeps_files_in": "abfss://lake@account"}, "keeps_files_in"),
        ("databricks", {"table_format": "iceberg", "include_full_name_in_path": True, "location_root": None}, None),
        ("bigquery", {"labels": {"location": "eu"}, "cluster_by": "location", "wiki": "https://example.com"}, None),
    ],
)
def test_a_config_that_names_a_place(adapter, config, key):
    assert place_named_in(config, adapter) == key


def test_no_view_on_redshift_binds_its_tables():
    sent = unbound('/* a view */ create view "db"."own_0"."v" as (select \'view\' from raw.t\n) ; select 1')
    view, check, other = sqlglot.parse(sent, "redshift")
    assert view.args["no_schema_binding"] and (check.sql(), other.sql()) == (
        'SELECT * FROM "db"."own_0"."v" LIMIT 0',
        "SELECT 1",
    )
    assert unbound(sent) == sent
