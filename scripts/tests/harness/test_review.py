"""`dyetest review` tells what a pull request did, and stays quiet about one that did nothing."""

import re

import pytest

import dyetest
from dyetest.harness.scoring.gates import load_results
from pull_requests import commit, edit, git, under_review
from support import command, files_under, query

DAILY = """{{ config(materialized='incremental', unique_key='ordered_on', incremental_strategy='delete+insert') }}
select ordered_on, sum(cents) as cents from {{ source('raw', 'orders') }}
{% if is_incremental() %} where ordered_on >= (select max(ordered_on) from {{ this }}) {% endif %}
group by 1
"""


@pytest.fixture
def project(tmp_path):
    return under_review(tmp_path)


def review(project, **options):
    return dyetest.review(project, jobs=1, **options)


@pytest.fixture(scope="module")
def bad(tmp_path_factory):
    project = under_review(tmp_path_factory.mktemp("bad"))
    git(project, "checkout", "-qb", "change")
    edit(project / "models/paid.sql", "where status = 'paid'", "where cents > 0")
    commit(project)
    edit(project / "models/dim_customers.sql", "left join", "inner join")
    edit(project / "models/schema.yml", "[not_null]", "[]")
    (project / "models/tips.sql").write_text(
        "select ordered_on, sum(tip) as tips from {{ source('raw', 'orders') }} group by 1"
    )
    before = files_under(project.parent)
    done = command("dyetest", "review", "--fail-on-new-risk", cwd=project)
    assert files_under(project.parent) == before
    return project, done, load_results(project / "target/dyetest")


@pytest.mark.slow
def test_changed_figures_are_told_with_their_rows_and_their_cause(bad):
    project, done, results = bad
    ((paid, every),) = query(
        project / "fixture.duckdb", "select sum(cents) filter (status = 'paid') / 100, sum(cents) / 100 from raw.orders"
    )
    figures = {(one.model, one.column, one.measure): (one.before, one.after) for one in results.figures}
    assert figures["fct_revenue", "revenue", "sum"] == pytest.approx((paid, every))
    assert figures["dim_customers", None, "rows"] == (40, 37)
    rows = {one.model: one for one in results.review.changed_rows}
    assert (rows["fct_revenue"].rows_added, rows["fct_revenue"].rows_changed, rows["fct_revenue"].caused_by) == (
        36,
        0,
        ["paid"],
    )
    assert (rows["dim_customers"].rows_lost, rows["dim_customers"].caused_by) == (3, ["paid", "dim_customers"])
    assert re.fullmatch(r"It moved most in 2025-0\d, from .*", rows["fct_revenue"].moved_most)
    first = "\n".join(done.stdout.splitlines()[:10])
    assert all(
        part in first
        for part in (f"{paid:.2f} to {every:,.2f}", "40 to 37", "tips has no test", "not_null_fct_revenue_revenue")
    )
    assert "charges" not in results.review.compared and not re.search("Zelda|Quill", results.model_dump_json())


@pytest.mark.slow
def test_an_untested_model_a_lost_test_and_a_riskier_join_fail_the_gate(bad):
    project, done, results = bad
    assert done.returncode == 1
    assert (results.changed_models, results.new_models, results.removed_tests) == (
        ["paid", "dim_customers"],
        ["tips"],
        ["not_null_fct_revenue_revenue"],
    )
    risks = {risk.kind: risk for risk in results.new_risks}
    assert {"untested_model", "removed_test", "damage_grew"} <= risks.keys()
    assert any("cents.set_null" in name for name in risks["removed_test"].faults)
    assert results.mutants and {(one.model, one.line) for one in results.mutants} <= {
        ("paid", 3),
        ("dim_customers", 3),
        ("tips", 1),
    }
    assert "dyetest suggest --unit-tests --write --select" in done.stdout
    annotations = (project / "target/dyetest/annotations.txt").read_text()
    assert "::error title=dyetest,file=project/models/tips.sql,line=1::The new model tips has no test.\n" in annotations
    assert "::notice title=dyetest,file=project/models/paid.sql,line=3::Total revenue" in annotations


@pytest.mark.slow
def test_a_refactoring_is_proven_in_spite_of_stamps_ties_and_float_noise(project):
    (project / "tests").mkdir()
    (project / "tests/no_refunds.sql").write_text("select * from {{ ref('charges') }} where fee < 0")
    commit(project)
    edit(project / "models/fct_revenue.sql", "orders", "paid_orders")
    edit(project / "macros/in_euros.sql", "/ 100", "* 0.1 * 0.1")
    edit(project / "models/paid.sql", "cents\nfrom", "cents, tip\nFROM")
    edit(project / "models/paid.sql", "'paid'", "'paid' order by id desc")
    edit(project / "models/fct_revenue.sql", " ordered_on,", " ordered_on, tip,")
    edit(
        project / "models/schema.yml",
        "      - name: revenue",
        "      - {name: tip, data_tests: [not_null]}\n      - description: In euros.\n        name: revenue",
    )
    git(project, "mv", "models/charges.sql", "models/order_charges.sql")
    edit(project / "tests/no_refunds.sql", "charges", "order_charges")
    results = review(project, fail_on_change=True, fail_on_new_risk=True)
    assert (results.figures, results.failed_gates, results.new_models, results.removed_models) == ([], [], [], [])
    assert set(results.review.compared) == {"fct_revenue", "dim_customers", "first_orders", "order_charges"}
    assert results.review.new_columns == ["paid.tip", "fct_revenue.tip"] and results.faults
    assert results.review.changed_tests == [] and results.review.edited_elsewhere == []
    assert "no figure changed" in (project / "target/dyetest/summary.md").read_text()


@pytest.mark.slow
def test_a_var_a_seed_and_a_local_package_count_for_the_models_that_they_change(project):
    package = project.parent / "shared_code"
    package.mkdir()
    (package / "dbt_project.yml").write_text("name: shared_code")
    (project / "macros").rename(package / "macros")
    (project / "dbt_packages").mkdir()
    (project / "dbt_packages/shared_code").symlink_to(package)
    # dbt's parser never sees this call.
    edit(
        project / "models/fct_revenue.sql",
        "{{ in_euros('cents') }}",
        "{% if execute %}{{ shared_code.in_euros('cents') }}{% endif %}",
    )
    commit(project.parent)
    edit(package / "macros/in_euros.sql", "/ 100", "/ 10")
    edit(project / "seeds/fees.csv", "paid,2", "paid,3")
    results = review(project, fail_on_change=True, max_faults=1, max_mutants=0)
    assert {one.model: one.caused_by for one in results.review.changed_rows} == {
        "fct_revenue": ["fct_revenue"],
        "charges": ["fees"],
    }
    assert sorted(results.changed_models) == ["charges", "fct_revenue"] and len(results.failed_gates) == 2
    commit(project.parent)
    edit(project / "dbt_project.yml", "400", "450")
    results = review(project, max_faults=1, max_mutants=0)
    assert "The cause is a macro, var or config of charges." in (
        project / "target/dyetest/summary.md"
    ).read_text().replace("`", "")
    assert results.changed_models == ["charges"] and not results.failed_gates
    assert [(one.column, one.measure, one.after) for one in results.figures] == [("is_large", "changed_values", 50)]


@pytest.mark.slow
def test_a_sample_hides_no_changed_row_and_a_broken_model_passes_no_gate(project):
    edit(project / "models/fct_revenue.sql", "from orders", "from orders where id <> 123")
    edit(project / "models/charges.sql", "fees.fee", "fees.price")
    results = review(project, sample=40, fail_under=0, max_faults=1, max_mutants=0)
    assert results.sample and [(one.model, one.rows_lost) for one in results.review.changed_rows] == [
        ("fct_revenue", 1)
    ]
    assert list(results.review.unproven) == ["charges"] and not results.faults
    assert "The model charges is broken now" in results.failed_gates[-1]


@pytest.mark.slow
def test_a_lost_test_is_weighed_against_all_that_its_faults_reach(project):
    (project / "models/order_cents.sql").write_text("select id, cents from {{ source('raw', 'orders') }}")
    (project / "models/paid.yml").write_text("models: [{name: paid, columns: [{name: id, data_tests: [not_null]}]}]")
    edit(
        project / "models/schema.yml",
        "models:\n",
        "models:\n  - {name: order_cents, columns: [{name: cents, data_tests: [not_null]}]}\n",
    )
    commit(project)
    edit(project / "models/schema.yml", "      - name: revenue\n        data_tests: [not_null]\n", "")
    results = review(project)
    assert "still noticed" in results.review.only_noticed_by["not_null_fct_revenue_revenue"] and not results.new_risks
    commit(project)
    (project / "models/paid.yml").unlink()
    # No served model has that test, but those below it are damaged.
    assert [(risk.kind, risk.name) for risk in review(project).new_risks] == [("removed_test", "not_null_paid_id")]
    again = review(project)
    assert again.reused == again.review.reused_on_the_base == len(again.faults)


@pytest.mark.slow
def test_a_new_incremental_difference_is_a_risk(project):
    (project / "models/daily.sql").write_text(DAILY)
    commit(project)
    edit(
        project / "models/daily.sql",
        "unique_key='ordered_on', incremental_strategy='delete+insert'",
        "incremental_strategy='append'",
    )
    results = review(project, fail_on_new_risk=True, max_faults=1, max_mutants=0)
    assert [(one.model, one.outcome) for one in results.incremental] == [("daily", "differs")]
    assert "new_difference" in [risk.kind for risk in results.new_risks] and results.failed_gates


def test_a_base_that_can_not_be_had_is_refused_with_the_way_out(project):
    with pytest.raises(dyetest.ConfigError, match=r"no commit called --output=x\. Fetch it"):
        review(project, base="--output=x")
    git(project, "checkout", "-q", "--orphan", "other")
    git(project, "commit", "-qm", "Another start")
    with pytest.raises(dyetest.ConfigError, match="share no commit"):
        review(project)
    moved = project.rename(project.with_name("moved"))
    with pytest.raises(dyetest.ConfigError, match="HEAD has no dbt project in this folder"):
        review(moved, base="HEAD")
