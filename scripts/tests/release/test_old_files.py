"""What a release wrote still opens, and means what it meant. formats/README.md says how the files were made.

The warehouse here is the first release's. test_second_release.py has the other.
"""

import json
import re
import shutil
import tarfile
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer

import duckdb
import openpyxl
import pytest
import yaml

import dyetest
from builds import Warehouse, failed
from dyetest.harness.model.config import load_config
from dyetest.harness.scoring.gates import load_results
from dyetest.meter.load.landing import withdraw
from dyetest.meter.upgrade.upgrading import upgrade
from support import TESTS, grade

pytestmark = pytest.mark.slow

RELEASES = ["0.1.0", "262f83f"]
MAY = """
    select
        lpad(n::text, 5, '0') as Account, '2026-05' as Period, if(n % 2 = 1, 'güney', 'north') as Region,
        1000 * n + (20.5 + n) * 5 as "Index"
    from range(1, 13) as meters (n)
"""
# The ledger's other tables hold the present state, which each build rewrites.
HISTORY = [
    "assertion_version",
    "baseline",
    "corruption_window",
    "dataset_version",
    "event",
    "event_sent",
    "failed_partition",
    "quarantine_batch",
    "suspect_mark",
    "verdict",
]


def unpack(folder, release="0.1.0"):
    with tarfile.open(TESTS / f"formats/written-by-{release}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return unpack(tmp_path_factory.mktemp("original"))


@pytest.fixture(scope="module")
def saved(original):
    return original / "saved"


@pytest.fixture(scope="module", params=RELEASES)
def written(request, tmp_path_factory):
    return unpack(tmp_path_factory.mktemp("written"), request.param)


@pytest.fixture(scope="module")
def _project(tmp_path_factory):
    project = Warehouse(unpack(tmp_path_factory.mktemp("used")) / "meters")
    assert upgrade(project.folder).status == "upgraded"
    return project


@pytest.fixture
def old(_project, original):
    """The upgraded project, before its first build. Tests share the folder, since its macros are slow to render."""
    shutil.copy(original / "meters/warehouse.duckdb", _project.folder)
    return _project


def read(file):
    return json.loads(file.read_text(encoding="utf-8"))


def assert_holds(today, then):
    """Today's value is the old one, and its mappings may have more keys."""

    def cut(new, old):
        if isinstance(new, dict) and isinstance(old, dict):
            return {key: cut(new[key], old[key]) for key in old if key in new}
        if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
            return list(map(cut, new, old))
        return new

    assert cut(today, then) == then


@pytest.mark.parametrize("name", ["saved/dyetest.yml", "saved/plan.yml", "meters/dyetest.yml"])
def test_a_configuration_keeps_every_setting(written, name):
    then = yaml.safe_load((written / name).read_text(encoding="utf-8"))
    today = load_config(written / name).model_dump(mode="json")
    # `load` and `notify` read their own sections, and are tested below.
    then = {key: value for key, value in then.items() if key not in ("load", "notify")}
    # One name stands for a list of one.
    if isinstance(then["ignore"], str):
        then["ignore"] = [then["ignore"]]
    assert_holds(today, then)


def test_results_keep_every_field(written):
    file = written / "saved/results.json"
    assert_holds(load_results(file).model_dump(mode="json"), read(file))


def outcomes(results):
    fields = ("rows", "outcome", "detector", "lag", "served")
    return {fault["name"]: [fault[field] for field in fields] for fault in results["faults"]}


@pytest.mark.parametrize(("option", "file"), [("config", "plan.yml"), ("against", "results.json")])
def test_an_old_run_is_repeated_with_the_same_verdicts(saved, tmp_path, option, file):
    # The verdicts are those of the release's own tests, so the project is not upgraded.
    old = Warehouse(unpack(tmp_path) / "meters")
    # The run was made before April came.
    withdraw(old.options, "5-april.parquet", "not yet sent")
    # That release built incremental models from scratch.
    results = grade(old.folder, next_batch=False, **{option: saved / file})
    assert outcomes(results.model_dump()) == outcomes(read(saved / "results.json"))
    assert not results.failed_gates
    assert bool(results.previous) == (option == "against")


def test_a_saved_profile_is_a_baseline(written, tmp_path):
    january, saved = written / "meters/inbox/1-january.csv", written / "saved"
    assert dyetest.monitor(january, baseline=saved / "profile.json") == []
    changed = tmp_path / "changed.csv"
    changed.write_bytes(january.read_bytes().replace(b"north", b"south"))
    assert {drift.column for drift in dyetest.monitor(changed, baseline=saved / "profile.json")} == {"Region"}


def test_deliveries_are_listed(old, saved):
    assert_holds(old.json("deliveries"), read(saved / "deliveries.json"))


def test_status_reads_the_ledger(old, saved):
    then = read(saved / "status.json")
    # These grow as the days pass.
    del then["debt"]
    for mark in then["marks"]:
        del mark["age_days"]
    assert_holds(old.json("status"), then)


def test_until_its_first_build_an_upgraded_project_asks_for_one(old):
    for command in (["status", "--check"], ["export"], ["export", "--what", "restatements", "--draft"], ["notify"]):
        done = old.run(*command)
        assert done.exit_code in (1, 2) and re.search("dbt build|dyetest status", done.output), done.output


def test_the_export_is_the_same_file(old, saved, tmp_path):
    old.json("export", tmp_path / "export.csv", "--draft")
    assert (tmp_path / "export.csv").read_bytes() == (saved / "export.csv").read_bytes()


def notified(warehouse, monkeypatch):
    """The events that the release's receiver gets."""
    bodies = []

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    # The database knows a receiver by its address, so the port is the one that the release sent to.
    with HTTPServer(("127.0.0.1", 28431), Receiver) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            warehouse.json("notify", "--samples")
        finally:
            server.shutdown()
    return [event for body in bodies for event in body["events"]]


def assert_all_were_loaded_before(old, inbox):
    files = old.json("load", *sorted(inbox.iterdir()))["files"]
    assert [file["status"] for file in files] == ["repeated", "repeated", "repeated", "withdrawn", "repeated"]
    assert [file["delivery"] for file in files] == [1, 2, 3, 4, 5]
    assert old.query("select count(*) from landing.meter_readings") == [(60,)]


def test_load_knows_the_same_files_again(old):
    # As after an upgrade of DuckDB, which leaves only the file's digest to go by.
    old.query("update landing.deliveries set rows_digest = 'other'")
    assert_all_were_loaded_before(old, old.folder / "inbox")


def test_load_knows_the_same_rows_in_other_files(old, tmp_path):
    """The stored digests are DuckDB's own hashes. If a new DuckDB fails this, they need a migration."""
    for file in (old.folder / "inbox").iterdir():
        other = tmp_path / file.name
        if file.suffix == ".xlsx":
            book = openpyxl.load_workbook(file)
            book.active.title = "Saved again"
            book.save(other)
        elif file.suffix == ".parquet":
            duckdb.connect().execute(f"copy (from '{file}' order by all desc) to '{other}'")
        else:
            first, *rest = file.read_bytes().splitlines(keepends=True)
            other.write_bytes(b"".join([first, *reversed(rest)]))
        assert other.read_bytes() != file.read_bytes()
    assert_all_were_loaded_before(old, tmp_path)


def test_a_new_month_lands_beside_the_old_ones(old):
    columns = ", ".join(f'"{row[0]}"' for row in old.query("describe landing.meter_readings"))
    before = old.rows(columns)
    assert old.deliver("may.csv", MAY).delivery == 6
    assert old.rows(columns)[:60] == before
    assert old.rows("subscriber, period, region, index, unit, source_line")[60:] == [
        (f"{n:05}", "2026-05", "güney" if n % 2 else "north", 1000 * n + (20.5 + n) * 5, "m3", n + 1)
        for n in range(1, 13)
    ]


def test_load_counts_the_rows_that_the_upgraded_project_rejects(old):
    may = old.deliver("may.csv", f"{MAY} union all select '00013', '2026-05', 'north', -1")
    assert (may.accepted, may.rejected) == (12, 1)


def test_todays_models_build_on_the_old_database_and_lose_nothing(old, saved, monkeypatch):
    served = ["main.rpt_region_mean", "main.rpt_region_month"]
    kept = ["landing.deliveries", "landing.meter_readings", *(f"main_dyetest.{table}" for table in HISTORY)]
    columns = {
        table: ", ".join(f'"{column[0]}"' for column in old.query(f"describe {table}")) for table in served + kept
    }

    # One stalled meter is no longer a failure, so its window stays on record and closes.
    windows = "main_dyetest.corruption_window"
    columns[windows] = columns[windows].replace('"first_passing_version_id", ', "")

    def rows(tables, where="true"):
        return {table: set(old.query(f"select {columns[table]} from {table} where {where}")) for table in tables}

    # The north has a missed read, whose use is now counted.
    totals, history = rows(served, "region <> 'north'"), rows(kept)
    assert all(history.values())
    sent = {event for (event,) in old.ledger("event_sent", "event_id")}

    assert not failed(old.build())
    assert rows(served, "region <> 'north'") == totals
    assert {table: lost for table, now in rows(kept).items() if (lost := history[table] - now)} == {}
    # The receiver gets what the release had not sent, and nothing that it had.
    events, unsent = notified(old, monkeypatch), read(saved / "unsent.json")["events"]
    assert_holds(events[: len(unsent)], unsent)
    assert not sent & {event["event_id"] for event in events}
    # Today's rules give other totals, so the same deliveries are one more version of the data, and then no other.
    versions = rows(["main_dyetest.dataset_version"])
    assert not failed(old.build())
    assert rows(["main_dyetest.dataset_version"]) == versions

    old.deliver("may.csv", MAY)
    assert not failed(old.build())
    # Meter n uses 20.5 + n a month. Meter 7's April is misread, so its 55 are spread over April and May.
    may = old.table("rpt_region_month", "region, cast(consumption as double)", "period = '2026-05'")
    assert may == [
        ("güney", pytest.approx(sum(20.5 + n for n in (1, 3, 5, 9, 11)) + 55 * 31 / 61, abs=1e-4)),
        ("north", sum(20.5 + n for n in range(2, 13, 2))),
    ]
    assert [row[1] for row in totals["main.rpt_region_month"] - rows(served)["main.rpt_region_month"]] == ["2026-04"]


def test_what_the_release_published_is_on_record_after_the_first_build(original, saved, tmp_path):
    today, before = Warehouse.new(tmp_path / "meters"), datetime.now(UTC).isoformat()
    shutil.copy(original / "meters/warehouse.duckdb", today.folder)
    assert not failed(today.build_halting("--full-refresh"))
    today.json("export", tmp_path / "then.csv", "--as-of", before)
    assert (tmp_path / "then.csv").read_bytes() == (saved / "export.csv").read_bytes()
    # A north meter has no March read. The release lost its use in both months.
    changes = [row for row in today.json("export", "--what", "restatements") if row["figure"] == "total"]
    assert [(row["month"], row["earlier_value"], row["value"] > 160, row["changed_by"]) for row in changes] == [
        (month, 140.5, True, "the upgrade of the models") for month in ("2026-03", "2026-04")
    ]


def test_a_lost_old_row_is_not_called_harmless_where_no_full_refresh_can_be_compared(saved, tmp_path):
    old = Warehouse(unpack(tmp_path) / "meters")
    withdraw(old.options, "5-april.parquet", "not yet sent")
    (lost,) = grade(old.folder, config=saved / "plan.yml", only="meter_readings.drop_rows.one_middle").faults
    assert lost.outcome == "unknown" and "full refresh can't be compared" in lost.doubt
