"""Runs that are killed, or that run out of disk or memory, and --resume."""

import resource
import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner

import dyetest
from dyetest.cli import main
from dyetest.harness.run.pool import Worker
from dyetest.harness.scoring.gates import load_results
from support import BIN, faults, fixture_project, grade

KILLS_ITSELF = """
import dyetest, os
dyetest.run(".", jobs=1, max_faults=12, fail_under=0.1, on_progress=lambda at: at.done == 6 and os.kill(os.getpid(), 9))
"""
REPEATED = {"name": "repeated", "input": "raw.orders", "kind": "duplicate_rows"}


@pytest.fixture
def project(tmp_path):
    return fixture_project("daily_orders", tmp_path)


@pytest.mark.slow
def test_a_killed_run_resumes_to_the_results_of_an_unbroken_one(project):
    out, model = project / "target" / "dyetest", project / "models" / "orders.sql"
    # The time is part of the sample rows, so they agree only if the first run's time is kept.
    sql = "select *, cast(now() as varchar) as built_at from {{ source('raw', 'orders') }}"
    model.write_text(sql)
    assert subprocess.run([sys.executable, "-c", KILLS_ITSELF], cwd=project).returncode == -9
    killed = load_results(out)
    assert killed.stopped == "interrupted" and killed.failed_gates
    unbroken = shutil.copytree(out, out.with_name("unbroken"))

    steps = []
    resumed = grade(project, max_faults=12, resume=True, on_progress=steps.append)
    assert next(step.done for step in steps if step.total) == resumed.reused == 6
    model.write_text(sql + " where true")
    again = grade(project, max_faults=12, resume=True, out=unbroken)
    assert again.reused == 0 and again.faults == resumed.faults


def test_a_full_scratch_disk(project):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    done = subprocess.run(
        [BIN / "dyetest", "run", "-j", "1"], cwd=project, preexec_fn=limit_files, capture_output=True, text=True
    )
    assert (done.returncode, "TMPDIR" in done.stderr, "Traceback" in done.stderr) == (4, True, False), done.stderr


@pytest.mark.slow
def test_a_killed_worker_and_a_full_output_disk_give_no_verdict(project, monkeypatch):
    call = Worker.call
    config = faults(REPEATED, REPEATED | {"name": "again"})

    def killed_once(worker, method, *arguments, **options):
        if method == "run" and arguments[0].change.name == "repeated":
            worker.kill()
        return call(worker, method, *arguments, **options)

    with monkeypatch.context() as patch, pytest.raises(dyetest.Unfinished, match="lack of memory") as stop:
        patch.setattr(Worker, "call", killed_once)
        grade(project, config=config)
    assert (stop.value.results.not_run, [fault.name for fault in stop.value.results.faults]) == (
        ["repeated"],
        ["again"],
    )

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)

    def fill(step):
        if step.total:
            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))

    try:
        with pytest.raises(dyetest.Unfinished, match=r"dyetest-cache\.sqlite: .* Free some space"):
            grade(project, config=config, resume=True, on_progress=fill)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [fault.outcome for fault in grade(project, config=config, resume=True).faults] == ["caught", "caught"]


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["auto", "dbt"])
def test_a_model_that_runs_out_of_memory_has_not_crashed(project, engine):
    profile = project / "profiles.yml"
    profile.write_text(profile.read_text().replace("type: duckdb", "type: duckdb, settings: {memory_limit: 60MB}"))
    (project / "models" / "hungry.sql").write_text(
        "{{ config(materialized='table') }} select len(string_agg(cast(n as varchar))) as size "
        "from (select unnest(range(amount)) as n from {{ ref('orders') }})"
    )
    huge = {"name": "huge", "input": "raw.orders", "kind": "scale", "column": "amount", "factor": 20_000}
    with pytest.raises(dyetest.Unfinished, match=r"no verdict on huge\. A worker ran out of memory") as stop:
        grade(project, config=faults(huge), only="huge", engine=engine)
    assert (stop.value.exit_status, stop.value.results.faults) == (4, [])


def test_a_bug_does_not_look_like_a_failed_gate(project, monkeypatch):
    monkeypatch.setattr("dyetest.api.Job", None)
    done = CliRunner().invoke(main, ["run", "--project-dir", str(project)])
    assert (done.exit_code, "This is a bug in dyetest" in done.stderr) == (5, True)
