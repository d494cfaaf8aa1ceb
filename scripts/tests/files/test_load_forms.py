"""A file of readings as people save it gives the same rows as a clean one, or says why it can't."""

import gzip
import json
from datetime import date, datetime
from decimal import Decimal

import duckdb
import openpyxl
import pytest

from deliveries import HEADER
from dyetest import ConfigError
from dyetest.files import cells, workbooks
from dyetest.meter.load import loading

CLEAN = HEADER + "00417,2026-07,Zürich,1234.5,m3\n417,2026-07,Bern,55049,m3\n418,2026-08,Bern,1.234,m3\n"
ROWS = [
    ("00417", "2026-07", "Zürich", Decimal("1234.5"), "m3", None),
    ("417", "2026-07", "Bern", 55049, "m3", None),
    ("418", "2026-08", "Bern", Decimal("1.234"), "m3", None),
]
COLUMNS = "subscriber, period, region, index, unit, unreadable"
GERMAN = (
    " Unit ;PERIOD;Subscriber;Region;Index\r\nm3;01.07.2026;00417;Zürich;1.234,5\r\n"
    "m3;07/2026;417;Bern;55.049\r\nm3;Aug 2026;418;Bern;1,234\r\n"
)
AMERICAN = HEADER + '="00417",7/31/26,Zürich,"1,234.50",m3\n417,7/1/2026,Bern,"55,049",m3\n418,46235,Bern,001.234,m3\n'
NAMES = HEADER.strip().split(",")
RECORDS = [dict(zip(NAMES, [*row[:3], float(row[3]), "m3"], strict=True)) for row in ROWS]

SAVED = {
    "clean.csv": (CLEAN, [2, 3, 4]),
    "it's [1]*.csv.gz": (gzip.compress(CLEAN.encode("utf-8-sig")), [2, 3, 4]),
    "utf-16.tsv": (CLEAN.replace(",", "\t").encode("utf-16"), [2, 3, 4]),
    "german.csv": (GERMAN.encode("cp1252"), [2, 3, 4]),
    "american.csv": (AMERICAN, [2, 3, 4]),
    "titled.csv": ('"Readings, by\nregion"\n\nprinted today\n' + CLEAN + "Total,,,56284.734,\n\n", [6, 7, 8]),
    "gaps.csv": ("\n" + CLEAN.replace("\n417", "\n,,,,\n  \n\n417"), [3, 7, 8]),
    "spaces.csv": (CLEAN.replace(",", " ,\xa0").replace("\n", ",\n"), [2, 3, 4]),
    "lines.jsonl": ("\n\n".join(map(json.dumps, RECORDS)), [1, 3, 5]),
}


@pytest.fixture(autouse=True)
def _no_verdicts(monkeypatch):
    """Asking the screen is half of a small load's time, and test_load.py covers it."""
    monkeypatch.setattr(loading, "_judge", lambda *_: None)


def workbook(file, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        sheet["A4"].number_format = "00000"
    book.save(file)
    return file.read_bytes()


@pytest.mark.parametrize("name", SAVED)
def test_each_form_gives_the_same_rows_with_their_real_lines(landing, name):
    content, lines = SAVED[name]
    assert landing.load(content, name).new_columns == []
    assert landing.rows(f"{COLUMNS}, source_line") == [(*row, line) for row, line in zip(ROWS, lines, strict=True)]


def test_a_workbook(landing, tmp_path):
    rows = [
        [417, datetime(2026, 7, 1), "Zürich", "1.234,5", "m3"],
        [],
        [417.0, "Jul-26", "Bern", "55.049", "m3"],
        [418, date(2026, 8, 31), "Bern", 1.234, "m3"],
    ]
    landing.load(workbook(tmp_path / "a.xlsx", notes=[["By region"]], july=[["Readings"], [], NAMES, *rows]), "a.xlsx")
    assert landing.rows(f"{COLUMNS}, source_line") == [(*row, line) for row, line in zip(ROWS, [4, 6, 7], strict=True)]


def test_two_sheets_of_readings_need_a_choice(landing, tmp_path):
    sheets = {month: [NAMES, ["A", f"{month} 2026", "bati", 1, "m3"]] for month in ("July", "August")}
    content = workbook(tmp_path / "a.xlsx", **sheets)
    with pytest.raises(ConfigError, match=r"July, August .* --sheet"):
        landing.load(content, "a.xlsx")
    landing.load(content, "a.xlsx", sheet="august")
    assert landing.rows("period") == [("2026-08",)]


def test_the_same_rows_in_another_order_and_format_are_the_same_content(landing, tmp_path):
    select = "unit, region, index, (period || '-15')::date as period, subscriber, null as type"
    duckdb.execute(f"copy (select {select} from '{landing.file(CLEAN)}' order by index) to '{tmp_path}/a.parquet'")
    assert landing.load((tmp_path / "a.parquet").read_bytes(), "a.parquet").status == "loaded"
    assert landing.load(GERMAN).status == "repeated"
    assert landing.load(CLEAN.replace("55049", "55048")).status == "loaded"


@pytest.mark.parametrize(
    ("period", "index", "flag", "choice", "expected"),
    [
        ("2026-07", "1,234", "decimal", "comma", ("2026-07", Decimal("1.234"))),
        ("2026-07", "1.234", "decimal", "comma", ("2026-07", 1234)),
        ("03/04/2026", "5", "dates", "month-first", ("2026-03", 5)),
    ],
)
def test_a_doubt_stops_the_load_and_names_its_flag(landing, period, index, flag, choice, expected):
    content = HEADER.replace(",", ";") + f"A;{period};bati;{index};m3\n"
    with pytest.raises(ConfigError, match=f"Line 2: .*--{flag} {choice}"):
        landing.load(content)
    landing.load(content, **{flag: choice})
    assert landing.rows("period, index") == [expected]


def test_one_stray_comma_does_not_turn_decimals_into_thousands(landing):
    with pytest.raises(ConfigError, match=r"'123\.456' can mean two things"):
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
        (HEADER + ",,,,\n", "a.csv", "no rows"),
        (CLEAN.removeprefix(HEADER), "a.csv", "no header .* starts with: 00417"),
        (CLEAN + "A,2026-07,Bern,12,5,m3\n", "a.csv", "Line 5 has 6 values under 5"),
        (CLEAN.replace("Bern", '"Bern', 1), "a.csv", "quote that opens on line 3"),
        (CLEAN.replace("Bern", '"Bern'), "a.csv", "quote that opens on line 3"),
        (CLEAN.replace("unit", "Index"), "a.csv", "Both 'index' and 'Index'"),
        (gzip.compress(CLEAN.encode())[:-9], "a.csv.gz", "damaged"),
        (b"PAR1 and no more", "a.parquet", "damaged"),
        (b"\xd0\xcf\x11\xe0", "a.xls", "Save it as xlsx"),
        (json.dumps(RECORDS), "a.json", "one whole object on each line"),
        ("x" * 2_000_000, "a.csv", "limit of 1 MB"),
        (HEADER.strip() + ",x" * 200 + "\n1\n", "a.csv", "limit is 200"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_refused_with_the_cause(landing, content, name, cause):
    with pytest.raises(ConfigError, match=f"{name}: .*{cause}.* Nothing was loaded"):
        landing.load(content, name)


def test_the_limit_on_size_holds_for_what_a_file_unpacks_to(landing, monkeypatch, tmp_path):
    monkeypatch.setattr(cells, "MAX_BYTES", 50_000)
    monkeypatch.setattr(workbooks, "MAX_UNPACKED_BYTES", 1_000)
    packed = {"a.csv.gz": gzip.compress(CLEAN.encode() * 1000), "a.xlsx": workbook(tmp_path / "a.xlsx", a=[NAMES])}
    for name, content in packed.items():
        with pytest.raises(ConfigError, match="more than the limit"):
            landing.load(content, name)
