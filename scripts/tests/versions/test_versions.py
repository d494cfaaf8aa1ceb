"""The harness and the package give the same answers beside each version that we name."""

import json
import os
import shutil
import subprocess
import tomllib

import pytest
from packaging.requirements import Requirement

from support import BIN, ROOT, TESTS, consumer_project, fixture_project

QUIET = {"DBT_SEND_ANONYMOUS_USAGE_STATS": "false", "DBT_DISABLE_VERSION_CHECK": "1"}
SET_UP = "import duckdb; duckdb.connect('fixture.duckdb').execute(open('setup.sql').read()).close()"


def run(programs, name, *arguments, cwd, **environment):
    command = [programs / name, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, env=os.environ | QUIET | environment, capture_output=True, text=True)


def swept(programs, folder):
    found = {}
    for name in ("small_shop", "as_dbt_has_it"):
        project = fixture_project(name, folder / name)
        # An older DuckDB can't read a newer one's file.
        (project / "fixture.duckdb").unlink()
        assert run(programs, "python", "-c", SET_UP, cwd=project).returncode == 0
        done = run(programs, "dyetest", "run", "--sweep", "--max-faults", 40, "--jobs", 1, cwd=project)
        assert done.returncode == 0, done.stderr
        for fault in json.loads((project / "target/dyetest/results.json").read_text())["faults"]:
            found[name, fault["name"]] = fault["outcome"], fault["suites"], fault["changed"]
    return found


def statuses(programs, folder, *flags, **environment):
    with consumer_project("package_consumer", folder) as project:
        arguments = ["--vars", "{dyetest_today: 2026-03-31}", *flags]
        built = run(programs, "dbt", "build", *arguments, cwd=project, **environment)
    assert (project / "target/run_results.json").exists(), built.stdout + built.stderr
    results = json.loads((project / "target/run_results.json").read_text())["results"]
    tests = (result for result in results if result["unique_id"].startswith("test."))
    return {test["unique_id"].split(".")[2]: (test["status"], test["failures"] or 0) for test in tests}


@pytest.fixture(scope="module")
def usual_verdicts(tmp_path_factory):
    return swept(BIN, tmp_path_factory.mktemp("usual"))


@pytest.fixture(scope="module")
def usual_statuses(tmp_path_factory):
    found = statuses(BIN, tmp_path_factory.mktemp("usual"))
    assert {status for status, _ in found.values()} == {"pass", "fail"}
    return found


@pytest.mark.parametrize("version", ["dbt-core 1.10.0", "dbt-core 1.11.0", "dbt-core 1.12.8", "duckdb 1.4.0"])
def test_installing_dyetest_leaves_the_users_version(version):
    name, number = version.split()
    requirements = map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
    assert [number in one.specifier for one in requirements if one.name == name] == [True]


@pytest.mark.parametrize("name", ["oldest", "newest"])
def test_the_verdicts_are_the_same(name, installed, usual_verdicts, tmp_path):
    assert swept(installed(name), tmp_path) == usual_verdicts


@pytest.mark.parametrize("name", ["oldest", "newest"])
def test_dbt_has_all_that_we_patch(name, installed):
    done = run(installed(name), "pytest", TESTS / "dbt_api", "-p", "no:cacheprovider", cwd=ROOT)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("name", ["oldest", "newest"])
def test_the_packages_tests_give_the_same(name, installed, usual_statuses, tmp_path):
    assert statuses(installed(name), tmp_path) == usual_statuses


def test_the_packages_tests_give_the_same_under_dbt_2(installed, usual_statuses, tmp_path):
    libraries = ROOT / ".programs/lib"
    assert shutil.which("libduckdb.so", os.F_OK, libraries), "`make test-versions` installs DuckDB's library for dbt 2."
    found = statuses(installed("dbt2"), tmp_path, "--no-version-check", LD_LIBRARY_PATH=str(libraries))
    assert found == usual_statuses


@pytest.mark.parametrize("arguments", [["run"], ["profile", "orders"]])
def test_beside_dbt_2_the_harness_says_what_it_needs(arguments, installed, tmp_path):
    done = run(installed("dbt2"), "dyetest", *arguments, cwd=fixture_project("small_shop", tmp_path))
    assert done.returncode == 2 and "needs dbt-core 1.10, 1.11 or 1.12, and finds 2.0.0a4" in done.stderr


def test_the_meter_project_asks_for_duckdb_2(installed, tmp_path):
    done = run(installed("oldest"), "dyetest", "init", "meters", cwd=tmp_path)
    assert done.returncode == 0 and "needs DuckDB 2, and this is 1.4" in done.stderr
