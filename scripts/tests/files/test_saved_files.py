"""A file as people save it gives `load` and the dataset commands the rows of a clean one, or they say why it can't."""

import gzip
import io
import json
import warnings
from datetime import date, datetime
from decimal import Decimal

import duckdb
import openpyxl
import pytest
from click.testing import CliRunner
from openpyxl.utils.datetime import CALENDAR_MAC_1904

import dyetest
from deliveries import HEADER
from dyetest import ConfigError
from dyetest.cli import main
from dyetest.common.sql import quote
from dyetest.files import workbooks
from dyetest.files.inference import read_file
from dyetest.files.layout import ReadOptions
from dyetest.meter.load import loading
from dyetest.meter.load.headings import ContractLayout


def workbook(epoch=None, **sheets):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.epoch = epoch or book.epoch
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        sheet["A4"].number_format = "00000"
    book.save(saved)
    return saved.getvalue()


NAMES = ["subscriber", "read_date", "region", "index", "unit"]
ROWS = [
    ("00417", date(2026, 7, 1), "Zürich", 1234.5, "m3"),
    ("417", date(2026, 7, 31), "Bern", 55049, "m3"),
    ("418", date(2026, 8, 3), "Bern", 1.234, None),
]


def table(days=("2026-07-01", "2026-07-31", "2026-08-03"), numbers=("1234.5", "55049", "1.234"), delimiter=","):
    rows = [[row[0], day, row[2], number, row[4] or ""] for row, day, number in zip(ROWS, days, numbers, strict=True)]
    return "".join(delimiter.join(row) + "\n" for row in [NAMES, *rows])


CLEAN = table()
GERMAN = table(["01.07.2026", "31.07.2026", "03.08.2026"], ["1.234,5", "55.049", "1,234"], ";")
RECORDS = [json.dumps(dict(zip(NAMES, row, strict=True)), default=str) for row in ROWS]
SHEET = [["Readings"], [], NAMES, [417, datetime(2026, 7, 1), "Zürich", "1.234,5", "m3"], []]
SHEET += [[417.0, "31-Jul-26", "Bern", "55.049", "m3"], [418, date(2026, 8, 3), "Bern", 1.234]]

SAVED = {
    "clean.csv": (CLEAN, [2, 3, 4]),
    "it's [1]*.csv.gz": (gzip.compress(CLEAN.encode("utf-8-sig")), [2, 3, 4]),
    "utf-16.tsv": (table(delimiter="\t").encode("utf-16"), [2, 3, 4]),
    "german.csv": (GERMAN.replace("\n", "\r\n").encode("cp1252"), [2, 3, 4]),
    "separator line.csv": ("sep=;\n" + GERMAN, [3, 4, 5]),
    "american.csv": (table(["7/1/26", "7/31/2026", "8/3/26"], ['"1,234.50"', '"55,049"', "1.234"]), [2, 3, 4]),
    "kept zeros.csv": (CLEAN.replace("00417", '="00417"'), [2, 3, 4]),
    "upper-case months.csv": (table(["01-JUL-26", "31-JUL-26", "03-AUG-26"]), [2, 3, 4]),
    "zones.csv": (table(["2026-07-01T00:30:00+02:00", "2026-07-31T23:30:00-05:00", "2026-08-03 12:00Z"]), [2, 3, 4]),
    "short row.csv": (CLEAN.replace(",\n", "\n"), [2, 3, 4]),
    "titled.csv": ('"Readings, by\nregion"\n\nprinted today\n' + CLEAN + "Total,,,56284.734,\n\n", [6, 7, 8]),
    "padded title.csv": ("Readings,,,,\n\n" + CLEAN + "Total,,,1,\nPrinted today,,,,\n", [4, 5, 6]),
    "gaps.csv": ("\n" + CLEAN.replace("\n417", "\n,,,,\n  \n\n417"), [3, 7, 8]),
    "spaces.csv": (CLEAN.replace(",", " ,\xa0").replace("\n", ",\n"), [2, 3, 4]),
    "spaced.csv": (CLEAN.replace(",", ", ").replace("Bern", '"Bern"', 1), [2, 3, 4]),
    "lines.jsonl": ("\n\n".join(RECORDS), [1, 3, 5]),
    "book.xlsx": (workbook(notes=[["By region"]], july=SHEET), [4, 6, 7]),
}


@pytest.fixture(autouse=True)
def _no_verdicts(monkeypatch):
    """Asking the screen is half of a small load's time, and test_load.py covers it."""
    monkeypatch.setattr(loading, "_evaluate", lambda *_: None)


def plain(rows):
    return [(*row[:1], row[1] and date(*row[1].timetuple()[:3]), row[2], float(row[3]), row[4]) for row in rows]


@pytest.fixture(params=["load", "dataset"])
def read(request, landing, tmp_path):
    """Gives a file's rows, and what was said about it."""

    def load(content, name="a.csv", **flags):
        notes = landing.load(content, name, **flags).notes
        return plain(landing.rows(", ".join(NAMES))), " ".join(notes)

    def dataset(content, name="a.csv", **flags):
        with duckdb.connect() as db, warnings.catch_warnings(record=True, action="always") as notes:
            file = read_file(db, landing.file(content, name), tmp_path, ReadOptions(**flags))
            found = db.table(file.relation)
            assert found.columns == [*NAMES, *file.as_written.values()]
            days = found.select(", ".join(quote(file.as_written.get(name, name)) for name in NAMES))
            return plain(days.fetchall()), " ".join(str(note.message) for note in notes)

    return load if request.param == "load" else dataset


@pytest.mark.parametrize("name", SAVED)
def test_each_form_gives_the_same_rows(read, landing, name):
    content, lines = SAVED[name]
    rows = read(content, name)[0]
    if (read.__name__, name) == ("dataset", "spaces.csv"):
        assert rows[0] == ("00417 ", ROWS[0][1], "\xa0Zürich ", ROWS[0][3], "\xa0m3")
    else:
        assert rows == ROWS
    if read.__name__ == "load":
        assert landing.rows("source_line, unreadable") == [(line, None) for line in lines]


@pytest.mark.parametrize(("region", "encoding"), [("é", "cp1252"), ("\xa0€", "cp1252"), ("−3 ±½°", "utf-8")])
def test_one_odd_letter_in_a_short_file(read, region, encoding):
    content = f"{','.join(NAMES)}\n\nA,2026-07-01,x{region},1,m3\n".encode(encoding)
    assert read(content)[0][0][2] == "x" + region


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("region", ["Zurich", "Zürich"])
def test_a_wide_encoding_that_is_not_marked_as_utf_16_must_be_named(read, encoding, region):
    content = CLEAN.replace("Zürich", region).encode(encoding)
    with pytest.raises(ConfigError, match="--encoding"):
        read(content)
    assert read(content, encoding=encoding)[0] == [(*ROWS[0][:2], region, *ROWS[0][3:]), *ROWS[1:]]


def test_quotes_escaped_with_a_backslash(read):
    content = CLEAN.replace("Zürich", r'"the \"old\", upper town\\"').replace("Bern", r'"C:\new"', 1)
    assert [row[2] for row in read(content)[0]] == ['the "old", upper town\\', r"C:\new", "Bern"]


def test_a_backslash_before_a_closing_quote_is_text(read):
    content = CLEAN.replace("Bern", '"C:\\"') + "\n419,2026-08-04,x,1,m3\n"
    assert [row[2] for row in read(content)[0]] == ["Zürich", "C:\\", "C:\\", "x"]


def test_rows_above_the_header_get_a_note(read):
    rows, said = read("9,2026-06-01,Chur,1,m3\n\n" + CLEAN)
    assert rows == ROWS and "Skipped 2 lines above the header, which is on line 3" in said


def test_a_named_encoding(read):
    assert read(CLEAN.replace("Zürich", "東京").encode("shift_jis"), encoding="shift_jis")[0][0][2] == "東京"


@pytest.mark.parametrize(
    ("cell", "region", "note"),
    [
        ("#N/A", None, "error were read as empty (first: #N/A in C2)"),
        ("#REF!", None, "#REF! in C2"),
        ("Upper_x000D_\nBern", "Upper\nBern", ""),
        ("=A2", None, "no saved value were read as empty (first: C2)"),
    ],
)
def test_odd_cells_of_a_workbook(read, cell, region, note):
    rows, said = read(workbook(a=[NAMES, ["A", date(2026, 7, 1), cell, 1, "m3"]]), "a.xlsx")
    assert rows[0][2] == region and note in said
    assert note or not said


def test_a_row_of_formulas_and_a_long_identifier_get_notes(read):
    rows = [NAMES, [1234567890123456, date(2026, 7, 1), "x", 1, "m3"], ["=A2", "=B2", "=C2", "=D2", "=E2"]]
    said = read(workbook(a=rows), "a.xlsx")[1]
    assert "lost their last digits (first: A2)" in said and "no saved value were read as empty (first: A3)" in said


def test_a_number_among_a_workbooks_text_keeps_its_form(read):
    rows = [["A", date(2026, 7, 1), region, 1, "m3"] for region in ("x", 1.25)]
    assert read(workbook(a=[NAMES, *rows]), "a.xlsx")[0][1][2] == "1.25"


def test_a_bare_date_serial_counts_from_the_workbooks_first_day(landing):
    serial = (date(2026, 7, 1) - date(1904, 1, 1)).days
    landing.load(workbook(CALENDAR_MAC_1904, a=[NAMES, ["A", serial, "x", serial, "m3"]]), "a.xlsx")
    assert landing.rows("read_date, index") == [(date(2026, 7, 1), serial)]


def test_two_sheets_with_tables_need_a_choice(read):
    content = workbook(**{month: [NAMES, ["A", f"1 {month} 2026", "bati", 1, "m3"]] for month in ("July", "August")})
    with pytest.raises(ConfigError, match=r"July, August .* --sheet"):
        read(content, "a.xlsx")
    assert read(content, "a.xlsx", sheet="august")[0][0][1] == date(2026, 8, 1)


def test_a_contract_lets_more_forms_be_read(landing):
    rows = "m3;07/2026;A;x;001,5\nm3;Aug 2026;B;x;2\nm3;46235;C;x;3\nm3;202609;D;x;4\n"
    landing.load(" Unit ;PERIOD;Subscriber;Region;Index\n" + rows)
    assert landing.rows("period, index") == [
        ("2026-07", Decimal("1.5")),
        ("2026-08", 2),
        ("2026-08", 3),
        ("2026-09", 4),
    ]


def test_the_same_rows_in_another_order_and_format_are_the_same_content(landing, tmp_path):
    select = "unit, region, index, read_date, subscriber, null as type"
    duckdb.execute(f"copy (select {select} from '{landing.file(CLEAN)}' order by index) to '{tmp_path}/a.parquet'")
    assert landing.load((tmp_path / "a.parquet").read_bytes(), "a.parquet").status == "loaded"
    assert landing.load(GERMAN).status == "repeated"
    assert landing.load(CLEAN.replace("55049", "55048")).status == "loaded"


@pytest.mark.parametrize(
    ("day", "index", "flag", "choice", "expected"),
    [
        ("2026-07-01", "1,234", "decimal", "comma", ("2026-07", 1.234)),
        ("2026-07-01", "1.234", "decimal", "comma", ("2026-07", 1234)),
        ("03/04/2026", "5", "dates", "month-first", ("2026-03", 5)),
    ],
)
def test_an_ambiguous_value_names_its_flag(landing, day, index, flag, choice, expected):
    content, named = ";".join(NAMES) + f"\nA;{day};bati;{index};m3\n", f"Line 2: .*--{flag} {choice}"
    with pytest.raises(ConfigError, match=named):
        landing.load(content)
    landing.load(content, **{flag: choice})
    assert landing.rows("period, index::double") == [expected]
    with pytest.warns(UserWarning, match=named + ".* read as text"):
        dyetest.profile(landing.file(content))
    trend = ["trend", str(landing.file(content)), "--period=read_date", "--grain=month", "--metric=sum(index)"]
    (point,) = json.loads(CliRunner().invoke(main, [*trend, f"--{flag}", choice, "--json"]).output)
    assert (point["period"], point["value"]) == expected


def test_one_stray_comma_does_not_turn_decimals_into_thousands(landing):
    with pytest.raises(ConfigError, match=r"'123\.456' in column index can mean two things"):
        landing.load(HEADER + 'A,2026-07,bati,123.456,m3\nB,2026-07,bati,"12,5",m3\n')


def test_the_period_comes_from_the_day_as_written(landing):
    landing.load(
        "subscriber,region,index,unit,Read Date\n"
        "A,x,1,m3,2026-07-01T00:30:00+02:00\nB,x,1,m3,03/04/2026\nC,x,1,m3,30/04/2026\n"
    )
    assert landing.rows("period, read_date") == [
        ("2026-07", date(2026, 7, 1)),
        ("2026-04", date(2026, 4, 3)),
        ("2026-04", date(2026, 4, 30)),
    ]


def test_what_cannot_be_read_is_kept_as_it_came(landing):
    landing.load(
        HEADER.strip() + ',digits,read_date\nA,2026-13,x,"n/a ""?""",m3,5.5,2026-02-30\nB,2026-07,x,1e20,m3,N/A,\n'
    )
    first, second = landing.rows("unreadable, period, index, digits, read_date")
    assert json.loads(first[0]) == {"period": "2026-13", "index": 'n/a "?"', "digits": "5.5", "read_date": "2026-02-30"}
    assert first[1:] == (None,) * 4
    assert second == ('{"index": "1e20"}', "2026-07", None, None, None)


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ("", "a.csv", "is empty"),
        (CLEAN + "A,2026-07,Bern,12,5,m3\n", "a.csv", "Line 5 has 6 values under 5"),
        (CLEAN.replace("Bern", '"Bern', 1), "a.csv", "quote that opens on line 3"),
        (CLEAN.replace("Bern", '"Bern'), "a.csv", "quote that opens on line 3"),
        (CLEAN.replace("unit", "Index"), "a.csv", "'index'.* Rename one"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "a.csv.gz", "damaged"),
        (b"PAR1 and no more", "a.parquet", "damaged"),
        (b"\xd0\xcf\x11\xe0", "a.xls", "Save it as xlsx"),
        (f"[{', '.join(RECORDS)}]", "a.json", "one whole object on each line"),
        ("x" * 2_000_000, "a.csv", "limit of 1 MB"),
        (CLEAN, "a.parquet", "damaged"),
        (CLEAN, "a.csv.gz", "can't be read"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_refused_with_the_cause(read, content, name, cause):
    with pytest.raises(ConfigError, match=f"{name}: .*{cause}"):
        read(content, name)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (HEADER + ",,,,\n", "no rows"),
        (CLEAN.partition("\n")[2], "no header .* starts with: '00417'"),
        (HEADER.strip() + ",x" * 200 + "\n1\n", "limit is 200"),
    ],
    ids=["no rows", "no header", "wide"],
)
def test_what_only_load_refuses(landing, content, cause):
    with pytest.raises(ConfigError, match=f"{cause}.* Nothing was loaded"):
        landing.load(content)


def test_the_limit_on_size_holds_for_what_a_file_unpacks_to(landing, monkeypatch):
    monkeypatch.setattr(ContractLayout, "max_bytes", 50_000)
    monkeypatch.setattr(workbooks, "MAX_UNPACKED_BYTES", 1_000)
    packed = {"a.csv.gz": gzip.compress(CLEAN.encode() * 1000), "a.xlsx": workbook(a=[NAMES])}
    for name, content in packed.items():
        with pytest.raises(ConfigError, match="more than the limit"):
            landing.load(content, name)
