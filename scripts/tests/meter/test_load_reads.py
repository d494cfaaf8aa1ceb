"""What a read says beside its index: its time, its type and its service. And a person's word that it is right."""

import json
import re
from datetime import date, datetime, time

import duckdb
import openpyxl
import pytest

from deliveries import HEADER
from dyetest import ConfigError

DATED = "subscriber,read_date,region,index,unit"
TYPED = HEADER.strip() + ",read_type\n"
MOMENTS = [datetime(2026, 10, 31, 23), datetime(2026, 11, 30, 8), datetime(2026, 11, 30, 23, 5, 9)]


def dated(*days, heading=""):
    return f"{DATED}{heading}\n" + "".join(
        f"J{n},{day}".replace("|", ",town,1,m3,") + ",town,1,m3" * ("|" not in day) + "\n" for n, day in enumerate(days)
    )


def test_the_time_of_day_in_a_date_is_the_same_in_every_format(landing, tmp_path):
    rows = [["J1", moment, "town", 100 + number, "m3"] for number, moment in enumerate(MOMENTS)]
    file = landing.file(DATED + "\n" + "".join(",".join(map(str, row)) + "\n" for row in rows))
    assert landing.load(file.read_bytes()).repeats is None
    assert landing.rows("read_date, read_time") == [(moment.date(), str(moment.time())) for moment in MOMENTS]
    book = openpyxl.Workbook()
    for row in [DATED.split(","), *rows]:
        book.active.append(row)
    book.save(tmp_path / "reads.xlsx")
    duckdb.execute(f"copy (from '{file}') to '{tmp_path}/reads.parquet'")
    for name in ("reads.xlsx", "reads.parquet"):
        assert landing.load((tmp_path / name).read_bytes(), name).status == "repeated"


def test_times_in_dates(landing):
    times = {
        "2026-11-30": None,
        "30/11/2026 8:05 PM": "20:05:00",
        "30/11/2026 12:05 AM": "00:05:00",
        "2026-11-30T08:00:01.5+03:00": "08:00:01",
        "2026-11-30 00:00": "00:00:00",
        "46356.75": "18:00:00",
        "20261130": None,
    }
    landing.load(dated(*times))
    assert landing.rows("read_date, read_time") == [(date(2026, 11, 30), one) for one in times.values()]


def test_dates_that_are_all_at_midnight_have_no_time(landing):
    landing.load(dated("2026-10-31 00:00:00", "2026-11-30 00:00:00"))
    assert landing.rows("read_time") == [(None,), (None,)]


def test_midnight_on_the_first_is_kept(landing):
    landing.load(dated("2026-10-31 00:00:00", "2026-11-01 00:00:00", "2026-12-01"))
    assert landing.rows("read_time") == [(None,), ("00:00:00",), (None,)]


def test_a_times_offset_is_kept(landing):
    offsets = {"+01:00": "+01:00", "Z": "+00:00", " -0330": "-03:30", ".5+02": "+02:00", " CST": None, "": None}
    days = [f"2026-10-25T01:00:00{zone}|" for zone in offsets]
    assert landing.load(dated(*days, "2026-10-25|01:00-04:00", "2026-10-25|", heading=",read_time")).rejected == 0
    assert landing.rows("read_offset") == [(one,) for one in (*offsets.values(), "-04:00", None)]


def test_a_column_of_times_comes_before_the_date(landing):
    times = {"8:30": "08:30:00", "0830": "08:30:00", "1 pm": None, "24:00": "24:00:00", "25:00": None, "": "06:00:00"}
    loaded = landing.load(dated(*(f"2026-11-30 06:00|{one}" for one in times), heading=",Read Time"))
    assert landing.rows("read_time") == [(one,) for one in times.values()]
    assert [(one.reason, one.rows) for one in loaded.rejections] == [("read_time can't be read", 2)]


def test_times_in_a_workbook(landing, tmp_path):
    book = openpyxl.Workbook()
    book.active.append([*DATED.split(","), "read_time"])
    for number, cell in enumerate([time(8, 30), 0.75, datetime(2026, 11, 30), None]):
        book.active.append([number, datetime(2026, 11, 30), "town", 1, "m3", cell])
    book.save(tmp_path / "reads.xlsx")
    assert landing.load((tmp_path / "reads.xlsx").read_bytes()).rejected == 0
    assert landing.rows("read_time") == [("08:30:00",), ("18:00:00",), (None,), (None,)]


def test_what_version_1_of_the_contract_loaded_is_known_and_kept(landing):
    project = landing.folder / "dbt_project.yml"
    current = project.read_text()
    older = re.sub(r" +(multiplier|read_time|index_kind|register|read_offset): \{type.*\n", "", current)
    project.write_text(older.replace("    version: 3", "    version: 1"))
    landing.query("drop schema landing cascade")
    rows = ["A;2026-10-31 08:00;x;1;m3;1,500", "B;2026-10-31 09:00;x;2;m3;x40"]
    header = DATED.replace(",", ";") + ";Multiplier"
    landing.load("\n".join([header, *rows]))
    project.write_text(current)
    for order in (rows, rows[::-1]):
        assert landing.load("\n".join([header, *order])).status == "repeated"
    assert landing.load(f"{header}\nA;2026-11-30 08:00;x;3;m3;2,5").rejected == 0
    assert landing.rows("multiplier, read_time") == [("1,500", None), ("x40", None), ("2.5000", "08:00:00")]


def test_a_constant_says_that_a_file_holds_usage(landing):
    landing.configure("load: {constants: {index_kind: usage}}")
    assert landing.load(HEADER + "A,2026-06,x,1,m3\n").rejected == 0
    assert landing.rows("index_kind") == [("usage",)]


def test_a_suppliers_words_become_the_builds(landing):
    words = ["e2", "SCHÄTZUNG", "Gate-Locked", "actual", "7", ""]
    content = TYPED + "".join(f"{number},2026-06,x,1,m3,{word}\n" for number, word in enumerate(words))
    landing.load(content)
    landing.configure("load: {read_types: {estimated: [E2, Schätzung], no_access: gate_locked, actual: [7]}}")
    assert [landing.load(content).status for _ in range(2)] == ["loaded", "repeated"]
    stored = [word for (word,) in landing.rows("read_type")[len(words) :]]
    assert stored == ["estimated", "estimated", "no access", "actual", "actual", None]
    landing.configure("load: {read_types: {estimated: [E2], actual: [e2]}}")
    with pytest.raises(ConfigError, match="'E2' is under both `actual` and `estimated`"):
        landing.load(content)


def test_what_replaces_a_read(landing):
    def replaces(row):
        return landing.load(f"{DATED},read_type\nA,2026-06-30 {row}\n").replaces is not None

    assert not replaces("08:00,x,10,m3,actual")
    assert not replaces("08:00,x,11,kWh,actual")
    assert not replaces("09:00,x,12,m3,actual")
    assert not replaces("08:00,x,13,m3,Estimated")
    assert not replaces("08:00,x,0,m3,NO_ACCESS")
    assert landing.load(f"{DATED}\nA,2026-06-30 08:00,x,14000,litres\n").replaces.deliveries == [1, 4]


def test_two_services_are_no_repeat(landing):
    both = HEADER + "A,2026-06,x,1,m3\nA,2026-06,x,2,kWh\n"
    assert landing.load(both).repeats is None
    assert landing.load(both + "A,2026-06,x,3,l\n").repeats.first_lines == (2, 4)


def test_an_estimate_or_no_access_beside_an_actual_read_is_no_repeat(landing):
    kinds = ["actual", "est", "no access", "no access"]
    assert landing.load(TYPED + "".join(f"A,2026-06,x,1,m3,{kind}\n" for kind in kinds)).repeats is None


def test_an_unknown_read_type_is_named_with_a_setting_that_works(landing):
    content = TYPED + 'A,2026-06,x,1,m3,"it\'s: {odd}, ""E"" #2"\nB,2026-06,x,1,m3,no\n'
    printed = landing.run("load", landing.file(content)).output
    landing.configure(next(line for line in printed.splitlines() if "load: {" in line).strip())
    assert landing.load(content).rejected == 0
    assert landing.rows("read_type")[2:] == [("estimated",), ("estimated",)]


def test_a_release_is_recorded_and_listed(landing):
    landing.load(HEADER + "A,2026-06,x,1,m3\nB,2026-06,x,1,m3\nC,2026-06,,1,m3\n", "june.csv")

    def release(*words):
        return landing.run("release", *words).output

    assert "Released delivery 1, june.csv" in release("june.csv", "--reason", "it's a 100% leak?", "--by", "Ada")
    assert json.loads(release(1, "--line", 3, "--reason", "seen", "--json"))["source_line"] == 3
    assert "already released" in release(1, "--line", 3, "--reason", "again")
    assert "no reading on line 1" in release(1, "--line", 1, "--reason", "header")
    assert "rejected: region is missing" in release(1, "--line", 4, "--reason", "fine")
    assert "Say why" in release(1, "--reason", " ")
    assert "There is no delivery 2" in release(2, "--reason", "fine")
    stored = landing.query("select delivery, source_line, reason, format from landing.releases order by released_at")
    assert stored == [(1, None, "it's a 100% leak?", 1), (1, 3, "seen", 1)]
    listed = landing.run("deliveries").output
    assert "by Ada: it's a 100% leak?" in listed and "line 3 was released" in listed
