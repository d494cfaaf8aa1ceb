"""A run changes nothing of the user's, however it ends."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest

from dyetest.common.scratch import scratch_space
from dyetest.harness.workspaces.duckdb.file_guard import FileGuard
from support import BIN, by_name, command, files_under, fixture_project, grade, heed_ctrl_c, text_of, verdicts

pytestmark = pytest.mark.slow


def test_a_project_that_reaches_outside(tmp_path, monkeypatch):
    monkeypatch.setenv("OUTSIDE", str(tmp_path))
    project = fixture_project("reaches_outside", tmp_path)
    before = files_under(tmp_path)
    results = grade(project)
    assert files_under(tmp_path) == before
    # What a hook wrote for one fault is gone for the next.
    assert verdicts(results)["shrinks"] == ("caught", "audit_never_shrinks", 1)
    assert by_name(results)["repeats"].fired == ["unique_copied_out_id"]
    assert by_name(results)["in_attached"].changed == ["in_second"]
    assert by_name(results)["in_hooked"].changed == ["written_out"]
    assert {fault.slow_because for fault in results.faults} == {"the project has an on-run-start hook"}
    reasons = {entry.name: entry.reason for entry in results.left_out}
    assert "absolute.csv" in reasons["copied_out"]
    assert "EXPORT" in reasons["on-run-end"]
    assert "outside its sandbox" in reasons["writes_a_file"]
    assert "*****" in reasons["leaks_a_secret"]
    assert not any("hunter2" in text_of(file) for file in (project / "target" / "dyetest").iterdir())


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A project with dbt's artifacts, and a database whose last rows are still in its write-ahead log."""
    project = fixture_project("related_inputs", tmp_path_factory.mktemp("built"))
    assert command("dbt", "build", cwd=project).returncode == 0
    crash = "import duckdb, os; d = duckdb.connect('fixture.duckdb'); d.execute('{}'); os._exit(0)"
    insert = "insert into raw.customers select 99, chr(120), null"
    subprocess.run([sys.executable, "-c", crash.format(insert)], cwd=project, check=True)
    assert (project / "fixture.duckdb.wal").exists()
    return project


def start(project, scratch, *arguments):
    """Returns once the first miss is printed, so that faults are running."""
    process = subprocess.Popen(
        [BIN / "dyetest", "run", "--engine", "dbt", "--jobs", "1", *arguments],
        cwd=project,
        env=os.environ | {"TMPDIR": str(scratch)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=heed_ctrl_c,
    )
    assert any(line.startswith("missed:") for line in process.stderr)
    return process


def test_a_whole_run_changes_nothing(built, tmp_path):
    before = files_under(built.parent)
    done = command("dyetest", "run", "--max-faults", "3", "--json", "-j", "1", cwd=built, TMPDIR=str(tmp_path))
    assert {model["name"]: model["rows"] for model in json.loads(done.stdout)["models"]}["customers"] == 31
    assert (files_under(built.parent), list(tmp_path.iterdir())) == (before, [])


def test_ctrl_c_changes_nothing_and_keeps_the_results_so_far(built, tmp_path):
    before = files_under(built.parent)
    process = start(built, tmp_path)
    process.send_signal(signal.SIGINT)
    output, errors = process.communicate()
    saved = json.loads((built / "target" / "dyetest" / "results.json").read_text())
    assert (process.returncode, saved["stopped"]) == (130, "interrupted")
    assert saved["faults"] and saved["not_run"]
    assert "Interrupted" in output and "Traceback" not in errors
    assert (files_under(built.parent), list(tmp_path.iterdir())) == (before, [])


def test_sigkill_changes_nothing_and_the_workers_clean_up(built, tmp_path):
    before = files_under(built.parent)
    process = start(built, tmp_path)
    process.kill()
    process.communicate()
    for _ in range(300):
        if not list(tmp_path.glob("*/clean")):
            break
        time.sleep(0.1)
    assert (files_under(built.parent), list(tmp_path.glob("*/clean"))) == (before, [])


def test_the_next_run_removes_dead_scratch_space_but_not_live(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    dead = tmp_path / "dyetest-run-dead"
    dead.mkdir()
    (dead / "started").touch()
    with scratch_space() as live, scratch_space():
        assert live.exists() and not dead.exists()


@pytest.mark.parametrize(
    ("sql", "kept"),
    [
        ("COPY t TO '/elsewhere/x.csv'", "select 1"),
        ("select 1; /* c */ copy (select 'to' from t) to '~/x.csv' (header); select 2", "select 1;\nselect 2"),
        ("copy t to 's3://bucket/x.parquet'", "select 1"),
        ("copy t to (getvariable('path'))", "select 1"),
        ("copy t to 'inside' || '/../../../x'", "select 1"),
        ("export database '/elsewhere'", "select 1"),
        ("create persistent secret s (type http)", "select 1"),
        ("set log_query_path = '/elsewhere/log'", "select 1"),
        ("copy t to 'inside/x.csv'", None),
        ("copy t from '/elsewhere/x.csv'", None),
        ("select 'copy t to ''/x''' as copy", None),
        ("attach ':memory:' as m", None),
        (
            "attach '/elsewhere/a.db' as a (type sqlite, read_write)",
            "attach '/elsewhere/a.db' as a  (read_only, type sqlite)",
        ),
    ],
)
def test_the_guard(tmp_path, monkeypatch, sql, kept):
    monkeypatch.chdir(tmp_path)
    safe, skipped = FileGuard(tmp_path, tmp_path / "project").vet(sql)
    assert safe == (kept or sql)
    assert bool(skipped) == (kept is not None and not kept.startswith("attach"))
