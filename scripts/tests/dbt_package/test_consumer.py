"""A project that installs the package: each generic test passes on good data and names what is wrong in bad."""

import json
import shutil

import duckdb
import pytest

from dyetest import ConfigError
from dyetest.dbt.macros import package
from support import ROOT, command, consumer_project

pytestmark = pytest.mark.slow


def dbt(project, *arguments):
    return command("dbt", *arguments, cwd=project, DYETEST_REPOSITORY=str(ROOT))


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    project = tmp_path_factory.mktemp("consumer") / "shop"
    shutil.copytree(ROOT / "scripts/tests/projects/package_consumer", project)
    assert dbt(project, "deps").returncode == 0
    built = dbt(project, "build", "--store-failures", "--vars", "{dyetest_today: 2026-03-31}")
    assert "Deprecat" not in built.stdout
    results = json.loads((project / "target/run_results.json").read_text())["results"]
    return project, results


@pytest.fixture(scope="module")
def failures(shop):
    """Each test's failing rows, by its name."""
    project, results = shop
    tests = [result for result in results if result["unique_id"].startswith("test.")]
    with duckdb.connect(project / "shop.duckdb", read_only=True) as db:
        return {
            test["unique_id"].split(".")[2]: db.execute(f"from {test['relation_name']} order by all").fetchall()
            for test in tests
            if test["status"] in ("pass", "fail")
        }


def places(rows):
    return [row[:2] for row in rows]


def test_a_consumer_gets_nothing_of_the_warehouse(shop):
    _, results = shop
    assert {result["unique_id"].split(".")[1] for result in results} == {"shop"}
    assert [result["message"] for result in results if result["status"] not in ("success", "pass", "fail")] == []


def test_a_project_with_the_old_test_syntax_can_use_it(tmp_path):
    with consumer_project("package_consumer", tmp_path) as project:
        settings = project / "dbt_project.yml"
        settings.write_text(settings.read_text().replace("arguments_property: true", "arguments_property: false"))
        old = "models: [{name: odd, tests: [{dyetest.satisfies: {name: in_order, condition: b > a}}]}]"
        (project / "models/tests.yml").write_text(old)
        assert "FAIL 1 in_order" in command("dbt", "build", "--select", "odd", cwd=project).stdout


@pytest.mark.parametrize("test", sorted(path.stem for path in ROOT.glob("tests/generic/*.sql")))
def test_each_test_passes_on_good_data_and_fires_on_bad(shop, failures, test):
    project, _ = shop
    nodes = json.loads((project / "target/manifest.json").read_text())["nodes"].values()
    names = [node["name"] for node in nodes if node.get("test_metadata", {}).get("name") == test]
    assert {bool(failures[name]) for name in names if name.startswith("good_")} == {False}
    assert {bool(failures[name]) for name in names if name.startswith("bad_")} == {True}


def test_an_empty_table_fails(failures):
    empty = {name: rows for name, rows in failures.items() if name.startswith("empty_")}
    assert len(empty) == 12
    assert all(len(rows) == 1 for rows in empty.values())


def test_a_dry_run_fails_only_on_columns(shop, tmp_path):
    project = shutil.copytree(shop[0], tmp_path / "shop", symlinks=True)
    selected = ["+journal", "empty", "bad_columns", "bad_number"]
    dbt(project, "build", "--empty", "--select", *selected)
    results = json.loads((project / "target/run_results.json").read_text())["results"]
    red = {one["unique_id"].split(".")[2]: one["status"] for one in results if one["status"] not in ("success", "pass")}
    assert red == {"bad_columns": "fail", "bad_number": "fail"}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("bad_volume", [("north", "2026-03-27"), ("south", "2026-03-27"), ("south", "2026-03-30")]),
        ("latest_volume", [("south", "2026-03-30")]),
        ("accepted_volume", [("south", "2026-03-30")]),
        ("bad_usual_volume", [("(all)", "2026-03-27")]),
        ("bad_usual_average", [("(all)", "2026-03-18"), ("north", "2026-03-18")]),
        ("bad_keeping_up", [("(all)", "2026-03-27")]),
        ("bad_gaps", [("(all)", "2026-03-27")]),
        ("bad_fresh", [("south", "2026-03-29")]),
        ("bad_format", [("999", "2026-03-12")]),
        ("north_format", []),
        ("north_columns", []),
        ("wrapping_counter", [("00405", "2026-03-25")]),
        ("bad_missing", [("default number", "2026-03-19"), ("default text", "2026-03-15"), ("null", "2026-03-14")]),
        (
            "bad_mix",
            [("(null)", "2026-03-14"), ("card", "2026-03-16"), ("cash", "2026-03-16"), ("n/a", "2026-03-15")],
        ),
        ("bad_reconciled", [("north", "sum(amount)"), ("south", "sum(amount)")]),
        ("tolerant_reconciled", []),
        ("good_balance", []),
        ("good_debits_less_credits", []),
        ("good_balanced_average", []),
        ("good_balanced_days", []),
        ("bad_columns", [("till", "number"), ("total", "number")]),
        ("bad_number", [("total", "a number")]),
        ("short_history", []),
        ("hour_gaps", [("(all)", "2026-03-02 00:00")]),
        ("week_gaps", [("(all)", "2026-03-09"), ("(all)", "2026-03-23"), ("(all)", None)]),
        ("quarter_gaps", [("(all)", "2026-04"), ("(all)", None)]),
        ("future_row", [("(all)", "2026-03-16")]),
        ("quoted_group", []),
        ("unknown_group", [("417", None)]),
        ("accepted_range", [("North", None), ("north", "2026-03-29"), ("north", "2026-03-30")]),
        ("accepted_level", [("north", "2026-03-29")]),
        ("zoned_gaps", [("north", "2026-03-29 02:00")]),
        ("blank_rule", [("max(discount) > 0", 3)]),
        ("blank_metric", [("(all)", None)]),
        ("only_future", [("(all)", None)]),
    ],
)
def test_a_failure_says_where(failures, name, expected):
    assert places(failures[name]) == expected


def test_a_failing_row_gives_the_range_and_the_score(failures):
    group, period, metric, observed, low, high, score, open_since = failures["bad_level"][0]
    assert (group, period, metric, open_since) == ("north", "2026-03-18", "sum(amount)", "2026-03-18")
    assert 900 < low < 1050 < high < 1200 and 100_000 < observed < 110_000 and score > 100


def test_a_failing_row_says_since_when(failures):
    assert [(row[1], row[-1]) for row in failures["open_incident"]] == [
        (f"2026-03-{day}", "2026-03-17") for day in range(17, 31)
    ]
    assert failures["old_incident"] == failures["open_incident"][-1:]


def test_a_lower_sensitivity_widens_the_range(failures):
    assert ("north", "2026-03-18") not in places(failures["insensitive_level"])


def test_a_group_without_a_value_is_an_anomaly(failures):
    assert ("south", "2026-03-30", "sum(amount)", None) in [row[:4] for row in failures["bad_level"]]


def test_zero_is_a_value(failures):
    assert ("00415", "2026-03-19", "sum(amount)", 0) in [row[:4] for row in failures["bad_entity_level"]]
    assert len(failures["bad_rule"]) == 1


def test_leading_zeros_make_another_entity(failures):
    early = [place for place in places(failures["bad_entities"]) if place[1] < "2026-03-27"]
    assert early == [("00417", "2026-03-12"), ("417", "2026-03-13")]
    assert {period for _, period in places(failures["most_entities"])} == {"2026-03-27"}


def test_a_counter_that_falls_stalls_or_leaps(failures):
    found = [row[:3] for row in failures["bad_counter"]]
    assert ("00402", "2026-03-20", "fall of receipts") in found
    assert ("00403", "2026-03-22", "stall of receipts") in found
    assert ("00419", "2026-03-24", "leap of receipts") in found
    assert {period for _, period in places(failures["most_counters"])} == {"2026-03-24", "2026-03-25"}


def test_a_changed_detail_is_named(failures):
    assert ("00401", "2026-03-14", "payment from card to (null)") in [row[:3] for row in failures["bad_details"]]


def test_null_does_not_slip_through_a_condition(failures):
    assert [row[2:4] for row in failures["null_fails"]] == [(3, None)]
    assert [row[2:4] for row in failures["null_in_list"]] == [(3, None)]
    assert failures["null_allowed"] == []


def test_a_consumer_is_not_held_to_the_samples_date(shop, failures):
    project, _ = shop
    assert "FAIL 2" in dbt(project, "test", "--select", "good_fresh").stdout
    assert "current_timestamp" in next(project.glob("target/compiled/**/good_fresh.sql")).read_text()


@pytest.mark.parametrize("test", ["outage_in_window", "gap_in_window"])
def test_latest_sees_a_gap_that_began_earlier_despite_a_row_in_the_future(failures, test):
    assert ("(all)", "2026-03-20") in places(failures[test])


def test_a_percentage_is_no_share():
    assert package().share("tolerance", "0.05") == "0.05"
    with pytest.raises(ConfigError, match=r"tolerance is '5'\. Use a share below 1"):
        package().share("tolerance", 5)
