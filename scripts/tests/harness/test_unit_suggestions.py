"""`dyetest suggest --unit-tests` writes small tests of made-up rows, which dbt passes today and fails on the slips."""

import re
import subprocess

import pytest
import yaml
from forked_dbt import forked_dbt

import dyetest
from support import command, files_under, fixture_project, query

pytestmark = pytest.mark.slow

OWED = """
select load_id, driver, paid_by is null and weighed_at < {{ dbt.current_timestamp() }} as is_owed,
    upper(driver) as label
from {{ source('raw', 'loads') }}
where coalesce(kilos, 0) >= 0
"""


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    project = fixture_project("edited_by_hand", tmp_path_factory.mktemp("units"))
    query(
        project / "fixture.duckdb",
        "alter table raw.loads add driver varchar; alter table raw.loads add paid_by varchar;"
        "update raw.loads set driver = 'Zelda Quill ' || load_id, load_id = load_id + 70707000",
    )
    (project / "models/owed.sql").write_text(OWED)
    schema = project / "models/schema.yml"
    schema.write_text(schema.read_text().replace("[0, 1, 3, 4, 7]", str([70707000 + n for n in (0, 1, 3, 4, 7)])))
    done = command("dyetest", "suggest", "--unit-tests", "--write", "--jobs", 1, cwd=project)
    assert done.returncode == 0, done.stderr
    results = dyetest.Results.model_validate_json((project / "target/dyetest/results.json").read_text())
    files = (yaml.safe_load(file.read_text()) for file in project.glob("models/*.yml"))
    tests = {test["name"]: test for content in files for test in content["unit_tests"]}
    return project, done.stdout, results, [tests[one.name] for one in results.suggestions]


def test_they_are_small_state_their_rule_and_hold_no_real_value(written):
    _, printed, results, tests = written
    assert results.suggestions[-1].damage_stopped > 0.9 > 0.5 > results.score.damage_stopped
    assert "Rows of prices are matched on harvest." in "".join(test["description"] for test in tests)
    assert all(len(given["rows"]) <= 8 for test in tests for given in test["given"] if "format" not in given)
    assert all(test["expect"]["rows"] for test in tests)
    assert not re.search("zelda|quill|70707", str(tests), re.I)
    assert "what each model does today, which may be wrong" in printed


def test_they_pin_the_clock_and_the_kind_of_run_and_make_up_what_the_data_lacks(written):
    _, _, results, tests = written
    overrides = {
        (test["model"], *item) for test in tests for item in test.get("overrides", {"macros": {}})["macros"].items()
    }
    assert {("daily", "is_incremental", True), ("daily", "is_incremental", False)} <= overrides
    assert ("owed", "dbt.current_timestamp") in {one[:2] for one in overrides}
    caught = {name for one in results.suggestions for name in one.catches}
    unexercised = {one.story for one in results.mutants if one.outcome == "inert" and one.name in caught}
    assert {"with `kilos` instead of `coalesce(kilos, 0)`", "with `kilos >= 0` instead of `kilos > 0`"} <= unexercised


def test_plain_dbt_passes_them_after_a_rewrite_and_fails_each_on_its_slip(written):
    project, _, results, _ = written
    patches = {one.name: one.patch.encode() for one in results.mutants}
    with forked_dbt() as dbt:
        dbt(project, "parse")
        dbt(project, "run")
        for found in results.suggestions[:4]:
            subprocess.run(["git", "apply"], input=patches[found.catches[0]], cwd=project, check=True)
            printed = dbt(project, "test", "--select", found.name)
            subprocess.run(["git", "apply", "--reverse"], input=patches[found.catches[0]], cwd=project, check=True)
            assert "FAIL 1" in printed, printed
        model = project / "models/payments.sql"
        before = model.read_text()
        model.write_text(
            "with prices as (select *, {{ in_euros('cents') }} as euros from {{ source('raw', 'prices') }})\n"
            "select load_id, grower_id, method, ifnull(kilos * euros, 0) as amount\n"
            "from prices right join {{ ref('weighed') }} using (harvest, grower_id) order by amount desc"
        )
        printed = dbt(project, "build")
        model.write_text(before)
    assert "ERROR=0" in printed and all(re.search(rf"PASS \w+::{one.name} ", printed) for one in results.suggestions), (
        printed
    )


def test_a_second_write_changes_nothing(written):
    before = files_under(written[0] / "models")
    (written[0] / "target/dyetest/suggestions.json").unlink()
    assert dyetest.suggest(written[0], unit_tests=True, write=True, jobs=1, select="payments").files == []
    assert files_under(written[0] / "models") == before


def test_a_models_first_test_fails_on_slips_that_were_not_tried(tmp_path):
    project = fixture_project("edited_by_hand", tmp_path)
    sql = """
        select grower_id, sum(kilos) as kilos, count(*) as loads, min(weighed_at) as first_weighed
        from {{ source('raw', 'loads') }} group by grower_id"""
    (model := project / "models/growers_totals.sql").write_text(sql)
    suggested = dyetest.suggest(project, unit_tests=True, write=True, jobs=1, select="growers_totals", max_mutants=1)
    assert [one.name for one in suggested.results.suggestions] == ["growers_totals_calculates_its_columns"]
    with forked_dbt() as dbt:
        for right, wrong in [
            ("sum(", "max("),
            ("sum(", "sum(distinct "),
            ("min(", "max("),
            ("(*)", "(distinct kilos)"),
        ]:
            model.write_text(sql.replace(right, wrong))
            assert "FAIL 1" in dbt(project, "test", "--select", "growers_totals"), wrong
