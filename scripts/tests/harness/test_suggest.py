"""Suggestions are proven, can be applied as they are, and hold on other faults."""

import re
import subprocess

import pytest

import dyetest
from dyetest.harness.suggest.choice import choose
from dyetest.harness.suggest.proposals import Proposal
from dyetest.harness.suggest.vendoring import with_macros
from support import ROOT, command, files_under, fixture_project, grade, query

BUDGET = 90


@pytest.fixture(scope="module")
def suggested(tmp_path_factory):
    """A project without the package, after its diff was applied."""
    project = fixture_project("related_inputs", tmp_path_factory.mktemp("suggest"))
    # The newest orders have a status that the older ones lack.
    query(project / "fixture.duckdb", "update raw.orders set status = 'packed' where id > 110")
    before = files_under(project)
    done = command("dyetest", "suggest", "--max-faults", BUDGET, "-j", "1", cwd=project)
    assert (done.returncode, files_under(project)) == (0, before), done.stderr
    subprocess.run(["git", "apply", "-"], input=done.stdout, text=True, cwd=project, check=True)
    return project, done, dyetest.Results.model_validate_json((project / "target/dyetest/results.json").read_text())


def test_the_diff_only_adds(suggested):
    assert not re.search(r"^-(?!--)(?!.*(\[unique\]|\{name:))", suggested[1].stdout, re.M)
    assert "tests to add" in suggested[1].stderr and "No test could catch" in suggested[1].stderr


def test_dbt_build_is_green_with_no_further_step(suggested):
    build = command("dbt", "build", "--warn-error", cwd=suggested[0])
    assert build.returncode == 0, build.stdout
    assert "raw_payments_has_columns" in build.stdout


def test_what_was_promised_is_caught_with_no_false_alarm(suggested, tmp_path):
    project, _, before = suggested
    after = grade(project, against=project / "target" / "dyetest", out=tmp_path)
    promised = {name for suggestion in before.suggestions for name in suggestion.catches}
    assert promised <= {fault.name for fault in after.faults if fault.fired and fault.lag == 0}
    assert {fault.name for fault in after.faults if fault.outcome == "missed"} <= set(before.uncaught)
    assert after.score.share > before.score.share + 0.2
    assert (after.failed_gates, after.suites["all"].false_alarms) == ([], 0)


def test_nothing_is_fitted_to_todays_data(suggested):
    added = suggested[1].stdout.split("macros/dyetest.sql")[0]
    assert not re.search(r"count\(\*\) [>=]+ (120|30)\b|example\.com|Leeds|shipped", added)


@pytest.mark.slow
def test_a_second_write_changes_nothing(suggested, tmp_path):
    before = files_under(suggested[0])
    again = dyetest.suggest(suggested[0], write=True, max_faults=BUDGET, jobs=1, out=tmp_path)
    assert (again.files, files_under(suggested[0])) == ([], before)


@pytest.mark.slow
def test_write_uses_the_package_where_it_is_installed(tmp_path):
    project = fixture_project("partly_broken", tmp_path)
    (project / "dyetest.yml").unlink()
    (project / "packages.yml").write_text(f"packages: [{{local: '{ROOT}'}}]")
    (project / "dbt_packages").mkdir()
    (project / "dbt_packages" / "dyetest").symlink_to(ROOT)
    done = dyetest.suggest(project, write=True, max_faults=12, select="stamped", jobs=1)
    assert done.files == ["models/sources.yml"]
    assert "dyetest.satisfies" in (project / "models" / "sources.yml").read_text()


def test_copied_macros_bring_all_that_they_call():
    tests = [file.stem for file in (ROOT / "tests" / "generic").glob("*.sql")]
    text = with_macros("", tests)
    defined = set(re.findall(r"\{%-? (?:macro|test) (\w+)\(", text))
    assert set(re.findall(r"\b(?:test_)?(dyetest_\w+)\(", text)) <= defined
    assert {f"default__{name}" for name in re.findall(r"dispatch\('(\w+)'\)", text)} <= defined
    assert not re.search(r"dyetest\.\w", text)
    assert with_macros(text, tests) == text


def test_plain_tests_are_preferred_and_the_set_is_small():
    def rule(condition):
        return Proposal("t", "satisfies", condition, "c", {"condition": condition})

    proven = [
        (Proposal("t", "volume_anomalies", "history"), {"a", "b", "c"}),
        (rule("c > 0"), {"b"}),
        (rule("c > 1"), {"b", "c"}),
        (rule("c < 9"), {"d"}),
        (Proposal("t", "not_null", "plain", "c"), {"a"}),
    ]
    chosen = [(proposal.test, proposal.arguments, faults) for proposal, faults in choose(proven)]
    assert chosen == [("not_null", {}, {"a"}), ("satisfies", {"condition": "c > 1 and c < 9"}, {"b", "c", "d"})]
