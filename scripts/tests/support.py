"""What the tests share: copies of projects, and ways to run the two commands on them."""

import csv
import hashlib
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import zlib
from contextlib import chdir, closing, contextmanager
from pathlib import Path

import duckdb
import pytest

import dyetest
from dyetest.meter.scaffold import write_project

TESTS = Path(__file__).parent
ROOT = TESTS.parents[1]
BIN = Path(sys.executable).parent


def long(*cases):
    """Parameters that only `make test-long` tries."""
    return [pytest.param(case, marks=pytest.mark.long) for case in cases]


def warehouse(folder):
    write_project(folder / "warehouse")
    return folder / "warehouse"


def fixture_project(name, folder):
    project = folder / "project"
    for layer in ("base", name):
        shutil.copytree(TESTS / "projects" / layer, project, dirs_exist_ok=True)
    with chdir(project), duckdb.connect(project / "fixture.duckdb") as db:
        db.execute((project / "setup.sql").read_text(encoding="utf-8"))
    return project


@contextmanager
def consumer_project(name, folder):
    """A copy of a project that installs this repository as a package."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DYETEST_REPOSITORY", str(ROOT))
        project = shutil.copytree(TESTS / "projects" / name, folder / "shop")
        assert command("dbt", "deps", cwd=project).returncode == 0
        yield project


def grade(project, **arguments):
    """One worker, since the tests run side by side. With the cache, a second run would repeat the first."""
    return dyetest.run(project, **{"jobs": 1, "cache": "resume" in arguments} | arguments)


def faults(*definitions, **settings):
    return dyetest.Config.model_validate({"faults": list(definitions), **settings})


def by_name(results):
    return {fault.name: fault for fault in results.faults}


def verdicts(results):
    return {fault.name: (fault.outcome, fault.detector, fault.lag) for fault in results.faults}


def command(program, *arguments, cwd=None, **environment):
    return subprocess.run(
        [BIN / program, *map(str, arguments)], cwd=cwd, env=os.environ | environment, capture_output=True, text=True
    )


def heed_ctrl_c():
    """For a child process. A shell's background job passes on that Ctrl-C is ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def query(database, sql):
    with duckdb.connect(database) as db:
        return db.execute(sql).fetchall()


def files_under(folder):
    """A digest of every file, dyetest's own output aside."""
    files = (file for file in folder.rglob("*") if file.is_file() and "target/dyetest" not in file.as_posix())
    return {file: hashlib.sha256(file.read_bytes()).hexdigest() for file in files}


def text_of(file):
    """Of a file in the output folder. The cache counts too."""
    if file.suffix != ".sqlite":
        return file.read_text()
    with closing(sqlite3.connect(file)) as db:
        return "".join(zlib.decompress(content).decode() for (content,) in db.execute("select content from entries"))


def reference(name):
    with (TESTS / "reference" / name).open(newline="") as file:
        return list(csv.DictReader(file))


def needs(is_there, what):
    """CI installs everything, so there a missing tool fails the test."""
    if not is_there and not os.environ.get("CI"):
        pytest.skip(f"needs {what}")


def real_data(name):
    file = ROOT.parent / "shared" / "data" / name
    if not file.exists() and (not os.environ.get("CI") or os.environ.get("GITHUB_ACTIONS")):
        pytest.skip(f"needs the public data set {name} in ../shared/data, which is not part of the repository")
    return file
