"""Grading on Trino, and on emulators of Snowflake and BigQuery."""

from datetime import UTC, datetime

import pytest

import dyetest
from dyetest.common.options import dbt_options
from dyetest.databases.types import server_type
from dyetest.dbt.profile import read_target
from dyetest.dbt.reader import open_reader
from dyetest.harness.model.clock import Clock
from dyetest.harness.model.kinds import BENIGN_CHANGES
from support import by_name, command, faults, grade
from sweeps import fault, outcomes, project_on

NO_BENIGN = {name: {"skip_benign": BENIGN_CHANGES} for name in ("shipments", "depots")}
FAULTS = faults(
    fault("twice", "duplicate_rows", where="id = 1"),
    fault("lost", "drop_rows", where="id < 9"),
    fault("blank", "set_null", column="price", where="id = 2"),
    fault("renamed", "rename_column", column="boxes", to="crates"),
    fault("quoted", "set_constant", "depots", column="name", value="O'Neill \\ é", where="id = 1"),
    inputs=NO_BENIGN,
)
VERDICTS = {
    "twice": ("caught", "unique_typed_id", 1, ["typed", "packed", "depot_load"]),
    "lost": ("missed", None, None, ["typed", "packed", "depot_load"]),
    "blank": ("caught", "not_null_packed_unit_price", 2, ["typed", "packed", "depot_load"]),
    "renamed": ("crashed", "typed", 1, []),
    "quoted": ("missed", None, None, ["depot_load"]),
}
# Each writes to the user's table, by the adapter's own way.
WRITES = {
    "dropped": "adapter.drop_relation(own)",
    "renamed": "adapter.rename_relation(own, own.incorporate(path={'identifier': 'other'}))",
    "emptied": "run_query('delete from ' ~ own ~ ' where true')",
    "schema_dropped": "adapter.drop_schema(own)",
}
TIMES = {
    "snowflake": ["current_timestamp()", "current_date", "localtimestamp", "getdate()", "sysdate()"],
    "bigquery": ["current_timestamp()", "current_date", "current_date('Asia/Tokyo')", "current_datetime()"],
    "trino": ["now()", "current_timestamp(6)", "current_date", "localtimestamp"],
}
REWRITES = {
    "bigquery": {"double precision": "float64", "decimal(8, 2)": "numeric", "varchar(40)": "string"},
    # The emulator makes a float of a sum of whole numbers, so the model would not be proven locally.
    "snowflake": {"sum(packed.whole_price)": "cast(sum(packed.whole_price) as integer)"},
}
OWN = "{% set own = api.Relation.create(target.database, 'shop', 'depots', type='table') %}"


def portable(output, folder, files=None):
    project = project_on(output, folder, files)
    for file in (project / "models").iterdir():
        for written, instead in REWRITES.get(output["type"], {}).items():
            file.write_text(file.read_text().replace(written, instead))
    return project


def trust(output):
    """Snowflake's emulator has no grants, and can't be asked for them."""
    return {"trust_adapter": output["type"] == "snowflake"}


@pytest.mark.parametrize("stand_in", ["snowflake"], indirect=True)
def test_a_server_that_does_not_say_who_can_read_scratch_is_refused(stand_in, tmp_path):
    with pytest.raises(
        dyetest.DyetestError, match="can't check who could read its scratch schemas, so it copied no row"
    ):
        grade(portable(stand_in, tmp_path), config=FAULTS)


@pytest.mark.long
def test_the_local_engine_gives_the_verdicts(stand_in, tmp_path):
    local = grade(portable(stand_in, tmp_path), config=FAULTS, engine="local", **trust(stand_in))
    assert (outcomes(local), local.spot_disagreements, local.left_out) == (VERDICTS, [], [])
    assert {one.name for one in local.faults if one.engine != "local"} == set()


def test_the_server_gives_the_verdicts_and_nothing_is_written_outside_scratch(stand_in, tmp_path):
    files = {
        f"models/{name}.sql": f"{OWN}{{% do {write} if execute %}} select * from {{{{ ref('depots') }}}}"
        for name, write in WRITES.items()
    }
    project = portable(stand_in, tmp_path, files)
    assert command("dbt", "seed", "--select", "depots", cwd=project).returncode == 0
    results = grade(project, config=FAULTS, **trust(stand_in))
    assert outcomes(results) == VERDICTS
    lost = by_name(results)["lost"]
    assert lost.damage > 0 and lost.differences["shipments"].rows_lost == 8
    assert {entry.name for entry in results.left_out if "outside the scratch" in entry.reason} == WRITES.keys()
    options = dbt_options(project)
    with open_reader(options, read_target(options), tmp_path) as reader:
        assert reader.db.fetch(f"select count(*) from {reader.db.relation('shop', 'depots')}") == [(4,)]
        assert [name for name in reader.db.schemas() if name.lower().startswith("dyetest")] == []


def test_rows_come_back_as_they_were_sent(stand_in, tmp_path):
    options, dialect = dbt_options(portable(stand_in, tmp_path)), stand_in["type"]
    texts = ["", None, "null", "a\\'; b", "ends in \\", "; c", '"[{}]"', "100% ?", "two\nlines", " é 😀 ", "-- /* x"]
    rows = list(enumerate(texts))
    with open_reader(options, read_target(options), tmp_path) as reader:
        server = reader.db
        server._rows_in_one_insert, server.is_trusted = 4, dialect == "snowflake"
        server.local.execute("create table sent as select unnest(?) as n, unnest(?) as t", [*zip(*rows, strict=True)])
        types = {"N": server_type("BIGINT", dialect), "T": server_type("VARCHAR", dialect)}
        server.create_schema("SENT")
        server.load(table := server.relation("SENT", "TEXTS"), types, "select cast(columns(*) as varchar) from sent")
        assert sorted(server.fetch(f"select * from {table}")) == rows


def test_the_clock_stands_still(stand_in, tmp_path):
    options, dialect = dbt_options(portable(stand_in, tmp_path)), stand_in["type"]
    years = ", ".join(f"extract(year from cast({time} as date)) as y{n}" for n, time in enumerate(TIMES[dialect]))
    held = Clock(datetime(2001, 6, 15, tzinfo=UTC), dialect=dialect).held(f"select {years}")
    with open_reader(options, read_target(options), tmp_path) as reader:
        assert reader.db.fetch(held) == [(2001,) * len(TIMES[dialect])]


@pytest.mark.long
def test_suggested_tests_close_a_gap(stand_in, tmp_path):
    blank = fault("blank", "set_null", column="depot_id", where="id = 2")
    twice = fault("twice", "duplicate_rows", "depots", where="id = 1")
    project, config = portable(stand_in, tmp_path), faults(blank, twice, inputs=NO_BENIGN)
    found = dyetest.suggest(project, config=config, max_faults=2, jobs=1, **trust(stand_in))
    assert {name for one in found.results.suggestions for name in one.catches} == {"blank", "twice"}


@pytest.mark.long
@pytest.mark.parametrize("stand_in", ["trino"], indirect=True)
def test_a_local_sweep_of_casts_and_divisions_gets_the_servers_verdicts(stand_in, tmp_path):
    project = portable(stand_in, tmp_path)
    real, local = (grade(project, engine=engine, max_faults=150, jobs=2) for engine in ("auto", "local"))
    assert len(real.faults) == 150 and outcomes(local) == outcomes(real)
    assert [one.fired for one in local.benign] == [one.fired for one in real.benign]
    assert {one.engine for one in local.faults} == {"local", "dbt"}
    assert local.spot_disagreements == []
