"""A few tests, chosen on a project's first ten weeks, stay green later and notice an outage."""

import re
import subprocess

import pytest
import yaml

import dyetest
from dyetest.harness.suggest.choice import Proven, choose, noticed_when_held_out
from dyetest.harness.suggest.proposals import Proposal
from dyetest.harness.suggest.vendoring import MOST_LINES, with_macros
from support import ROOT, command, faults, files_under, fixture_project, grade, query

TODAY = "2025-03-17"
FLAGS = ("--max-faults", 40, "-j", "1", "--vars", f"{{as_of: {TODAY}}}")


def as_of(project, day):
    """The shop's tables as they were on that morning."""
    query(
        project / "fixture.duckdb",
        f"""create table if not exists all_orders as from raw.orders;
        create table if not exists all_items as from raw.items;
        create or replace table raw.orders as from all_orders where ordered_at < '{day}';
        create or replace table raw.items as from all_items where order_id in (select id from raw.orders)""",
    )


@pytest.fixture(scope="module")
def suggested(tmp_path_factory):
    """A project without the package, after `suggest` and then `suggest --write`."""
    project = fixture_project("growing_shop", tmp_path_factory.mktemp("suggest"))
    as_of(project, TODAY)
    before = files_under(project)
    done = command("dyetest", "suggest", *FLAGS, cwd=project)
    assert (done.returncode, files_under(project)) == (0, before), done.stderr
    subprocess.run(["git", "apply", "--check", "-"], input=done.stdout, text=True, cwd=project, check=True)
    written = command("dyetest", "suggest", *FLAGS, "--write", cwd=project)
    results = dyetest.Results.model_validate_json((project / "target/dyetest/results.json").read_text())
    return project, done, written, results


def test_write_applies_what_was_proven_without_a_second_sweep(suggested):
    project, done, written, _ = suggested
    assert "Injecting" in done.stderr and "Injecting" not in written.stderr
    subprocess.run(["git", "apply", "--check", "--reverse", "-"], input=done.stdout, text=True, cwd=project, check=True)


def test_the_diff_is_small_only_adds_and_follows_the_project(suggested):
    project, done, _, results = suggested
    added = done.stdout.split("macros/dyetest.sql")[0]
    assert not re.search(r"^-(?!--)", done.stdout, re.M)
    assert not re.search(r"arguments:|data_tests:|length\(|guest_name", added)
    macros = (project / "macros/dyetest.sql").read_text()
    assert macros.count("\n") <= MOST_LINES and "postgres__" not in macros
    assert added.count("description: ") == len(results.suggestions) <= 15


def test_tests_come_in_order_with_their_total_their_file_and_their_proof(suggested):
    _, done, _, results = suggested
    totals = [found.damage_stopped for found in results.suggestions]
    assert totals == sorted(totals) and totals[-1] > results.score.damage_stopped + 0.3
    [volume] = [found for found in results.suggestions if found.name == "orders_volume_by_store_id"]
    assert (volume.file, volume.periods_tried, volume.lag) == ("models/schema.yml", 35, 0)
    assert {fault.outcome for fault in results.faults if fault.name in volume.catches} == {"missed"}
    assert "silent on 35 later periods" in done.stderr
    assert re.search(r"raw.orders: late data. Tests? [\d, ]+ would notice \d+ of", done.stderr)


@pytest.mark.parametrize("day", [pytest.param("2025-04-09", marks=pytest.mark.slow), "2025-05-26"])
def test_dbt_build_is_green_later(suggested, day):
    as_of(suggested[0], day)
    build = command("dbt", "build", "--vars", f"{{as_of: {day}}}", cwd=suggested[0])
    assert build.returncode == 0 and "WARN=0" in build.stdout and "orders_volume_by_store_id" in build.stdout


def test_next_month_s_outages_turn_a_test_red(suggested, tmp_path):
    as_of(suggested[0], "2025-05-24")
    orders, last = {"input": "raw.orders", "kind": "drop_rows", "cascade": True}, "ordered_at >= '2025-05-23'"
    last_week = "order_id in (select id from raw.orders where ordered_at >= '2025-05-17')"
    outages = faults(
        orders | {"name": "new_store", "where": "store_id = 2 and ordered_at >= '2025-05-21'"},
        orders | {"name": "half_a_day", "where": f"{last} and id % 2 = 0"},
        {
            "name": "items",
            "input": "raw.items",
            "kind": "drop_rows",
            "where": last_week.replace("raw.orders", '"raw.orders"'),
        },
        {"name": "cents", "input": "raw.orders", "kind": "scale", "column": "amount", "factor": 100, "where": last},
    )
    results = grade(suggested[0], config=outages, vars={"as_of": "2025-05-24"}, out=tmp_path)
    assert [(fault.outcome, fault.lag) for fault in results.faults] == [("caught", 0)] * 4
    assert results.suites["all"].false_alarms == 0


@pytest.mark.slow
def test_a_change_since_the_proof_means_a_new_one_within_the_limits_given(tmp_path):
    project = fixture_project("growing_shop", tmp_path)
    as_of(project, TODAY)
    (project / "dyetest.yml").write_text("waivers: [{input: raw.orders, column: amount, reason: Checked elsewhere.}]")
    options, notes = {"max_faults": 14, "jobs": 1, "max_tests": 1, "only_input": "raw.orders"}, []
    first = dyetest.suggest(project, **options).results
    assert {fault.input for fault in first.faults} == {"raw.orders"}
    assert [found.name for found in first.suggestions] == ["orders_volume_by_store_id"]
    (project / "models" / "more.sql").write_text("select 1 as one")
    dyetest.suggest(project, write=True, on_progress=lambda progress: notes.append(progress.step), **options)
    assert "models/more.sql changed" in notes[0] and "Injecting" in notes


@pytest.mark.slow
def test_a_package_s_source_is_tested_on_the_staging_model_with_the_tests_that_the_project_has(tmp_path):
    project = fixture_project("growing_shop", tmp_path)
    files = {
        "packages.yml": f"packages: [{{local: '{ROOT}'}}, {{local: loader}}, {{local: dbt_utils}}]",
        "dbt_packages/loader/dbt_project.yml": "name: loader",
        "dbt_packages/loader/models/sources.yml": "sources: [{name: raw, tables: [{name: orders}]}]",
        "dbt_packages/dbt_utils/dbt_project.yml": "name: dbt_utils",
        "dbt_packages/dbt_utils/macros/range.sql": """
            {% test accepted_range(model, column_name, min_value, max_value, inclusive=true) %}
            select 1 from {{ model }} where {{ column_name }} not between {{ min_value }} and {{ max_value }}
            {% endtest %}""",
        "models/schema.yml": "models: [{name: sales}]",
        "models/sales.sql": """select id, store_id, ordered_at as sold_at, cast(amount as double) as total
            from {{ source('raw', 'orders') }}""",
    }
    for name, text in files.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)
    (project / "dbt_packages" / "dyetest").symlink_to(ROOT)
    query(project / "fixture.duckdb", "alter table raw.orders alter amount type varchar")
    cents = {"name": "cents", "input": "raw.orders", "kind": "scale", "column": "amount", "factor": 100}
    done = dyetest.suggest(project, write=True, config=faults(cents), max_faults=8, jobs=1)
    assert (done.files, {found.lag for found in done.results.suggestions}) == (["models/schema.yml"], {1})
    [sales] = yaml.safe_load((project / "models/schema.yml").read_text())["models"]
    assert sales["data_tests"][0]["dyetest.usual_volume"]["arguments"]["period"] == "sold_at"
    assert (sales["columns"][0]["name"], *sales["columns"][0]["data_tests"][0]) == ("total", "dbt_utils.accepted_range")


@pytest.mark.parametrize("adapter", ["duckdb", "postgres", "spark"])
def test_copied_macros_bring_all_that_they_call(adapter):
    tests = [file.stem for file in (ROOT / "tests" / "generic").glob("*.sql")]
    text = with_macros("", tests, adapter)
    defined = set(re.findall(r"\{%-? (?:macro|test) (\w+)\(", text))
    assert set(re.findall(r"\b(?:test_)?(dyetest_\w+)\(", text)) <= defined
    assert all(
        {f"default__{name}", f"{adapter}__{name}"} & defined for name in re.findall(r"dispatch\('(\w+)'\)", text)
    )
    assert not re.search(r"dyetest\.\w", text)
    assert with_macros(text, tests, adapter) == text


def test_the_choice_goes_by_damage_and_is_measured_on_faults_that_it_has_not_seen():
    def proven(test, *noticed):
        return Proven(Proposal("t", test, test, test), dict.fromkeys(noticed, 0))

    rivals = [
        proven("small", "a", "b", "c"),
        proven("ours", "d", "e"),
        proven("not_null", "d", "e"),
        proven("one", "f"),
        proven("tiny", "g"),
    ]
    worth = {"a": 0.2, "b": 0.2, "c": 0.2, "d": 1, "e": 1, "f": 0.9, "g": 0.1}

    def chosen(most, fits=lambda proposals: True):
        return [one.proposal.test for one in choose(rivals, worth, most, fits)]

    assert (chosen(15), chosen(1)) == (["not_null", "one", "small"], ["not_null"])
    assert chosen(15, lambda proposals: proposals[-1].test != "one") == ["not_null", "small"]
    assert noticed_when_held_out(rivals, worth, 15, lambda proposals: True) == set("abcde")
