"""A few tests, chosen on a project's first ten weeks, stay green later and notice an outage."""

import re
import shutil
import subprocess

import pytest
import yaml
from forked_dbt import forked_dbt

import dyetest
from dyetest.harness.suggest.choice import Proven, choose, noticed_when_held_out
from dyetest.harness.suggest.proposals import Proposal
from dyetest.harness.suggest.vendoring import with_macros
from screenshot import chromium, open_browser
from support import ROOT, TESTS, command, faults, files_under, fixture_project, grade, long, needs, query

pytestmark = pytest.mark.slow

TODAY = "2025-03-17"
TIERS = ("gold", "plain", "child")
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
    assert not re.search(r"^-(?!--)", done.stdout, re.M)
    assert not re.search(r"arguments:|data_tests:|length\(|guest_name", done.stdout)
    own_sql = [file.read_text() for file in project.glob("tests/*.sql")]
    assert sum(text.count("\n") for text in own_sql) <= 150 and not (project / "macros").exists()
    assert done.stdout.count("description: ") + len(own_sql) == len(results.suggestions) <= 15


def test_a_second_write_changes_nothing(suggested):
    before = files_under(suggested[0])
    again = command("dyetest", "suggest", *FLAGS, "--write", cwd=suggested[0])
    assert "there is nothing to add" in again.stderr and files_under(suggested[0]) == before


def test_tests_come_in_order_with_their_total_their_file_and_their_proof(suggested):
    _, done, _, results = suggested
    totals = [found.damage_stopped for found in results.suggestions]
    assert totals == sorted(totals) and totals[-1] > results.score.damage_stopped + 0.3
    [volume] = [found for found in results.suggestions if found.name == "orders_volume_by_store_id"]
    assert (volume.file, volume.periods_tried, volume.lag) == ("tests/orders_volume_by_store_id.sql", 35, 0)
    assert {fault.outcome for fault in results.faults if fault.name in volume.catches} == {"missed"}
    assert "silent on 35 later periods" in done.stderr
    closed = {name for found in results.suggestions for name in found.catches}
    shares = [(len(closed & {*one.faults}), len(one.faults)) for one in results.findings if not one.is_cosmetic]
    told = re.findall(r"would notice (\d+) of (\d+)", done.stderr)
    assert [(int(some), int(whole)) for some, whole in told] == [share for share in shares if share[0]]
    assert re.search(r"raw.orders: late data. Tests? [\d, ]+ would notice \d+ of", done.stderr)


@pytest.mark.parametrize("day", [*long("2025-04-09"), "2025-05-26"])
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


def test_a_load_that_resumes_after_a_pause_fails_no_test_of_periods_singular_or_generic(suggested, tmp_path):
    project = shutil.copytree(suggested[0], tmp_path / "project")
    as_of(project, "2025-05-24")
    query(
        project / "fixture.duckdb",
        """delete from raw.orders where ordered_at between '2025-04-01' and '2025-05-22';
        delete from raw.items where order_id not in (select id from raw.orders)""",
    )
    generic = {
        "usual_volume": {"by": "store_id"},
        "usual_average": {"column_name": "amount"},
        "keeps_up_with": {"column_name": "id", "to": "source('raw', 'orders')", "field": "id"},
        "is_fresh": {"max_age": 1},
    }
    daily = {"period": "ordered_at", "grain": "day"}
    tests = [{f"dyetest_{test}": {"name": test, "arguments": daily | own}} for test, own in generic.items()]
    (project / "macros").mkdir()
    (project / "macros/ours.sql").write_text(with_macros("", list(generic), "duckdb"))
    (project / "models/amounts.sql").write_text("select * from {{ source('raw', 'orders') }}")
    (project / "models/amounts.yml").write_text(yaml.safe_dump({"models": [{"name": "amounts", "tests": tests}]}))
    build = command("dbt", "build", "--vars", "{as_of: 2025-05-24}", cwd=project)
    passed = set(re.findall(r"PASS (\w+) ", build.stdout))
    assert passed >= {*generic, *(found.name for found in suggested[3].suggestions)}, build.stdout


def test_each_suggestion_can_be_copied_from_the_page_to_where_it_says(suggested, tmp_path):
    needs(chromium(), "Chromium on PATH")
    with open_browser() as browser:
        page = browser.new_page()
        page.goto((suggested[0] / "target/dyetest/report.html").as_uri())
        items = [
            [
                (paste.locator("p").inner_text(), paste.locator("pre").text_content())
                for paste in item.locator(".paste").all()
            ]
            for item in page.locator("#suggestion-list > ol > li").all()
        ]
    project = fixture_project("growing_shop", tmp_path)
    as_of(project, TODAY)
    schema = (project / "models/schema.yml").read_text().splitlines(keepends=True)
    assert len(items) == len(suggested[3].suggestions) > 4
    with forked_dbt() as dbt:
        dbt(project, "parse")
        for [(where, text)], found in zip(items, suggested[3].suggestions, strict=True):
            file, line = re.fullmatch(
                r"(?:Save this as|In) ([^\s,:]+)(?::|, put this below line (\d+),.*)", where
            ).groups()
            (project / file).parent.mkdir(exist_ok=True)
            lines = [*schema[: int(line)], text, *schema[int(line) :]] if line else [text]
            (project / file).write_text("".join(lines))
            printed = dbt(project, "build", "--vars", f"{{as_of: {TODAY}}}")
            assert f"PASS {found.name} " in printed and "ERROR=0" in printed, printed
            (project / "models/schema.yml").write_text("".join(schema))


def test_seeds_that_stand_in_for_sources_get_no_test_and_orphans_lead(tmp_path):
    files = {
        "dbt_project.yml": "{name: library, profile: fixture}",
        "profiles.yml": (TESTS / "projects/base/profiles.yml").read_text(),
        "packages.yml": "packages: [{local: loader}]",
        "dbt_packages/loader/dbt_project.yml": "name: loader",
        "dbt_packages/loader/models/sources.yml": "sources: [{name: main, tables: [{name: loans}, {name: members}]}]",
        "dbt_packages/loader/models/fees.sql": "select tier, sum(fee) as revenue from {{ source('main', 'loans') }} "
        "join {{ source('main', 'members') }} using (member_id) group by 1",
        "seeds/members.csv": "member_id,tier,yearly_fee\n" + "".join(f"{n},{TIERS[n % 3]},5\n" for n in range(9)),
        "seeds/loans.csv": "loan_id,member_id,fee\n"
        + "".join(f"{n},{n % 9 if n > 2 else 99},{1 + n % 7}\n" for n in range(90)),
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    done = dyetest.suggest(tmp_path, max_faults=30, jobs=1)
    assert done.results.nearly_met == ["3 of 90 loans have no member today, and the join in fees.sql loses them."]
    assert done.files and all(file.startswith("tests/") for file in done.files)
    assert "source('main', 'loans')" in done.diff and "ref(" not in done.diff
    assert not [one.name for one in done.results.suggestions if one.input == "main.members" and one.is_learned]
    still_open = [
        one for one in done.results.findings if not one.is_cosmetic and {*one.faults} & {*done.results.uncaught}
    ]
    assert still_open and all(one.why_open for one in still_open)


def test_a_value_with_a_quote_is_listed_and_macros_are_copied_when_asked_for(tmp_path):
    project = fixture_project("growing_shop", tmp_path)
    as_of(project, TODAY)
    query(
        project / "fixture.duckdb",
        "alter table raw.orders add kind varchar; update raw.orders set kind = ['to go', 'chef''s table'][1 + id % 2]",
    )
    (project / "models/kinds.sql").write_text(
        "select sum(amount) as revenue from {{ source('raw', 'orders') }} where kind = 'to go'"
    )
    new = {"name": "new", "input": "raw.orders", "kind": "new_category", "column": "kind", "where": "id % 3 = 0"}
    cents = {"name": "cents", "input": "raw.orders", "kind": "scale", "column": "amount", "factor": 100}
    done = dyetest.suggest(project, config=faults(new, cents), max_faults=2, jobs=1, copy_macros=True)
    assert "chef''s table" in done.diff and done.files == ["macros/dyetest.sql", "models/schema.yml"]
    assert sorted(name for one in done.results.suggestions for name in one.catches) == ["cents", "new"]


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
