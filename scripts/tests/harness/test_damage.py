"""Impact, damage, the ranking of findings, and waivers."""

from types import SimpleNamespace

import pytest
import yaml

import dyetest
from dyetest.harness.model.config import load_config
from dyetest.harness.model.effects import Effect
from dyetest.harness.model.records import Trial
from dyetest.harness.reports.text import miss_text, waiver_lines
from dyetest.harness.scoring.damage import impact_of
from dyetest.harness.scoring.findings import score
from dyetest.harness.scoring.gates import damage_gate
from support import by_name, command, faults, fixture_project, grade, query


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return fixture_project("small_shop", tmp_path_factory.mktemp("damage"))


@pytest.fixture(scope="module")
def results(project):
    return grade(project)


def figures(fault):
    return {(one.model, one.column, one.measure): (one.before, one.after) for one in fault.impact}


def with_settings(project, **settings):
    return dyetest.Config.model_validate(load_config(project / "dyetest.yml").as_written() | settings)


def test_impact_is_what_plain_sql_gives(project, results):
    total, last, june, june_rows = query(
        project / "fixture.duckdb",
        "select sum(amount), sum(amount) filter (id >= 1438), sum(amount) filter (month(ordered_on) = 6), "
        "count(*) filter (month(ordered_on) = 6) from orders",
    )[0]
    found = by_name(results)
    assert figures(found["cents"]) == {
        ("sales", "amount", "sum"): (total, total + 99 * last),
        ("sales", "amount", "changed_values"): (0, 22),
        ("lifetime", "lifetime_value", "sum"): (total, total + 99 * last),
        ("lifetime", "lifetime_value", "changed_values"): (0, 22),
    }
    assert figures(found["lost_month"])["sales", None, "rows"] == (1460, 1460 - june_rows)
    assert figures(found["twice"])["sales", "amount", "sum"] == (total, total + june)
    assert figures(found["no_status"])["sales", "status", "nulls"] == (0, june_rows)
    assert miss_text(found["cents"]) == (
        f"amount was multiplied by 100 in 22 rows. Total amount in sales went from {total:,.0f} to "
        f"{total + 99 * last:,.0f}, and no test noticed."
    )


@pytest.mark.parametrize(
    ("name", "least", "most"),
    [
        ("cents", 0.95, 1),
        ("lost_month", 0.95, 1),
        ("broken_join", 0.9, 1),
        ("cancels_out", 0.9, 1),
        ("no_status", 0.3, 0.6),
        ("one_order", 0.1, 0.4),
        ("spaces", 0.01, 0.05),
        ("renumbered", 0, 0.05),
        ("unread", 0, 0),
    ],
)
def test_damage_is_what_a_reader_would_care_about(results, name, least, most):
    assert least <= by_name(results)[name].damage <= most


def test_errors_that_cancel_have_no_total_to_show(results):
    assert by_name(results)["cancels_out"].effect == "amount in sales changed in 100 rows"


def test_one_gap_is_one_finding_and_the_worst_comes_first(results):
    assert [finding.faults for finding in results.findings[:2]] == [["cents", "negative"], ["lost_month", "one_order"]]
    assert [(finding.faults, finding.is_cosmetic) for finding in results.findings[-2:]] == [
        (["no_status"], False),
        (["spaces"], True),
    ]
    assert results.findings[0].file == "models/schema.yml"


def test_rows_stand_beside_what_they_were(results):
    sample = by_name(results)["negative"].differences["sales"]
    assert (sample.paired, sample.before.rows[0][-1], sample.after.rows[0][-1]) == (1, "17.00", "-17.00")
    lost = by_name(results)["one_order"].differences["sales"]
    assert (lost.paired, lost.rows_lost, lost.rows_added) == (0, 1, 0)


def test_the_share_of_damage_stopped_and_its_gate(results):
    damages = {fault.name: fault.damage for fault in results.faults}
    share = damages["twice"] / sum(damages.values())
    assert results.score.damage_stopped == pytest.approx(share, abs=1e-5)
    assert damage_gate(results, share - 0.01) == []
    assert "of the damage, which is under" in damage_gate(results, share + 0.01)[0]
    doubtful = results.model_copy(deep=True)
    doubtful.faults.append(doubtful.faults[0].model_copy(update={"outcome": "timeout", "damage": None}))
    assert "1 fault without a verdict" in damage_gate(doubtful, share - 0.01)[0]


def test_a_warning_notices_damage_and_blocks_none(results):
    warned = results.model_copy(deep=True)
    by_name(warned)["twice"].outcome = "warned"
    warned.score = score(warned.faults)
    assert results.score.damage_blocked == results.score.damage_stopped == warned.score.damage_stopped > 0.05
    assert warned.score.damage_blocked == 0
    assert damage_gate(results, 0.05, only_failures=True) == damage_gate(warned, 0.05) == []
    assert damage_gate(warned, 0.05, only_failures=True) == [
        "The tests blocked 0.000 of the damage, which is under 0.05."
    ]


def test_settings_waivers_and_no_samples(project, results):
    pasted = yaml.safe_load(results.findings[0].waiver.replace("WHY", "Known, and accepted."))
    waivers = [
        *pasted,
        {"input": "raw.orders", "kind": "drop_period", "reason": "Old.", "until": "2020-01-31"},
        {"input": "raw.order", "reason": "Misspelt."},
        {"input": "raw.orders", "kind": "duplicate_rows", "reason": "Fine.", "until": "2999-01-01"},
    ]
    settings = {"served": "config.materialized:table", "importance": {"sales.status": 3, "sales.amount": 0}}
    changed = grade(project, config=with_settings(project, waivers=waivers, **settings), samples=False, max_lag=0)
    found = by_name(changed)
    assert [(waiver.status, waiver.faults) for waiver in changed.waivers] == [
        ("used", ["cents", "negative"]),
        ("expired", ["lost_month"]),
        ("unused", []),
        ("unused", []),
    ]
    assert "expired on 2020-01-31" in waiver_lines(changed)[1]
    assert (changed.score.detected, changed.score.scored) == (1, results.score.scored - 2)
    assert changed.failed_gates == ["twice is noticed at lag 1, later than 0."], "only a miss is waived"
    assert "cents" not in [name for finding in changed.findings for name in finding.faults]
    assert [found[name].damage for name in ("no_status", "cancels_out", "spaces")] == [1, 0, 0]
    assert {figure for fault in changed.faults for pair in figures(fault).values() for figure in pair} == {None}
    assert found["lost_month"].effect == "The number of rows in sales fell by 8.2%"
    assert not any(fault.differences for fault in changed.faults)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("reason: WHY", "Replace WHY"),
        ("reason: Known., kind: []", "`kind` is empty"),
        ("reason: Known., until: ", "`until` is empty"),
        ("reason: Known., until: 30/06/2027", "YYYY-MM-DD"),
    ],
)
def test_a_waiver_that_is_not_filled_in_is_refused(tmp_path, entry, message):
    (tmp_path / "dyetest.yml").write_text(f"waivers: [{{input: orders, {entry} }}]")
    with pytest.raises(dyetest.ConfigError, match=message):
        load_config(tmp_path / "dyetest.yml")


def test_a_new_waiver_does_not_hide_that_the_score_fell(project, results, tmp_path):
    old = results.model_copy(deep=True)
    by_name(old)["cents"].suites["all"].outcome = "caught"
    old.faults = [by_name(old)["cents"], by_name(old)["twice"]]
    (tmp_path / "results.json").write_text(old.model_dump_json())
    config = faults(waivers=[{"input": "raw.orders", "column": "amount", "reason": "Known."}])
    new = grade(project, config=config, against=tmp_path / "results.json")
    assert (new.failed_gates, new.previous["all"].score.detected, new.compared["all"].score.detected) == ([], 2, 1)
    assert new.compared["all"].score.scored == 2


ODD_FIGURES = {
    "one_infinity": "amount / (case when id = 7 then 0 else 1 end) as revenue",
    "one_nan": "case when id = 7 then cast('nan' as double) else amount end as revenue",
    "in_a_struct": "{'amount': amount} as payment",
    "in_a_list": "[amount] as parts",
    "in_json": "cast(json_object('amount', amount) as varchar) as payload",
    "in_text": "'$' || amount as revenue",
    "a_ratio": "amount / 2 as revenue_per_id",
}


def test_figures_of_any_shape_count_and_a_broken_model_is_no_good_news(tmp_path):
    project = fixture_project("small_shop", tmp_path)
    for name, column in ODD_FIGURES.items():
        (project / "models" / f"{name}.sql").write_text(f"select id, {column} from {{{{ source('raw', 'orders') }}}}")
    (project / "models" / "taxes.sql").write_text("select no_such, tax_rate from {{ source('raw', 'stores') }}")
    (project / "models" / "roots.sql").write_text(
        "select id, case when amount < 0 then cast('nan' as double) else amount end as total "
        "from {{ source('raw', 'orders') }}"
    )
    found = by_name(grade(project, min_damage_stopped=0))
    for model in ODD_FIGURES:
        assert max(one.damage for one in found["cents"].impact if one.model == model) > 0.3, model
    assert ("a_ratio", "revenue_per_id", "sum") in figures(found["cents"])
    assert figures(found["negative"])["roots", "total", "sum"][1] is None
    assert (found["unread"].served, found["unread"].damage) == ("unknown", None)


@pytest.mark.slow
def test_dbt_measures_the_same(project, results):
    through_dbt = grade(project, engine="dbt")
    assert [(fault.impact, fault.damage) for fault in through_dbt.faults] == [
        (fault.impact, fault.damage) for fault in results.faults
    ]


@pytest.mark.slow
def test_the_terminal_the_gate_and_a_mistake(project):
    done = command("dyetest", "run", "-j", "1", "--min-damage-stopped", "0.5", cwd=project)
    assert done.returncode == 1
    for text in ("damage noticed 0.", "waive: - {input: raw.orders, column: amount,", "1 more gap did little or no"):
        assert text in done.stdout
    with pytest.raises(dyetest.ConfigError, match=r"Did you mean 'sales\.amount'"):
        grade(project, config=with_settings(project, importance={"sales.amuont": 2}))


@pytest.mark.slow
def test_a_semantic_model_is_served_and_names_its_measures(tmp_path):
    project = fixture_project("small_shop", tmp_path)
    (project / "models" / "days.sql").write_text(
        "select date '2025-01-01' + cast(range as integer) as date_day from range(9)"
    )
    (project / "models" / "staged.sql").write_text(
        "select id, ordered_on, amount as part_no from {{ source('raw', 'orders') }}"
    )
    (project / "models" / "counted.sql").write_text("select count(*) as n from {{ ref('staged') }}")
    semantic = {
        "name": "staged",
        "model": "ref('staged')",
        "defaults": {"agg_time_dimension": "ordered_on"},
        "entities": [{"name": "id", "type": "primary"}],
        "dimensions": [{"name": "ordered_on", "type": "time", "type_params": {"time_granularity": "day"}}],
        "measures": [{"name": "parts", "expr": "part_no", "agg": "sum"}],
    }
    spine = {"name": "days", "time_spine": {"standard_granularity_column": "date_day"}}
    spine["columns"] = [{"name": "date_day", "granularity": "day"}]
    (project / "models" / "semantic.yml").write_text(yaml.safe_dump({"semantic_models": [semantic], "models": [spine]}))
    assert ("staged", "part_no", "sum") in figures(grade(project, only="cents").faults[0])


@pytest.mark.parametrize(
    ("figures", "headline"),
    [
        ([("uptime", "sum", -0.015, 0.5), ("downtime", "sum", 13, 0.4)], "downtime"),
        ([("unit_price", "mean", 0.36, 3), ("revenue", "sum", 0.2, 2)], "revenue"),
        ([("price", "nulls", 1, 3), ("revenue", "sum", -1, 2)], "revenue"),
    ],
)
def test_the_headline_is_the_known_figure_that_moved_most(figures, headline):
    baseline = SimpleNamespace(project=SimpleNamespace(nodes={"m": SimpleNamespace(name="m")}), importance={})
    effects = [
        Effect("m", column, "measure", measure, 1, 2, change, error) for column, measure, change, error in figures
    ]
    assert impact_of(baseline, Trial("replay", effects=effects))[0].column == headline
