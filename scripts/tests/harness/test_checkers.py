"""Checks outside dbt, in the same lag table."""

import json
import shutil
import sys

import pytest

from dyetest.harness.model.config import load_config
from support import ROOT, by_name, faults, fixture_project, grade, needs, warehouse

CHECKER = """
import json, sys, time
import duckdb

db = duckdb.connect(sys.argv[1])
[(nulls, rows, heaviest)] = db.sql("select count(*) - count(kind), count(*), max(weight) from staged").fetchall()
if rows < 60:
    sys.exit("too few rows to go on")
if heaviest > 100:
    time.sleep(600)
checks = {"has_kind": "fail" if nulls else "pass", "always_red": "fail"}
print(json.dumps({"checks": [{"name": name, "model": "staged", "status": status} for name, status in checks.items()]}))
"""


@pytest.mark.slow
def test_a_command_catches_crashes_and_hangs(tmp_path):
    project = fixture_project("test_configs", tmp_path)
    (project / "check.py").write_text(CHECKER)
    config = faults(
        {"name": "null", "input": "raw.events", "kind": "set_null", "column": "kind", "where": "id = 1"},
        {"name": "lost", "input": "raw.events", "kind": "drop_rows", "where": "id = 1"},
        {"name": "heavy", "input": "raw.events", "kind": "scale", "column": "weight", "factor": 1000},
        inputs={"raw.events": {"skip_benign": ["new_period", "retention", "new_entity", "row_order"]}},
        checkers=[
            {"name": "own", "command": [sys.executable, "check.py"], "time_limit": 5},
            {"name": "mute", "command": [sys.executable, "-c", "print('all good')"]},
        ],
    )
    results = grade(project, config=config)
    own = {name: tuple(fault.suites["own"].model_dump().values())[:3] for name, fault in by_name(results).items()}
    assert own == {
        "null": ("caught", "own:staged:has_kind", 1),
        "lost": ("crashed", "own", None),
        "heavy": ("timeout", None, None),
    }
    said = by_name(results)["lost"].errors["own"]
    assert said.startswith("the checker own printed no results (exit status 1): too ") and "few" not in said
    assert by_name(results)["heavy"].errors["own"] == "the checker own exceeded its time limit of 5 s"
    # A checker's trouble is no news for the dbt suite.
    assert [fault.outcome for fault in results.faults] == ["missed", "missed", "caught"]
    assert [change.name for change in results.benign] == ["new_column"]
    assert list(results.suites) == ["all", "own"]
    assert {"mute", "own:staged:always_red"} <= {entry.name for entry in results.left_out}


@pytest.mark.slow
@pytest.mark.long
def test_the_example_with_real_soda_and_gx(tmp_path):
    needs((ROOT / ".venv-checkers" / "installed").exists(), "Soda Core and Great Expectations: run `make checkers`")
    project = warehouse(tmp_path)
    shutil.copytree(ROOT / "docs" / "examples", project / "docs" / "examples")
    (project / ".venv-checkers").symlink_to(ROOT / ".venv-checkers")
    config = load_config(project / "docs" / "examples" / "checkers" / "dyetest.yml")
    few = {"meter_readings": {"skip_benign": ["retention", "new_entity", "new_column", "row_order"]}}
    results = grade(project, config=faults(**json.loads(config.model_dump_json(exclude_none=True)) | {"inputs": few}))
    table = {fault.name: {suite: (v.outcome, v.lag) for suite, v in fault.suites.items()} for fault in results.faults}
    assert table == {
        "duplicated": {"standard": ("caught", 0), "soda": ("caught", 0), "gx": ("missed", None)},
        "unit_changed": {"standard": ("caught", 4), "soda": ("missed", None), "gx": ("caught", 3)},
    }
    assert [suite.false_alarms for suite in results.suites.values()] == [1, 0, 0]
