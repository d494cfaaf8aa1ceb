"""--against, --fail-under, --max-lag and --time-limit."""

import json
import re

import pytest

from dyetest.harness.model.verdicts import Verdict
from dyetest.harness.run.second_opinions import engines_disagreement
from dyetest.harness.scoring.gates import lag_gate, load_results, regressions, score_gate
from support import TESTS, command, fixture_project, grade, warehouse

OLD = TESTS / "formats" / "results-1.json"


def test_a_deleted_test_fails_the_comparison(tmp_path):
    project = warehouse(tmp_path)
    checks = project / "models" / "meter" / "staging" / "meter_readings.yml"
    checks.write_text(
        re.sub(r"      - unique_key:\n          name: uniqueness.*?\n\n", "", checks.read_text(), flags=re.S)
    )
    done = command("dyetest", "run", "--against", OLD, "-j", "1", cwd=project)
    assert done.returncode == 1
    assert "duplicated is now missed in the suite standard. It was caught by uniqueness at lag 0." in done.stdout


@pytest.mark.slow
def test_a_new_column_passes_and_a_lapsed_fault_is_listed(tmp_path):
    project = warehouse(tmp_path)
    seed = project / "seeds" / "sample_readings.csv"
    seed.write_text("".join(f"{line},note\n" for line in seed.read_text().splitlines()))
    old = json.loads(OLD.read_text())
    lapsed = {"name": "lapsed", "input": "meter_readings", "kind": "set_null", "column": "gone"}
    old["faults"].append(old["faults"][0] | {"name": "lapsed", "definition": lapsed})
    (project / "old.json").write_text(json.dumps(old))
    done = command(
        "dyetest", "run", "--against", "old.json", "--fail-under", "1", "--max-lag", "4", "-j", "1", cwd=project
    )
    assert done.returncode == 0, done.stdout
    assert "fault lapsed: it no longer applies" in done.stdout


@pytest.mark.parametrize(
    ("outcome", "lag", "said"),
    [
        ("caught", 0, None),
        ("crashed", 1, None),
        ("caught", 2, "is now noticed later, at lag 2,"),
        ("warned", 0, "now only raises a warning"),
        ("missed", None, "is now missed"),
    ],
)
def test_what_counts_as_worse_in_any_suite(outcome, lag, said):
    new = load_results(OLD)
    new.faults[1].suites["flawed"] = Verdict(outcome=outcome, lag=lag)
    expected = [f"duplicated {said} in the suite flawed. It was caught by uniqueness at lag 0."] if said else []
    assert regressions(load_results(OLD), new) == expected


def test_a_comparison_that_was_cut_short_does_not_pass():
    new = load_results(OLD)
    new.not_run = [new.faults.pop().name]
    assert "1 of the old run's faults were not run" in regressions(load_results(OLD), new)[0]


def test_the_score_and_lag_gates():
    results = load_results(OLD)
    assert [line.split()[0] for line in lag_gate(results, 3)] == ["late_arrival", "unit_changed"]
    results.score.detected = 3
    assert (score_gate(results, 0.5), score_gate(results, 0.6)) == ([], ["The score 0.500 (3 of 6) is under 0.6."])


def test_verify_names_what_the_engines_disagree_on():
    fault = load_results(OLD).faults[0]
    assert engines_disagreement(fault, fault) is None
    assert "served: replay changed, dbt same" in engines_disagreement(
        fault, fault.model_copy(update={"served": "same"})
    )


@pytest.mark.slow
def test_the_time_limit_keeps_what_ran_and_says_what_is_left(tmp_path):
    project = fixture_project("partly_broken", tmp_path)
    config = (project / "dyetest.yml").read_text().splitlines()
    (project / "dyetest.yml").write_text("\n".join([config[0], config[3], config[1]]))
    results = grade(project, time_limit=30, fault_time_limit=3600)
    assert ([fault.name for fault in results.faults], results.stopped) == (["stable_column"], "time_limit")
    assert "hangs" in results.not_run
