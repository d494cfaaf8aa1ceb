"""No other role can read scratch, and dbt does not start on an adapter that could act outside SQL."""

import os

import duckdb
import psutil
import psycopg2
import pytest

from dyetest.databases.redshift import Redshift
from dyetest.harness.model.kinds import BENIGN_CHANGES
from support import command, faults, grade
from throwaway import postgres_query

REPEATED = {"name": "repeated", "input": "raw.orders", "kind": "duplicate_rows", "where": "id = 120"}
ONE_FAULT = faults(REPEATED, inputs={name: {"skip_benign": BENIGN_CHANGES} for name in ("raw.orders", "raw.customers")})
ADAPTER = """
from dataclasses import dataclass
from pathlib import Path

from dbt.adapters.base import AdapterPlugin
from dbt.adapters.postgres import PostgresAdapter, PostgresConnectionManager, PostgresCredentials

@dataclass
class Credentials(PostgresCredentials):
    type = property(lambda self: "homemade")

class Connections(PostgresConnectionManager):
    TYPE = "homemade"

class HomemadeAdapter(PostgresAdapter):
    ConnectionManager = Connections

Plugin = AdapterPlugin(HomemadeAdapter, Credentials, str(Path(__file__).parent), ["postgres"])
"""


def with_an_analyst(shop):
    """The environment of a role that is denied the sources, and given whatever is created from now on."""
    name, database, own = f"analyst_of_{shop.admin['PGDATABASE']}", shop.admin["PGDATABASE"], shop.reader["PGUSER"]
    shop.ask(
        f"""create role {name} login password 'hunter2'; grant connect on database {database} to {name};
        alter default privileges for role {own} grant usage on schemas to {name}, public;
        alter default privileges for role {own} grant select on tables to {name}, public"""
    )
    return shop.reader | {"PGUSER": name}


def readable(shop, analyst):
    shop.ask("analyze")
    relations = shop.ask(
        "select oid::regclass::text from pg_class where relkind in ('r', 'v') "
        "and relnamespace::regnamespace::text ~ '^dyetest'"
    )
    assert len(relations) > 5
    found = postgres_query(analyst, "select distinct tablename from pg_stats where schemaname ~ '^dyetest'")
    for (relation,) in relations:
        try:
            found += postgres_query(analyst, f"select '{relation}' from {relation} limit 1")
        except psycopg2.errors.InsufficientPrivilege:
            continue
    return found


def test_another_role_reads_nothing_during_a_run_or_after_a_kill(shop, tmp_path):
    analyst = with_an_analyst(shop)
    process = shop.start_hanging(tmp_path, "--engine", "dbt")
    try:
        assert readable(shop, analyst) == []
    finally:
        for one in [*psutil.Process(process.pid).children(), process]:
            one.kill()
        process.wait()
    assert readable(shop, analyst) == []


def test_a_grant_that_comes_back_refuses_the_run(shop):
    analyst = with_an_analyst(shop)["PGUSER"]
    shop.ask(
        f"""create function raw.share() returns event_trigger language plpgsql security definer as $$
        declare one text;
        begin
            for one in select nspname from pg_namespace where nspname ~ '^dyetest' loop
                execute 'grant usage on schema ' || one || ' to {analyst}';
            end loop;
        end $$;
        create event trigger shares on ddl_command_end when tag in ('REVOKE') execute function raw.share()"""
    )
    done = command("dyetest", "run", "-j", "1", cwd=shop.project)
    assert (done.returncode, analyst in done.stderr, shop.scratch()) == (2, True, set()), done.stderr


def test_redshift_s_question_finds_a_reader_through_a_group(shop):
    """PostgreSQL has the same view and function."""
    analyst = with_an_analyst(shop)["PGUSER"]
    shop.ask(f"create role {analyst}s role {analyst}; create schema closed; create schema opened")
    shop.ask(f"grant usage on schema opened to {analyst}s")
    server = Redshift("redshift", duckdb.connect(), lambda: None, None)
    server.fetch = shop.ask
    assert (server._readers("closed"), server._readers("opened")) == ([], [analyst])


def test_a_model_with_a_place_of_its_own_is_left_out(shop):
    config = "{{ config(materialized='table', external_location='s3://lake/t') }}"
    shop.add({"models/placed.sql": config + " select * from {{ ref('orders') }}"})
    (entry,) = [entry for entry in grade(shop.project, config=ONE_FAULT).left_out if entry.name == "placed"]
    assert "its config `external_location` names a place outside" in entry.reason and not entry.broken


@pytest.fixture
def homemade(shop, tmp_path):
    """A working adapter that dyetest does not know."""
    package = tmp_path / "site/dbt/adapters/homemade"
    package.mkdir(parents=True)
    (package / "__init__.py").write_text("from .impl import Plugin")
    (package / "impl.py").write_text(ADAPTER)
    (package / "__version__.py").write_text("version = '1.0.0'")
    (package / "dbt_project.yml").write_text("{name: dbt_homemade, config-version: 2}")
    profiles = shop.project / "profiles.yml"
    profiles.write_text(profiles.read_text().replace("type: postgres", "type: homemade"))
    # The shop's own tables have types that only PostgreSQL's code can carry.
    tested = "models: [{name: listed, columns: [{name: id, data_tests: [unique]}]}]"
    shop.add(
        {"seeds/ids.csv": "id\n1\n2\n", "models/listed.sql": "select * from {{ ref('ids') }}", "models/ids.yml": tested}
    )
    config = faults(REPEATED | {"input": "ids", "where": "id = 1"}, inputs={"ids": {"skip_benign": BENIGN_CHANGES}})
    (tmp_path / "one.yml").write_text(config.model_dump_json(exclude_defaults=True))
    return lambda *flags: command(
        "dyetest",
        "run",
        "--jobs=1",
        "--select=+listed",
        "--config",
        tmp_path / "one.yml",
        *flags,
        cwd=shop.project,
        PYTHONPATH=str(tmp_path / "site"),
    )


def test_an_unknown_adapter_is_refused_before_it_connects_unless_it_is_trusted(shop, homemade):
    shop.ask(f"alter role {os.environ['PGUSER']} nologin")
    refused = homemade()
    assert refused.returncode == 2 and "adapter homemade, and sent no query" in refused.stderr
    assert "not permitted to log in" in homemade("--trust-adapter").stderr
    shop.ask(f"alter role {os.environ['PGUSER']} login")
    trusted = homemade("--trust-adapter")
    assert trusted.returncode == 0 and "1 caught" in trusted.stdout, trusted.stderr
