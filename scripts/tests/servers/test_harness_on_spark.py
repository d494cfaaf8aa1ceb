"""The harness on Spark, which stands for every adapter that has no code of its own."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from dyetest.databases.scratch_names import WorkerId
from support import TESTS, command, files_under

IN_A_SESSION = """
import json, sys
from pyspark.sql import SparkSession
spark = SparkSession.builder.enableHiveSupport().getOrCreate()
print(json.dumps([spark.sql(statement).collect() for statement in sys.argv[1:]][-1]))
"""


def ask(project, environment, *statements):
    arguments = [sys.executable, "-c", IN_A_SESSION, *statements]
    done = subprocess.run(arguments, cwd=project, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
    return json.loads(done.stdout.splitlines()[-1])


def test_a_session_with_a_source_a_hook_and_the_schemas_of_other_runs(spark, tmp_path, monkeypatch):
    project = shutil.copytree(TESTS / "projects" / "on_spark", tmp_path / "project")
    with subprocess.Popen([sys.executable, "-c", ""]) as ended:
        dead = WorkerId("a" * 12, ended.pid, 0, 1)
    left = [dead.lease, f"{dead.prefix}0"]
    monkeypatch.setattr("socket.gethostname", lambda: "another machine")
    elsewhere = WorkerId("b" * 12, ended.pid, 0, 1)
    kept = [f"{elsewhere.prefix}0", elsewhere.lease]
    setup = (project / "setup.sql").read_text(encoding="utf-8").split(";")
    ask(project, spark, *setup, *(f"create schema {name}" for name in [*left, *kept]))
    tables = files_under(project / "spark-warehouse")

    (tmp_path / "temporary").mkdir()
    done = command(
        "dyetest", "run", "--json", "--samples", "-j2", cwd=project, TMPDIR=str(tmp_path / "temporary"), **spark
    )
    assert done.returncode == 0, done.stderr
    results = json.loads(done.stdout)
    assert [fault["outcome"] for fault in results["faults"]] == ["caught", "missed", "inert"]
    assert results["faults"][0]["differences"]["guests"]["after"]["rows"] == [["2", "${spark.app.name} 50%s", "2.50"]]
    left_out = [(entry["what"], entry["name"]) for entry in results["left_out"]]
    assert left_out == [("model", "placed"), ("model", "reads_a_view"), ("hook", "on-run-end")]
    assert "raw.visits without ref()" in results["left_out"][1]["reason"]
    assert ask(project, spark, "show schemas") == [[name] for name in ["default", *kept, "raw"]]
    assert (files_under(project / "spark-warehouse"), list((tmp_path / "temporary").iterdir())) == (tables, [])
    assert not list(tmp_path.rglob("elsewhere"))


@pytest.mark.long
def test_a_suggested_test_passes_in_a_plain_build(spark, tmp_path):
    project = shutil.copytree(TESTS / "projects" / "on_spark", tmp_path / "project")
    ask(project, spark, *(project / "setup.sql").read_text(encoding="utf-8").split(";"))
    with (project / "dyetest.yml").open("a", encoding="utf-8") as config:
        print("importance: {guests.guest: 1}", file=config)
    done = command("dyetest", "suggest", "--max-faults", "2", "--write", "--json", cwd=project, **spark)
    assert done.returncode == 0, done.stderr
    assert [one["catches"] for one in json.loads(done.stdout)["suggestions"]] == [["blank_for_null"]]
    tested = command("dbt", "test", "--select", "source:raw", cwd=project, **spark)
    assert (tested.returncode, "PASS visits_guest_name_not_null" in tested.stdout) == (0, True), tested.stdout
