"""By default, nothing that a run writes or prints says who is in the data."""

import json
import re
import shutil

import pytest

import dyetest
from dyetest.common.project_text import ProjectText
from dyetest.common.values import ValueFilter
from support import by_name, command, faults, fixture_project, grade, text_of, verdicts

MARK = re.compile(r"zqx|7391[0-9,]{7}|739,1\d\d,|8246\d{5}|8246\d\d\.\d{3}|824,6\d\d,|193[12]-\d\d-", re.I)
ONE = "visited_on = '2025-01-02' and sessions = 1"


def on_visits(name, kind, where=ONE, **arguments):
    return {"name": name, "input": "raw.visits", "kind": kind, "where": where, **arguments}


NAMED = faults(
    on_visits("cents", "scale", column="fee", factor=100),
    on_visits("negative", "flip_sign", column="fee"),
    on_visits("space", "add_whitespace", column="doctor"),
    on_visits("capitals", "respell", column="diagnosis"),
    on_visits("status", "respell", "visited_on = '2025-01-02' and sessions = 3", column="status"),
    on_visits("blank", "set_default", column="diagnosis"),
    on_visits("twice", "duplicate_rows"),
    on_visits("lost", "drop_rows"),
    on_visits("orphan", "orphan", column="patient_id"),
    on_visits("corrected", "resend_changed", column="doctor"),
    on_visits("card_as_sessions", "copy_column", column="sessions", other="card"),
    on_visits("crash", "copy_column", column="referral", other="doctor"),
    on_visits("card_scaled", "scale", column="card", factor=0.001),
)


def marks_in(folder):
    return {file.name: found[0] for file in folder.iterdir() if (found := MARK.search(text_of(file)))}


@pytest.fixture(scope="module")
def clinic(tmp_path_factory):
    return fixture_project("clinic", tmp_path_factory.mktemp("clinic"))


@pytest.fixture(scope="module")
def real(clinic):
    """As the last release wrote them."""
    return grade(clinic, samples=True, max_faults=80, out=clinic.parent / "real")


@pytest.fixture(scope="module")
def named(clinic):
    return by_name(grade(clinic, config=NAMED, out=clinic.parent / "named"))


def test_with_samples_the_marks_show(clinic, real):
    assert {"plan.yml", "report.html", "results.json", "dyetest-cache.sqlite"} <= marks_in(
        clinic.parent / "real"
    ).keys()


@pytest.mark.slow
@pytest.mark.parametrize("samples", [None, False])
def test_a_rise_in_percent_gives_no_long_number_away(clinic, tmp_path, samples):
    swapped = on_visits("swapped", "swap_columns", "visited_on = '2025-02-09'", column="sessions", other="card")
    (found,) = grade(clinic, config=faults(swapped), samples=samples, out=tmp_path).faults
    assert max(one.change or 0 for one in found.impact if one.column == "sessions") == 8e6
    assert marks_in(tmp_path) == {}


def test_a_sweep_shows_no_mark_and_has_the_same_verdicts(clinic, real, tmp_path):
    shutil.copy(clinic.parent / "real/dyetest-cache.sqlite", tmp_path)
    shutil.copy(clinic.parent / "real/results.json", tmp_path)
    shutil.copy(clinic.parent / "real/results.json", tmp_path / "suggestions.json")
    results = grade(clinic, max_faults=80, out=tmp_path)
    assert marks_in(tmp_path) == {} and len(text_of(tmp_path / "dyetest-cache.sqlite")) > 100_000
    assert verdicts(results) == verdicts(real)
    assert [(one.rows, one.damage) for one in results.faults] == [(one.rows, one.damage) for one in real.faults]


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["--no-samples"]])
def test_an_old_run_s_values_are_not_passed_on(clinic, real, tmp_path, flags):
    done = command(
        "dyetest", "run", "--against", clinic.parent / "real", "--out", tmp_path, "-j", 1, *flags, cwd=clinic
    )
    assert (done.returncode, marks_in(tmp_path), MARK.search(done.stdout + done.stderr)) == (0, {}, None)
    again = json.loads((tmp_path / "results.json").read_text())
    assert [(one["rows"], one["damage"]) for one in again["faults"]] == [(one.rows, one.damage) for one in real.faults]


@pytest.mark.slow
def test_suggestions_list_only_codes_that_the_sql_uses(clinic, tmp_path):
    project = shutil.copytree(clinic, tmp_path / "project")
    unheard_of = [on_visits(name, "new_category", "true", column=name) for name in ("doctor", "status")]
    found = dyetest.suggest(project, config=faults(*unheard_of), max_faults=20, max_tests=30, jobs=1)
    assert marks_in(project / "target/dyetest") == {} and not MARK.search(found.diff)
    assert [one.column for one in found.results.suggestions if "accepted_values" in one.yaml] == ["status"]


def test_named_faults_show_no_mark(clinic, named):
    assert marks_in(clinic.parent / "named") == {}
    assert "Could not convert string '\u2039Value 1\u203a' to INT32" in named["crash"].errors["bills"]


def changes(fault, column):
    found = fault.differences["bills"]
    at = found.before.columns.index(column)
    return found.before.columns, [
        (old[at], new[at]) for old, new in zip(found.before.rows, found.after.rows, strict=True)
    ]


def test_a_reader_still_sees_what_changed(named):
    assert changes(named["cents"], "fee") == (["visit_code", "fee"], [("82.50", "8250.00"), ("45.00", "4500.00")])
    assert named["cents"].effect == "Total fee in bills went from 22,962 to 35,585"
    assert {new == old + " " for old, new in changes(named["space"], "doctor")[1]} == {True}
    assert {new == old.upper() != old for old, new in changes(named["capitals"], "diagnosis")[1]} == {True}
    assert {new for _, new in changes(named["blank"], "diagnosis")[1]} == {""}
    assert ("paid", "PAID") in changes(named["status"], "status")[1]
    lost = named["lost"].differences["bills"].before
    assert (lost.columns, lost.rows[0][1:]) == (
        ["visit_code", "visited_on", "fee", "sessions"],
        ["2025-01-02", "82.50", "1"],
    )
    assert named["negative"].alarms["fees_are_positive"].failing_rows.columns == ["visit_code", "fee"]


def test_a_project_of_seeds_is_shown_whole_unless_it_reads_a_table_too(tmp_path):
    project = fixture_project("clinic", tmp_path)
    for name in ("models", "tests"):
        shutil.rmtree(project / name)
    files = {
        "seeds/rooms.csv": "id,label,rent\n1,Blue,5\n2,Green,7\n",
        "models/own.sql": "select *, upper(label) || '!' as sign from {{ ref('rooms') }}",
        "models/mixed.sql": "select rent, (select min(email) from raw.patients) as owner from {{ ref('rooms') }}",
    }
    for name, text in files.items():
        (project / name).parent.mkdir(exist_ok=True)
        (project / name).write_text(text)
    dearer = {"name": "dearer", "input": "rooms", "kind": "scale", "column": "rent", "factor": 2, "where": "id = 1"}
    (fault,) = grade(project, config=faults(dearer)).faults
    assert fault.differences["own"].after.rows == [["1", "Blue", "10", "BLUE!"]]
    assert "owner" in fault.differences["mixed"].after.columns and marks_in(project / "target/dyetest") == {}


@pytest.mark.parametrize(
    ("error", "kept"),
    [
        ('Database Error invalid input syntax for type integer: "Zqxa O\'Zqxson"', "invalid input syntax for type"),
        ("Database Error DETAIL: Failing row contains (824600013, zqx1@zqx.example, null).", "Failing row contains"),
        ('Constraint Error: Duplicate key "id: 739100000007" violates primary key', "violates primary key"),
        (
            "Invalid Input Error: no row for Zqx Long, born 1931-01-02, at byte 7",
            "no row for \u2039Value 1\u203a \u2039Value 2",
        ),
        (
            "Conversion Error: Could not convert string 'long.key@order.name' to INT32",
            "string '\u2039value 1\u203a' to INT32",
        ),
        ('Database Error column "fee" of relation "bills" does not exist', 'column "fee" of relation "bills" does not'),
        ("it fails: KeyError('Dr Zqxa')", "it fails: "),
        ('Binder Error: Referenced column "fea" not found', '"fea"'),
    ],
)
def test_an_error_keeps_its_words_and_loses_its_values(clinic, error, kept):
    shown = ValueFilter(ProjectText(clinic)).message(error)
    assert kept in shown and not MARK.search(shown)
    assert ValueFilter(ProjectText(clinic)).message(shown) == shown


def test_different_values_never_share_a_stand_in(clinic):
    values, texts = ValueFilter(ProjectText(clinic)), ["McKay", "Mckay", "MCKAY", "mckay", " mckay", "1", "01", "", " "]
    assert len({values.stand_in(text) for text in texts * 2}) == len(texts)
