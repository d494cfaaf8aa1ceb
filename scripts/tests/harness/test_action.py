"""action.yml's own steps, run as a script on a repository whose second commit is the pull request."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from dyetest.harness.scoring.gates import load_results
from pull_requests import commit, git
from support import BIN, ROOT, fixture_project

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
SALES = Path("project/models/sales.sql")


class Workflow:
    """Does the runner's part: it fills in the expressions, and keeps the cache in a folder."""

    def __init__(self, folder):
        self.folder, self.repository = folder, folder / "repository"
        fixture_project("paid_orders", self.repository)
        (self.repository / ".gitignore").write_text("*.duckdb\n")
        git(self.repository, "init", "-q")
        self.base = self.commit()

    def commit(self):
        return commit(self.repository)

    def edit_sales(self, old, new):
        git(self.repository, "reset", "-q", "--hard", self.base)
        (self.repository / SALES).write_text((self.repository / SALES).read_text().replace(old, new))

    def run(self, steps=None, head=None, is_a_push=False, **inputs):
        """Returns the job's exit status and its page."""
        given = {name: one["default"] for name, one in ACTION["inputs"].items()}
        given |= {"project-dir": "project", "arguments": "--jobs=1"} | inputs
        self.context = {f"inputs.{name}": value for name, value in given.items()}
        self.context["github.event.pull_request.base.sha"] = "" if is_a_push else self.base
        self.context["github.event.pull_request.head.sha"] = "" if is_a_push else head or self.commit()
        page, status = self.folder / "page.md", 0
        page.write_text("")
        for step in ACTION["runs"]["steps"][:steps]:
            if not status or ("if" in step and "steps.prepare.outputs.key" in self.context):
                status = (self._use_cache(step) if "uses" in step else self._run_script(step, page)) or status
        return status, page.read_text()

    def _filled(self, values):
        return {name: re.sub(r"\${{ (.*?) }}", lambda m: self.context[m[1]], text) for name, text in values.items()}

    def _use_cache(self, step):
        given = self._filled(step["with"])
        kept = self.folder / "cache"
        kept.mkdir(exist_ok=True)
        if "/save@" in step["uses"] and os.path.exists(given["path"]):
            shutil.copy(given["path"], kept / given["key"])
        elif found := sorted(kept.glob(given.get("restore-keys", "none") + "*"), key=os.path.getmtime):
            shutil.copy(found[-1], given["path"])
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
def test_an_inner_join_fails_and_says_why_with_the_cache_that_a_push_filled(workflow, capfd):
    assert workflow.run(is_a_push=True)[0] == 0
    workflow.edit_sales("left join", "inner join")
    status, page = workflow.run()
    assert status == 1 and page.splitlines()[0].endswith("failed, with 2 new risks")
    assert "The number of rows in `sales` fell by 100%, and no test noticed. Before, this fault left that" in page
    assert "to go in `models/schema.yml`." in page
    assert "\n::error title=dyetest,file=project/models/sales.sql,line=7::This comes with" in capfd.readouterr().out
    assert load_results(Path(workflow.context["steps.prepare.outputs.results"])).review.reused_on_the_base >= 2


@pytest.mark.slow
def test_a_renamed_cte_passes_the_review_and_a_limit_is_for_the_whole_project(workflow):
    workflow.edit_sales("paid", "settled")
    status, page = workflow.run(gates="--fail-on-new-risk\n--fail-on-change\n--fail-under=0.9")
    verdicts = re.findall(r"^## .*: (\w+)", page, re.M)
    assert (status, verdicts) == (1, ["failed", "passed"]) and "no figure changed" in page


def test_the_base_is_not_compared_with_itself(tmp_path):
    workflow = Workflow(tmp_path)
    head = workflow.commit()
    status, page = workflow.run(steps=1, head=head, base=head)
    assert status == 2 and "no change to grade" in page
    git(workflow.repository, "checkout", "-q", workflow.base)
    status, page = workflow.run(steps=1, head=head)
    assert status == 2 and "does not hold the pull request's change" in page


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
