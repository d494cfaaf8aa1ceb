"""A CSV file as people save it gives the same dataset as a clean one, or says why it can't."""

import gzip

import duckdb
import pytest

import dyetest

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
CLEAN = "id,day,town,amount\n00417,2026-01-05,Zürich,1234.5\n417,2026-01-13,Bern,-3.75\n418,2026-02-01,Bern,\n"
GERMAN = "id;day;town;amount\n00417;05.01.2026;Zürich;1.234,5\n417;13.01.2026;Bern;-3,75\n418;01.02.2026;Bern;\n"
AMERICAN = 'id,day,town,amount\n00417,1/5/26,Zürich,"1,234.50"\n417,1/13/26,Bern,(3.75)\n418,2/1/26,Bern,N/A\n'


@pytest.fixture
def columns(tmp_path):
    def columns(content, name="data.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return dyetest.profile(tmp_path / name).columns

    return columns


def test_a_clean_file(columns):
    assert [(one.name, one.type, one.nulls, one.distinct, one.min, one.max) for one in columns(CLEAN)] == [
        ("id", "VARCHAR", 0, 3, "00417", "418"),
        ("day", "DATE", 0, 3, "2026-01-05", "2026-02-01"),
        ("town", "VARCHAR", 0, 2, "Bern", "Zürich"),
        ("amount", "DOUBLE", 1, 2, -3.75, 1234.5),
    ]


SAVED = {
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16 tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "german windows": GERMAN.replace("\n", "\r\n").encode("cp1252"),
    "american": AMERICAN,
    "title": "Sales report,,,\n\n" + CLEAN,
    "separator line": "sep=;\n" + GERMAN,
    "empty rows": CLEAN.replace("\n4", "\n,,,\n  \n\n4"),
    "empty column": CLEAN.replace("\n", ",\n"),
    "spaces": CLEAN.replace(",", " , "),
}


@pytest.mark.parametrize("form", SAVED)
def test_other_forms_give_the_same(columns, form):
    assert columns(SAVED[form]) == columns(CLEAN)


def test_gzip_and_an_odd_name(columns):
    assert columns(gzip.compress(CLEAN.encode()), "it's [1]*.csv.gz") == columns(CLEAN)


def test_a_parquet_name_is_no_pattern(tmp_path):
    for name, rows in [("a[1].parquet", 2), ("a1.parquet", 5)]:
        duckdb.execute(f"copy (from range({rows})) to '{tmp_path / name}'")
    assert dyetest.profile(tmp_path / "a[1].parquet").rows == 2


def test_a_late_leading_zero_keeps_the_column_text(columns):
    (column,) = columns("id\n" + "417\n" * 30_000 + "00417\n")
    assert (column.type, column.distinct) == ("VARCHAR", 2)


@pytest.mark.parametrize(
    ("content", "note"),
    [
        ("a;b\n03/04/2026;x\n", "YYYY-MM-DD"),
        ("a;b\n1,234;x\n", "without thousands separators"),
        ("a\n1\n2\n3\n#DIV/0!\n", "#DIV/0!"),
    ],
)
def test_what_is_unclear_stays_text_and_is_noted(columns, content, note):
    with pytest.warns(UserWarning, match=note):
        assert columns(content)[0].type == "VARCHAR"


def test_another_column_settles_a_doubt(columns):
    assert columns("a;b\n1,234;0,5\n")[0].max == 1.234


def test_a_closing_total_is_left_out(columns):
    with pytest.warns(UserWarning, match="total"):
        assert columns(CLEAN + "Total,,,1230.75\n") == columns(CLEAN)


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ("", "a.csv", "is empty"),
        ("a,A\n1,2\n", "a.csv", "more than one column"),
        (CLEAN + "1,2,3,4,5\n", "a.csv", "Line: 5"),
        (b"PK\x03\x04", "a.xlsx", "Save the sheet as CSV"),
        (CLEAN, "a.parquet", "Can't read"),
        (CLEAN, "a.csv.gz", "Can't read"),
    ],
)
def test_a_bad_file_names_the_cause(columns, content, name, cause):
    with pytest.raises(dyetest.ConfigError, match=cause):
        columns(content, name)
