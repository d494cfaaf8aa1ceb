"""A gate passes only on evidence, and does not fail for nothing."""

from xml.etree import ElementTree

import pytest

from dyetest.harness.model.coverage import LeftOut
from dyetest.harness.model.verdicts import Verdict
from dyetest.harness.reports.files import write_results
from dyetest.harness.reports.terminal import show_results
from dyetest.harness.scoring import gates
from dyetest.harness.scoring.findings import score
from support import TESTS, by_name, faults, fixture_project, grade, query

REPEATED = {"name": "repeated", "input": "raw.orders", "kind": "duplicate_rows"}


def results(outcome=None, times=1):
    """Six faults that are all caught, unless the first are given another outcome."""
    found = gates.load_results(TESTS / "formats" / "results-1.json")
    for fault in found.faults[: times if outcome else 0]:
        fault.outcome, fault.suites["standard"] = outcome, Verdict(outcome=outcome, doubt="It has ties.")
    found.score = score(found.faults)
    return found


def without_first(**marks):
    found = results()
    found.left_out = [LeftOut(name=found.faults.pop(0).name, what="fault", reason="why", **marks)]
    found.score = score(found.faults)
    return found


def cut_short():
    found = without_first()
    found.not_run, found.left_out = [found.left_out[0].name], []
    return found


@pytest.mark.parametrize(
    ("found", "cause"),
    [
        (results("timeout"), "1 timed out"),
        (results("unknown"), "1 unknown"),
        (cut_short(), "1 not run"),
        (without_first(), "1 left out"),
    ],
)
def test_a_fault_without_a_verdict_counts_as_a_miss(found, cause):
    [line] = gates.score_gate(found, 0.9)
    assert "(5 of 6)" in line and cause in line
    assert gates.score_gate(found, 0.8) == []


def test_only_a_selection_excuses_a_run_without_faults():
    def failed(found):
        checks = [gates.score_gate(found, 0), gates.lag_gate(found, 9), gates.false_alarm_gate(found, 9)]
        return [len(lines) for lines in [*checks, gates.regressions(results(), found)]]

    empty = results().model_copy(update={"faults": [], "benign": [], "score": score([])})
    assert failed(empty) == [1, 1, 1, 1]
    empty.nothing_selected = gates.is_rightly_empty(empty)
    assert failed(empty) == [0, 0, 0, 0]
    empty.left_out = without_first().left_out
    assert not gates.is_rightly_empty(empty)


def test_the_lag_gate_needs_verdicts():
    assert gates.lag_gate(results("timeout", 5), 9) == []
    assert "No fault was noticed or missed" in gates.lag_gate(results("timeout", 6), 9)[0]
    assert "1 fault did not run" in gates.lag_gate(cut_short(), 9)[0]


def test_false_alarms_and_benign_changes_without_a_result():
    found = results()
    assert gates.false_alarm_gate(found, 2) == []
    assert "more false alarms than 1: 2" in gates.false_alarm_gate(found, 1)[0]
    found.not_run = ["raw.orders.retention", "a_fault"]
    next(change for change in found.benign if not change.fired).errors = {"orders": "stopped after 60 s"}
    assert "raw.orders.retention" in gates.false_alarm_gate(found, 3)[0]
    assert gates.false_alarm_gate(found, 4) == []


@pytest.mark.parametrize(
    ("new", "said"),
    [
        (results("timeout"), "now times out"),
        (results("unknown"), "is now unknown"),
        (without_first(), "is now left out: why"),
        (without_first(is_gone=True), None),
        (without_first(is_wanted=True), None),
        (results("not_injected", 5), None),
        (results("not_injected", 6), "None of the old run's faults could run"),
    ],
)
def test_a_catch_that_is_lost_to_doubt_is_a_regression(new, said):
    assert [said in line for line in gates.regressions(results(), new)] == [True] * bool(said)


def test_a_miss_on_other_rows_is_excused_only_while_its_tests_still_fire():
    old, new = results(), results("missed")
    new.faults[0].definition["where"] = "another week"
    new.faults.append(old.faults[0].model_copy(update={"name": "larger"}))
    assert (gates.regressions(old, new), gates.not_compared(old, new)) == ([], [old.faults[0].name])
    del new.faults[1:]
    assert "is now missed" in gates.regressions(old, new)[0]


def test_unknown_is_shown_first_and_is_no_pass(tmp_path, capsys):
    found = results("unknown")
    found.faults *= 5
    write_results(tmp_path, found)
    show_results(found, tmp_path, one_fault=False)
    for text in (capsys.readouterr().out[:400], (tmp_path / "summary.md").read_text()):
        assert "5 unknown: It has ties." in text
    assert ElementTree.parse(tmp_path / "junit.xml").getroot()[0].get("errors") == "5"


@pytest.mark.slow
def test_an_input_that_can_t_be_graded_fails_until_it_is_set_aside(tmp_path):
    project = fixture_project("daily_orders", tmp_path)
    (project / "models" / "stores.sql").write_text("select no_such_column from {{ source('raw', 'stores') }}")
    gated = {"fail_under": 1, "max_lag": 1, "max_false_alarms": 5}
    checkers = [{"name": "outside", "command": "false"}]
    of_input, of_checker = grade(project, config=faults(REPEATED, checkers=checkers), **gated).failed_gates
    assert 'ignore: ["source:raw.stores"]' in of_input and "The checker outside was not graded" in of_checker
    assert grade(project, config=faults(REPEATED, ignore=["source:raw.stores"]), **gated).failed_gates == []
    for name in ("summary.md", "lag_table.md", "junit.xml"):
        text = (project / "target" / "dyetest" / name).read_text()
        assert "Graded 1 of 2 inputs, 1 of 2 models and 2 of 2 tests." in text


@pytest.mark.slow
@pytest.mark.parametrize("samples", [True, False])
def test_old_faults_follow_the_newest_day(tmp_path, samples):
    project = fixture_project("daily_orders", tmp_path)
    before = by_name(grade(project, max_faults=60, select="orders", samples=samples, out=tmp_path / "old"))
    next_day = "select id + 20, ordered_on + 1, amount from raw.orders where id >= 180"
    query(project / "fixture.duckdb", f"insert into raw.orders {next_day}")
    compared = grade(project, against=tmp_path / "old", samples=samples)
    assert compared.failed_gates == []
    after, newest = by_name(compared), "raw.orders.late_rows.few_newest"
    assert (before[newest].outcome, after[newest].outcome, compared.not_compared) == ("caught", "caught", [])
    middle = [name for name in before if "middle" in name]
    assert middle and all(after[name].definition == before[name].definition for name in middle)
    assert all("desc" not in after[name].definition["where"] for name in middle)
    if samples:
        assert by_name(grade(project, config=tmp_path / "old" / "plan.yml", only=newest))[newest].outcome == "caught"
