"""What a comparison calls a new risk or a new exemption, on constructed results."""

import pytest

import dyetest
from dyetest.harness.model.results import InputSummary, ModelSummary, Results, Settings, Suite, WaiverUse
from dyetest.harness.model.verdicts import FaultResult, Impact, Score
from dyetest.harness.reports.terminal import show_results
from dyetest.harness.scoring.exemptions import new_exemptions
from dyetest.harness.scoring.gates import load_results
from dyetest.harness.scoring.risks import blind_spot, new_risks, risk_gate
from support import TESTS


def fault(figures, name="lost", model="sales", where="id > 9", **fields):
    """`figures` has the damage by column. None stands for the number of rows."""
    impact = [
        Impact(model=model, column=key, measure="sum" if key else "rows", before=100, after=90, damage=damage)
        for key, damage in figures.items()
    ]
    usual = {"input": "payments", "kind": "drop_rows", "rows": 30, "outcome": "missed", "story": "rows were lost"}
    worked_out = {"impact": impact, "damage": max(figures.values(), default=0), "changed": [model]}
    return FaultResult(name=name, definition={"where": where}, **usual | worked_out | fields)


def run(*faults, inputs=None, served=None, **settings):
    return Results(
        score=Score(),
        faults=list(faults),
        suites={"all": Suite(score=Score(), outcomes={}, false_alarms=0, tests=["old_test"])},
        inputs=[
            InputSummary(name=name, rows=100, aliases=[name], columns=columns, file="sources.yml")
            for name, columns in (inputs or {"payments": ["amount"]}).items()
        ],
        models=[
            ModelSummary(name=name, rows=100, parents=[], served=True, columns=columns)
            for name, columns in (served or {"sales": ["amount", "tax"]}).items()
        ],
        settings=Settings(**settings),
    )


def found(old, new):
    return [(risk.kind, risk.name) for risk in new_risks(old, new)]


def test_a_figure_that_is_newly_wrong_is_named_though_the_fault_was_as_bad_before(tmp_path, capsys):
    new = run(fault({"amount": 0.9, None: 0.8}))
    [risk] = new.new_risks = new_risks(run(fault({"amount": 0.9})), new)
    assert risk.says == (
        "A fault in payments now does more damage to sales: rows were lost. The number of rows "
        "in sales went from 100 to 90, and no test noticed. Before, this fault left that figure right."
    )
    new.failed_gates, new.faults = risk_gate(new), []
    show_results(new, tmp_path, one_fault=False)
    shown = " ".join(capsys.readouterr().out.split())
    assert f"{risk.says} Its test would go in sources.yml." in shown and "--fail-on-new-risk is not met" in shown


@pytest.mark.parametrize(
    ("now", "is_news"),
    [
        (fault({"amount": 0.4}), False),
        (fault({"amount": 0.55}), False),
        (fault({"amount": 0.7}), True),
        (fault({"amount": 0.4, "tax": 0.05}), False),
        (fault({"amount": 0.7}, waived="Known."), False),
        (fault({"amount": 0.7}, outcome="caught"), False),
        (fault({"amount": 0.9}, where="a newer day"), False),
        (fault({"amount": 0.9}, rows=300), False),
        (fault({"amount": 0.4, "tax": 0.5}, where="a newer day"), False),
        (fault({"amount": 0.4, None: 0.5}, where="a newer day"), True),
        (fault({"renamed": 0.4}), False),
        (fault({"amount": 0.4, "added": 0.9}), True),
    ],
)
def test_what_counts_as_more_damage(now, is_news):
    old = run(fault({"amount": 0.4}), fault({"tax": 0.2}, name="other_rows"))
    assert found(old, run(now)) == [("damage_grew", "payments")] * is_news


def test_a_higher_weight_or_a_full_list_of_figures_is_no_news():
    assert not found(run(fault({"amount": 0.3})), run(fault({"amount": 0.9}), importance={"sales": 3}))
    assert not found(run(fault({f"c{n}": 0.8 for n in range(40)})), run(fault({"amount": 0.8})))


def test_a_renamed_model_or_input_is_not_new():
    old = run(fault({"amount": 0.9}))
    assert not found(old, run(fault({"amount": 0.9}, model="fct"), served={"fct": ["amount", "tax"]}))
    assert not found(old, run(fault({"amount": 0.9}, name="probe", input="paid"), inputs={"paid": ["amount"]}))


NEW = {
    ("new_input", "fees"): ({"input": "fees"}, {"inputs": {"payments": ["amount"], "fees": ["fee"]}}),
    ("new_column", "payments.fee"): ({"column": "Fee"}, {"inputs": {"payments": ["amount", "Fee"]}}),
    ("new_model", "costs"): ({"model": "costs"}, {"served": {"sales": ["amount", "tax"], "costs": ["amount"]}}),
}


@pytest.mark.parametrize("what", NEW)
@pytest.mark.parametrize(
    ("missed", "caught", "test", "is_news"),
    [
        (0.9, 0, None, True),
        (0.05, 0, None, False),
        (0.9, 0.2, "old_test", True),
        (0.3, 0.9, "old_test", False),
        (0.9, 0.2, "new_test", False),
    ],
)
def test_something_new_is_a_risk_unless_a_test_guards_it(what, missed, caught, test, is_news):
    place, project = NEW[what]
    noticed = [fault({"amount": caught}, name="seen", outcome="caught", fired=[test], **place)] if test else []
    assert found(run(), run(fault({"amount": missed}, **place), *noticed, **project)) == [what] * is_news


def test_results_that_did_not_see_everything_give_no_false_news():
    place, project = NEW["new_input", "fees"]
    new = run(fault({"amount": 0.9}, name="duplicated", **place), **project)
    for old in (load_results(TESTS / "formats" / "results-1.json"), run(select=["sales"])):
        assert not found(old, new) and not new_exemptions(old, new) and blind_spot(old)


def test_the_gate_needs_an_old_run_and_a_whole_new_one(tmp_path):
    with pytest.raises(dyetest.ConfigError, match="Add --against"):
        dyetest.run(tmp_path, fail_on_new_risk=True)
    assert "did not finish" in risk_gate(run().model_copy(update={"not_run": ["probe"]}))[0]


def test_new_entries_that_hide_something_are_listed():
    old = run(fault({"amount": 0.9}))
    new = run(fault({"amount": 0}), importance={"sales.amount": 0, "sales.tax": 0}, ignore=["source:raw.fees"])
    new.settings.served, new.models[0].served = ["other"], False
    terms = {"input": "payments", "kinds": [], "reason": "Known.", "until": None, "status": "used"}
    new.waivers = [WaiverUse(column=None, faults=["lost"], **terms)]
    new.waivers.append(WaiverUse(column="id", faults=["a_caught_one"], **terms))
    assert [one.setting for one in new_exemptions(old, new)] == ["waivers", "importance", "served", "ignore"]
    assert new_exemptions(new, new) == []
