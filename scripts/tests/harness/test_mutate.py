"""`dyetest mutate` on a project with a loop, a macro, an ephemeral model, an incremental one and unit tests."""

import json
import subprocess
from xml.etree import ElementTree

import pytest

import dyetest
from dyetest.harness.scoring.gates import load_results
from support import command, files_under, fixture_project, query

HARVEST = "payments.drop_condition.harvest_harvest_fa28"
INNER = "payments.inner_join.left_join_source_raw_prices_as_p_cc65"


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    project = fixture_project("edited_by_hand", tmp_path_factory.mktemp("mutate"))
    # As an editor on Windows saves it.
    file = project / "models/payments.sql"
    file.write_bytes(file.read_bytes().rstrip().replace(b"\n", b"\r\n"))
    files = files_under(project)
    done = command("dyetest", "mutate", "--jobs", 1, "--verify", 2, "--fail-under", 0.9, cwd=project)
    assert (done.returncode, files_under(project)) == (1, files), done.stderr
    return project, load_results(project / "target/dyetest"), done.stdout


def told(results, story):
    (found,) = (mutant for mutant in results.mutants if mutant.story.startswith(story))
    return found


def test_a_miss_has_its_place_and_its_damage(graded):
    _, results, printed = graded
    found = told(results, "without `and l.harvest = p.harvest`")
    assert (found.name, found.file, found.line, found.outcome) == (HARVEST, "models/payments.sql", 6, "missed")
    assert found.changed == ["payments", "by_grower"] and found.damage > 0.9
    assert (
        "models/payments.sql:6: without `and l.harvest = p.harvest`, total bank_amount in by_grower went from "
        "2,056 to 6,120, and no test noticed." in printed
    )
    assert len(printed.splitlines()) < 30
    assert results.verified == 2 and len(results.failed_gates) == 1


def test_every_patch_applies_and_can_be_taken_back(graded):
    project, results, _ = graded
    for mutant in results.mutants:
        before = (project / mutant.file).read_bytes()
        for arguments, is_as_before in (([], False), (["--reverse"], True)):
            subprocess.run(["git", "apply", *arguments], input=mutant.patch.encode(), cwd=project, check=True)
            assert ((project / mutant.file).read_bytes() == before) == is_as_before


def test_unit_tests_run_on_the_mutated_sql_and_win_a_tie(graded):
    _, results, printed = graded
    tie = told(results, "with `max(load_id)`")
    assert (tie.outcome, tie.detector, tie.lag, len(tie.fired)) == (
        "caught",
        "the_first_load_has_the_lowest_number",
        0,
        2,
    )
    assert told(results, "with an inner join").fired == ["a_grower_with_no_price_is_listed"]
    assert [test.name for test in results.unit_tests if test.verdict == "never_fired"] == ["no_loads_make_no_days"]
    assert "These unit tests failed on no mutant of their model: no_loads_make_no_days." in printed


def test_an_ephemeral_model_is_mutated_in_its_readers(graded):
    found = told(graded[1], "with `status` instead of `lower(status)`")
    assert (found.model, found.outcome, found.lag) == ("weighed", "caught", 2)


def test_an_edit_in_a_loop_changes_every_turn_and_an_unused_branch_gets_none(graded):
    results = graded[1]
    found = told(results, "without `method = '{{ method }}'`")
    assert {one.column for one in found.impact} == {"cash_amount", "bank_amount"}
    assert {mutant.line for mutant in results.mutants if mutant.model == "by_grower"} == {4, 9}
    shares = {model.name: model.not_mutated for model in results.mutated_models}
    assert 0.1 < shares.pop("payments") < 0.4 and set(shares.values()) == {0}


def test_an_incremental_branch_is_judged_after_a_series_of_loads(graded):
    results = graded[1]
    skipping, coarse = told(results, "with `cast(weighed_at as date) > ("), told(results, "without `day` in")
    assert (skipping.outcome, skipping.build, skipping.changed) == ("missed", "series", ["daily"])
    assert (coarse.outcome, coarse.build, coarse.row_counts["daily"]) == ("missed", "next_load", 5)
    assert told(results, "without `where cast(weighed_at").outcome == "inert"


def test_inert_mutants_are_counted_apart_and_none_crashes(graded):
    project, results, _ = graded
    assert query(project / "fixture.duckdb", "select min(kilos) from raw.loads") == [(100,)]
    assert told(results, "without `and kilos > 0`").outcome == "inert"
    outcomes = results.suites["all"].outcomes
    assert outcomes.keys() == {"caught", "missed", "inert"}
    assert results.score.scored == outcomes["caught"] + outcomes["missed"]
    assert sum(model.score.scored for model in results.mutated_models) == results.score.scored


def test_the_files_for_ci_tell_of_mutants(graded):
    folder = graded[0] / "target/dyetest"
    assert "`models/payments.sql:6`: without `and l.harvest = p.harvest`" in (folder / "summary.md").read_text()
    cases = {case.get("name") for case in ElementTree.parse(folder / "junit.xml").iter("testcase")}
    assert {mutant.name for mutant in graded[1].mutants} < cases
    fields = json.loads((folder / "results.json").read_text())["mutants"][0].keys()
    assert fields >= {"name", "model", "operator", "file", "line", "story", "patch", "detector", "impact", "damage"}


def test_a_pull_request_that_drops_a_unit_test_and_adds_sql_fails_its_gates(graded, tmp_path):
    project = fixture_project("edited_by_hand", tmp_path)
    schema, model = project / "models/schema.yml", project / "models/payments.sql"
    schema.write_text(
        schema.read_text().replace("    model: payments", "    model: payments\n    config: {enabled: false}")
    )
    model.write_text("-- What each load earns.\n" + model.read_text() + "where l.kilos != 184\n")
    config = dyetest.Config(waivers=[{"mutant": "payments.scale.*", "reason": "Reviewed"}])
    old = graded[0] / "target/dyetest"
    results = dyetest.mutate(project, select="payments", against=old, fail_on_new_risk=True, config=config, jobs=1)
    assert {mutant.model for mutant in results.mutants} == {"payments"}
    assert f"{INNER} is now missed in the suite all" in results.failed_gates[0]
    assert [risk.says.split(".  ")[0][:43] for risk in results.new_risks] == [
        "The new SQL at models/payments.sql:8 passes"
    ]
    assert [mutant.operator for mutant in results.mutants if mutant.waived] == ["scale"]
    assert len(results.new_exemptions) == 1


@pytest.mark.slow
def test_one_mutant_shows_its_patch_and_a_wrong_name_gets_the_right_one(graded):
    done = command("dyetest", "mutate", "--only", HARVEST, "--engine", "dbt", cwd=graded[0])
    assert "\n-    and l.harvest = p.harvest\n" in done.stdout and "by_grower: 4 rows removed" in done.stdout
    with pytest.raises(dyetest.ConfigError, match=f"Did you mean '?{HARVEST}"):
        dyetest.mutate(graded[0], only=HARVEST[:-1])


def test_results_of_the_other_command_are_no_baseline(graded):
    with pytest.raises(dyetest.ConfigError, match="needs the results of `dyetest run`"):
        dyetest.run(graded[0], against=graded[0] / "target/dyetest")


@pytest.mark.slow
def test_a_sample_hides_no_mutant_and_a_stopped_run_is_resumed(graded, tmp_path):
    def stop_after_five(progress):
        if progress.done == 5:
            raise KeyboardInterrupt

    options = {"select": "weighed payments", "sample": 10, "jobs": 1, "out": tmp_path}
    with pytest.raises(dyetest.Interrupted) as stopped:
        dyetest.mutate(graded[0], on_progress=stop_after_five, **options)
    assert len(stopped.value.results.mutants) == 5
    results = dyetest.mutate(graded[0], resume=True, **options)
    whole = {one.name: (one.outcome, one.detector) for one in graded[1].mutants if one.model in options["select"]}
    assert results.sample and {one.name: (one.outcome, one.detector) for one in results.mutants} == whole
