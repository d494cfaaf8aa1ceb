"""`dyetest incremental` on a project with one unsound model for each bug that people really had, and sound ones."""

import json
import re
import shutil
from xml.etree import ElementTree

import pytest

import dyetest
from bit_by_bit import CAUSES, SOUND
from support import command, files_under, fixture_project, query, text_of


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return fixture_project("loaded_bit_by_bit", tmp_path_factory.mktemp("incremental"))


@pytest.fixture(scope="module")
def results(project):
    before = files_under(project)
    results = dyetest.incremental(project, fail_on_difference=True)
    assert files_under(project) == before
    return results


@pytest.fixture(scope="module")
def models(results):
    return {found.model: found for found in results.incremental}


def test_every_unsound_model_differs_and_no_sound_one_does(models):
    outcomes = dict.fromkeys(CAUSES, "differs") | dict.fromkeys(SOUND, "same")
    assert {name: found.outcome for name, found in models.items()} == outcomes


@pytest.mark.parametrize("name", CAUSES)
def test_a_finding_gives_the_cause_and_its_line(project, models, name):
    found, (cause, on_the_line) = models[name], CAUSES[name]
    assert cause in found.cause
    assert on_the_line in (project / found.file).read_text().splitlines()[found.line - 1]
    assert len(found.loads) == 2


def test_a_finding_gives_the_rows_and_the_served_figure(models):
    twice, first = models["boundary_twice"], models["first_orders"]
    assert (twice.rows_lost, twice.rows_gained, twice.loads) == (0, 1, ["all rows", "the same rows again"])
    assert twice.effect == "Total revenue in rpt_revenue went from 19,620 to 19,683"
    assert (first.rows_changed, first.columns, first.difference.paired) == (6, ["is_first"], 6)
    assert list(models["member_history"].alarms) == ["unique_dim_members_member_id"]


def test_rows_that_the_data_gives_no_sign_of_are_only_limits(models):
    def limits(name):
        return [one.says for one in models[name].tolerances if not one.holds]

    assert limits("merged") == [
        "Rows more than 3 days late are lost.",
        "Changes to old rows are not taken in.",
        "Deleted rows stay.",
    ]
    assert limits("by_load_time") == ["Deleted rows stay."]
    assert limits("on_top") == limits("appended")
    assert limits("ticket_history") == ["A test fails once rows change."]


def test_the_files_tell_the_same_and_show_no_value(project, results):
    folder = project / "target/dyetest"
    assert len(results.failed_gates) == len(CAUSES)
    cases = ElementTree.parse(folder / "junit.xml").findall(".//testcase[@classname='incremental']")
    assert {case.get("name") for case in cases if case.find("system-out") is not None} == set(SOUND)
    assert "failed" in (folder / "summary.md").read_text().splitlines()[0]
    assert not [file.name for file in folder.iterdir() if re.search(r"(receipt|city) \d", text_of(file))]


@pytest.mark.slow
def test_a_promise_counts_and_a_waiver_does_not(project, tmp_path):
    config = {
        "incremental": {"merged": {"late_days": 5}, "whole_days": {"late_days": 1}, "by_id": {"deletes": True}},
        "waivers": [{"model": "coarse_key", "reason": "It is being replaced."}],
    }
    (tmp_path / "dyetest.yml").write_text(json.dumps(config))
    options = ["--config", tmp_path / "dyetest.yml", "--out", tmp_path / "out", "--fail-on-difference"]
    done = command(
        "dyetest", "incremental", "-s", "merged whole_days by_id coarse_key", *options, "--json", cwd=project
    )
    results = dyetest.Results.model_validate_json(done.stdout)
    assert {found.model: (found.outcome, found.waived) for found in results.incremental} == {
        "merged": ("differs", None),
        "by_id": ("differs", None),
        "whole_days": ("same", None),
        "coarse_key": ("differs", "It is being replaced."),
    }
    assert done.returncode == 1 and len(results.failed_gates) == 2
    done = command("dyetest", "incremental", "--only", "coarse_key", *options, cwd=project)
    assert done.returncode == 0 and re.search(r"full refresh +\S", done.stdout)


@pytest.mark.slow
def test_dbt_itself_finds_the_same(project, models, tmp_path):
    results = dyetest.incremental(project, select="part_of_a_day null_key", engine="dbt", out=tmp_path)
    assert [one.model_dump(exclude={"difference"}) for one in results.incremental] == [
        models[name].model_dump(exclude={"difference"}) for name in ("part_of_a_day", "null_key")
    ]


def small(tmp_path, rows, model):
    project = fixture_project("in_microbatches", tmp_path)
    query(project / "fixture.duckdb", f"create or replace table raw.events as {rows}")
    shutil.rmtree(project / "models")
    (project / "models").mkdir()
    (project / "models/raw.yml").write_text("sources: [{name: raw, tables: [{name: events}]}]")
    for name, text in model.items():
        source = "{{ source('raw', 'events') }}"
        (project / f"models/{name}.sql").write_text(
            "{{ config(materialized='incremental') }}" + text.replace("$", source)
        )
    return project


def newer(column, sign=">"):
    return f"{{% if is_incremental() %}} where {column} {sign} (select max({column}) from {{{{ this }}}}) {{% endif %}}"


@pytest.mark.slow
def test_the_first_model_that_differs_is_blamed_and_an_error_is_a_crash(tmp_path):
    rows = "select n as id, date '2025-01-01' + (n // 4)::int as day from range(40) t(n)"
    models = {
        "twice": f"select * from $ {newer('day', '>=')}",
        "below": f"select * from {{{{ ref('twice') }}}} {newer('day')}",
        "broken": f"select id from $ {newer('day').replace('day', 'no_such_day')}",
    }
    found = {one.model: one for one in dyetest.incremental(small(tmp_path, rows, models)).incremental}
    assert {name: one.outcome for name, one in found.items()} == {
        "broken": "crashed",
        "twice": "differs",
        "below": "unknown",
    }
    assert "It reads twice" in found["below"].doubt


@pytest.mark.slow
def test_a_column_that_only_later_rows_bring_is_missing_and_crashes_nothing(tmp_path):
    rows = "select n as id, date '2025-01-01' + (n // 4)::int as day, if(n < 36, 'a', 'b') as sort from range(40) t(n)"
    sorts = "run_query('select distinct sort from ' ~ source('raw', 'events') ~ ' order by 1') if execute else []"
    flags = f"{{% for (one,) in ({sorts}) %}}, sort = '{{{{ one }}}}' as is_{{{{ one }}}}{{% endfor %}}"
    project = small(tmp_path, rows, {"pivoted": f"select id, day {flags} from $ {newer('day')}"})
    (found,) = dyetest.incremental(project).incremental
    assert (found.outcome, found.columns) == ("differs", ["is_b"])
    assert "do not get the is_b" in found.cause


@pytest.mark.slow
def test_a_model_below_a_waived_one_is_judged(tmp_path):
    rows = "select n as id, date '2025-01-01' + (n // 4)::int as day from range(40) t(n)"
    models = {
        "twice": f"select * from $ {newer('day', '>=')}",
        "below": f"select distinct * from {{{{ ref('twice') }}}} {newer('day', '>=')}",
        "empty": f"select * from (from $ where id < 0) {newer('day')}",
    }
    project = small(tmp_path, rows, models)
    (project / "dyetest.yml").write_text("waivers: [{model: twice, reason: It is being replaced.}]")
    found = {one.model: one.outcome for one in dyetest.incremental(project).incremental}
    assert found == {"twice": "differs", "below": "differs", "empty": "unknown"}


@pytest.mark.slow
def test_load_times_before_all_events_and_a_pause_flatter_no_model(tmp_path):
    day, loaded = "date '2025-01-01' + (n // 4 + 20 * (n // 36))::int", "timestamp '2022-01-01' + to_seconds(n)"
    rows = f"select n as id, {day} as day, {loaded} as loaded_at from range(40) t(n)"
    past, recent = "(from $ where day <= current_date)", newer("day").replace("max(day)", "max(day) - 3")
    models = {
        "running": f"select id, day, count(*) over (order by id) as so_far from {past} {newer('day')}",
        "merged": f"{{{{ config(unique_key='id') }}}} from $ {recent}",
    }
    found = {one.model: one for one in dyetest.incremental(small(tmp_path, rows, models)).incremental}
    assert found["running"].outcome == "differs"
    assert found["merged"].tolerances[0].says == "Rows more than 3 days late are lost."


@pytest.mark.slow
@pytest.mark.parametrize(
    ("columns", "outcome"),
    [
        ("date '2025-01-01' + (n // 4)::int as day, timestamp '2025-06-01' as loaded_at", "same"),
        ("timestamp '2025-06-01' as loaded_at", "unknown"),
    ],
)
def test_rows_of_one_load_time_are_not_parted(tmp_path, columns, outcome):
    project = small(tmp_path, f"select n as id, {columns} from range(40) t(n)", {"all": f"from $ {newer('loaded_at')}"})
    results = dyetest.incremental(project, fail_on_difference=True)
    assert [one.outcome for one in results.incremental] == [outcome]
    assert bool(results.failed_gates) == (outcome == "unknown")


@pytest.mark.slow
def test_a_row_that_changed_was_there_since_it_was_created(tmp_path):
    created, lifetime = "timestamp '2025-01-01' + to_days(n::int)", "to_days(5 * (n % 2)::int)"
    rows = f"select n as id, {created} as created_at, {created} + {lifetime} as updated_at from range(30) t(n)"
    project = small(tmp_path, rows, {"opened": f"select id, created_at from $ {newer('created_at')}"})
    assert [one.outcome for one in dyetest.incremental(project).incremental] == ["same"]


@pytest.mark.slow
def test_a_microbatch_model_is_loaded_with_its_lookback(tmp_path):
    (found,) = dyetest.incremental(fixture_project("in_microbatches", tmp_path)).incremental
    assert found.outcome == "same" and found.tolerances[0].says == "Rows up to 1 day late are taken in."


@pytest.mark.slow
def test_a_misspelt_model_is_refused(project, tmp_path):
    with pytest.raises(dyetest.ConfigError, match=r"(?s)--only.*merged"):
        dyetest.incremental(project, only="mergd", select="merged", out=tmp_path)
