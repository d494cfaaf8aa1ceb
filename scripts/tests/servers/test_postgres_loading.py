"""The warehouse's commands on PostgreSQL."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from deliveries import HEADER, Landing
from dyetest.meter.database import DatabaseError
from dyetest.meter.load.landing import deliveries
from dyetest.meter.load.loading import load

JULY = HEADER + "A,2026-07,bati,10,m3\n"
AWKWARD = (
    "Subscriber;Region;Index;Unit;Read date;Order?\n"
    '007;Zürich;1.234,5;m3;31.07.2026;"100%s \\ ""it\'s"";\n\\.\n?"\n'
    "008;bati;n/a;m3;01.07.2026;NULL\n009;bati;1;m3;01.07.2026;\n"
)


@pytest.fixture
def server(postgres, tmp_path, monkeypatch):
    for name, value in postgres.items():
        monkeypatch.setenv(name, value)
    return Landing.new(tmp_path, "postgres")


def test_it_lands_and_rejects_the_same_as_duckdb(server):
    local = Landing(server.folder)
    loaded = server.load(AWKWARD)
    assert loaded == local.load(AWKWARD) and (loaded.accepted, loaded.rejected) == (2, 1)
    columns = 'subscriber, period, region, index, read_date, "order", source_line, unreadable'
    assert server.rows(columns) == local.rows(columns)
    assert server.load(AWKWARD).status == "repeated"
    assert server.run("withdraw", 1, "--reason", "100% wrong?").exit_code == 0
    assert "100% wrong?" in server.run("deliveries").output


def test_a_failure_in_the_second_file_takes_back_the_first(server):
    server.load(JULY)
    server.query("alter table landing.meter_readings add check (index < 100)")
    files = [server.file(JULY.replace("10", index), f"{index}.csv") for index in ("11", "111")]
    with pytest.raises(DatabaseError, match="check constraint"):
        load(server.options, files)
    assert (server.rows("index"), len(deliveries(server.options))) == ([(10,)], 1)


def test_loads_at_the_same_time_take_turns(server):
    files = [server.file(JULY.replace("10", str(number % 3)), f"{number}.csv") for number in range(6)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda file: load(server.options, [file]), files))
    assert server.rows("delivery") == [(1,), (2,), (3,)]


def test_notify_and_export(server):
    server.add_events([1, 2], schema="meter")
    runs = [server.run("notify", "--to", server.folder / "events.jsonl", "--json") for _ in range(2)]
    assert [json.loads(run.output)[0]["sent"] for run in runs] == [2, 0]
    server.query("""
        create schema meter;
        create table meter.rpt_region_month (region, period, unit, consumption, share_covered, share_estimated)
        as values ('bati', '2026-07', 'm3', 2.5000, 1.0000, 0.0000)
    """)
    assert server.run("export", "--draft").output.splitlines()[1:] == ["bati,2026-07,m3,2.5,1,0"]


def test_a_refused_login_shows_no_password(server, monkeypatch):
    monkeypatch.setenv("PGPASSWORD", "not-the-s3cret")
    result = server.run("deliveries")
    assert result.exit_code == 2 and "authentication failed" in result.output and "s3cret" not in result.output


def test_a_role_is_named_as_in_dbt(server):
    server.query("create role loader superuser")
    profiles = server.folder / "profiles.yml"
    profiles.write_text(profiles.read_text().replace("type: postgres", "type: postgres\n      role: LOADER"))
    server.load(JULY)
    assert server.query("select distinct tableowner from pg_tables where schemaname = 'landing'") == [("loader",)]
