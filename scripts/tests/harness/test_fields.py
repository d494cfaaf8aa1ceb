"""Text that holds numbers, and fields inside a column, get the faults of typed columns."""

import json

import duckdb
import pytest

import dyetest
from dyetest.harness.changes.corrupt import corrupt
from dyetest.harness.model.baseline import Table
from dyetest.harness.model.config import Fault
from support import by_name, command, faults, fixture_project, grade, query

FORMS = {"typed": "amount", "text": "amount", "json": "payload.totals.amount", "nested": "totals.amount"}


def corrupted(values, kind, column, **arguments):
    with duckdb.connect() as db:
        db.execute(f"create table t as select unnest([{values}]) as v")
        table = Table("t", "t", {"v": db.execute("select typeof(v) from t").fetchone()[0]})
        select = corrupt(db, table, Fault(name="f", input="t", kind=kind, column=column, **arguments)).select
        return [value for (value,) in db.execute(select).fetchall()]


@pytest.mark.parametrize(
    ("written", "scaled"),
    [("19.90", "1990.00"), ("$1,019.90", "$101,990.00"), ("1.019,90 €", "101.990,00 €"), ("-7", "-700")],
)
def test_a_number_is_written_back_in_its_own_form(written, scaled):
    assert corrupted(f"'{written}', null", "scale", "v", factor=100) == [scaled, None]


def test_a_time_is_written_back_in_its_own_form():
    assert corrupted("'2025-03-01T02:00:00Z'", "shift_time", "v", hours=-5) == ["2025-02-28T21:00:00Z"]
    assert corrupted("'31.01.2025'", "shift_date", "v", days=1) == ["01.02.2025"]


@pytest.mark.parametrize(
    ("kind", "arguments", "left"),
    [
        ("scale", {"factor": 100}, {"n": 200}),
        ("set_null", {}, {"n": None}),
        ("drop_column", {}, {}),
        ("rename_column", {"to": "m"}, {"m": 2}),
        ("retype", {"to": "varchar"}, {"n": "2"}),
        ("retype", {"to": "list"}, {"n": [2]}),
    ],
)
def test_a_fault_in_a_field_leaves_the_rest_of_the_document(kind, arguments, left):
    document = {"items": [{"n": 1}, {"n": 2, "note": None}], "id": "a"}
    changed, other = corrupted(f"'{json.dumps(document)}', 'no JSON'", kind, "v.items[1].n", **arguments)
    assert (json.loads(changed), other) == ({"items": [{"n": 1}, left | {"note": None}], "id": "a"}, "no JSON")


def test_a_struct_keeps_its_type():
    assert corrupted("{'a': [1, 2], 'b': 'x'}", "flip_sign", "v.a[0]") == [{"a": [-1, 2], "b": "x"}]
    with pytest.raises(dyetest.ConfigError, match="fixes its fields"):
        corrupted("{'a': 1}", "drop_column", "v.a")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return fixture_project("as_it_lands", tmp_path_factory.mktemp("fields"))


@pytest.mark.slow
def test_the_same_orders_get_the_same_grade_in_every_form(project):
    found = {form: grade(project, vars={"form": form}) for form in FORMS}
    stopped = [results.score.damage_stopped for results in found.values()]
    assert max(stopped) - min(stopped) < 0.1
    for form, results in found.items():
        first = results.findings[0]
        assert (first.column, first.gap) == (FORMS[form], "wrong values")
        assert by_name(results)[first.faults[0]].effect == "Total revenue in revenue went from 14,736 to 83,367"
        assert results.score.scored >= 0.75 * len(results.faults)
        assert results.benign and not [one.name for one in results.benign if one.suites["all"].fired]
        # The total of a running total is no figure.
        assert not [one for f in results.faults for one in f.impact if (one.column, one.measure) == ("so_far", "sum")]


@pytest.mark.slow
def test_a_field_is_named_like_a_column_in_hints_faults_and_waivers(project):
    cents = {"name": "cents", "input": "raw.json", "kind": "scale", "column": FORMS["json"], "factor": 100}
    config = faults(
        cents | {"where": '"payload.id" = 1'},
        inputs={"raw.json": {"key": ["payload.id"], "measures": [FORMS["json"]]}},
        waivers=[{"input": "raw.json", "column": FORMS["json"], "reason": "Finance checks it."}],
    )
    (found,) = grade(project, config=config).faults
    assert (found.outcome, found.rows, found.waived) == ("missed", 1, "Finance checks it.")
    assert found.effect == "Total revenue in revenue went from 14,736 to 19,413"


@pytest.mark.slow
def test_shards_share_their_findings_and_the_summary_fits_one_screen(tmp_path):
    project, shops = fixture_project("as_it_lands", tmp_path), [f"shop{n}" for n in range(6)]
    for shop in shops:
        query(project / "fixture.duckdb", f"create table raw.{shop} as select *, 'x' as _loader from raw.typed")
    (project / "models/schema.yml").write_text(
        json.dumps({"sources": [{"name": "raw", "tables": [{"name": shop} for shop in shops]}]})
    )
    reads = (f"select id, amount, status, ordered_at from {{{{ source('raw', '{shop}') }}}}" for shop in shops)
    (project / "models/stg_orders.sql").write_text(" union all ".join(reads))
    done = command("dyetest", "run", "-j1", "--max-faults", 50, cwd=project)
    results = dyetest.Results.model_validate_json((project / "target/dyetest/results.json").read_bytes())
    gaps = [(finding.column, finding.gap) for finding in results.findings]
    assert len(gaps) == len(set(gaps)) and results.findings[0].also_in
    assert "_loader" not in {fault.column for fault in results.faults}
    assert len(done.stdout.splitlines()) <= 30 and "--details" in done.stdout
