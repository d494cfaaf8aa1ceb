"""action.yml's own steps, run as a script on a repository whose second commit is the pull request."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from dyetest.harness.scoring.gates import load_results
from support import BIN, ROOT, fixture_project, query

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
SALES = Path("project/models/sales.sql")


def git(repository, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    return subprocess.check_output(["git", *identity, *arguments], cwd=repository, text=True).strip()


class Workflow:
    """Does the runner's part: it fills in the expressions, and keeps the cache in a folder."""

    def __init__(self, folder):
        self.folder, self.repository = folder, folder / "repository"
        fixture_project("paid_orders", self.repository)
        (self.repository / ".gitignore").write_text("*.duckdb\n")
        git(self.repository, "init", "-q")
        self.base = self.commit()

    def commit(self):
        git(self.repository, "add", "-A")
        git(self.repository, "commit", "-qm", "A change", "--allow-empty")
        return git(self.repository, "rev-parse", "HEAD")

    def edit_sales(self, old, new):
        git(self.repository, "reset", "-q", "--hard", self.base)
        (self.repository / SALES).write_text((self.repository / SALES).read_text().replace(old, new))

    def run(self, steps=None, head=None, **inputs):
        """Returns the job's exit status and its page."""
        given = {name: one["default"] for name, one in ACTION["inputs"].items()}
        given |= {"project-dir": "project", "arguments": "--jobs=1"} | inputs
        self.context = {f"inputs.{name}": value for name, value in given.items()}
        self.context["github.event.pull_request.base.sha"] = self.base
        self.context["github.event.pull_request.head.sha"] = head or self.commit()
        page, self.was_cached, status = self.folder / "page.md", False, 0
        page.write_text("")
        for step in ACTION["runs"]["steps"][:steps]:
            if not (status or ("if" in step and self.was_cached)):
                status = self._use_cache(step) if "uses" in step else self._run_script(step, page)
        return status, page.read_text()

    def _filled(self, values):
        return {name: re.sub(r"\${{ (.*?) }}", lambda m: self.context[m[1]], text) for name, text in values.items()}

    def _use_cache(self, step):
        given = self._filled(step["with"])
        kept = self.folder / "cache" / given["key"]
        if "/save@" in step["uses"]:
            shutil.copytree(given["path"], kept)
        elif kept.exists():
            shutil.copytree(kept, given["path"])
            self.was_cached = True
        return 0

    def _run_script(self, step, page):
        output = self.folder / "output"
        output.write_text("")
        runner = {"GITHUB_ACTION_PATH": ROOT, "GITHUB_OUTPUT": output, "GITHUB_STEP_SUMMARY": page}
        runner |= {"RUNNER_TEMP": self.folder / "temp", "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
        environment = os.environ | runner | self._filled(step["env"])
        status = subprocess.run(["bash", "-ec", step["run"]], cwd=self.repository, env=environment).returncode
        for name, _, value in (line.partition("=") for line in output.read_text().splitlines()):
            self.context[f"steps.{step['id']}.outputs.{name}"] = value
        return status


@pytest.fixture(scope="module")
def workflow(tmp_path_factory):
    return Workflow(tmp_path_factory.mktemp("action"))


@pytest.mark.slow
def test_an_inner_join_fails_and_says_why_and_a_renamed_cte_passes(workflow):
    workflow.edit_sales("left join", "inner join")
    status, page = workflow.run()
    assert status == 1 and page.splitlines()[0].endswith("failed, with 1 new risk")
    assert "The number of rows in `sales` fell by 8.3%, and no test noticed. Before, this fault left that" in page
    assert "Its test would go in `models/schema.yml`." in page

    workflow.edit_sales("paid", "settled")
    status, page = workflow.run()
    assert (status, workflow.was_cached) == (0, True)
    assert page.splitlines()[0].endswith("passed") and "No new risk was found." in page


@pytest.mark.slow
def test_what_is_new_is_swept(workflow):
    workflow.edit_sales("paid", "paid")
    model = workflow.repository / SALES.with_name("refunded.sql")
    model.write_text("select order_id, amount from {{ source('raw', 'refunds') }}")
    assert workflow.run()[0] == 1
    results = load_results(Path(workflow.context["steps.prepare.outputs.results"]))
    assert {(risk.kind, risk.name) for risk in results.new_risks} == {
        ("new_input", "raw.refunds"),
        ("new_model", "refunded"),
    }


def test_the_base_is_not_compared_with_itself(tmp_path):
    workflow = Workflow(tmp_path)
    head = workflow.commit()
    status, page = workflow.run(steps=1, head=head, base=head)
    assert status == 2 and "no change to grade" in page
    git(workflow.repository, "checkout", "-q", workflow.base)
    status, page = workflow.run(steps=1, head=head)
    assert status == 2 and "does not hold the pull request's change" in page


def test_other_data_or_flags_need_another_baseline(tmp_path):
    workflow = Workflow(tmp_path)

    def key(**inputs):
        assert workflow.run(steps=1, **inputs)[0] == 0
        return workflow.context["steps.prepare.outputs.key"]

    keys = [key(), key(), key(arguments="--seed=2")]
    query(workflow.repository / "project" / "fixture.duckdb", "delete from payments where id = 0")
    assert keys[0] == keys[1] and len({*keys, key()}) == 3


@pytest.mark.parametrize("name", ["project-dir", "base", "arguments"])
def test_an_input_is_never_code(workflow, name):
    status, page = workflow.run(**{name: f"$(touch {workflow.folder}/ran); `touch {workflow.folder}/ran`"})
    assert status == 2 and "could not compare" in page and not (workflow.folder / "ran").exists()
    assert not any("${{" in step.get("run", "") for step in ACTION["runs"]["steps"])


@pytest.mark.slow
def test_a_shallow_merge_is_compared_with_the_newest_base_and_its_packages(tmp_path):
    workflow = Workflow(tmp_path)
    origin, package = workflow.repository, workflow.repository / "package"
    git(origin, "branch", "feature")
    package.mkdir()
    (package / "dbt_project.yml").write_text("name: shared\nconfig-version: 2\n")
    (origin / "project" / "packages.yml").write_text("packages: [{local: ../package}]")
    newest = workflow.commit()
    git(origin, "checkout", "-q", "feature")
    head = workflow.commit()
    git(origin, "checkout", "-qb", "merged", newest)
    git(origin, "merge", "-q", "--no-edit", "feature")
    git(tmp_path, "clone", "-q", "--depth=1", origin.as_uri(), "clone")
    workflow.repository = tmp_path / "clone"
    shutil.copy(origin / "project" / "fixture.duckdb", workflow.repository / "project")
    assert workflow.run(head=head)[0] == 0
    assert workflow.context["steps.prepare.outputs.base"] == newest
