"""What `load` says before a build would serve a wrong number or halt."""

from datetime import date

import openpyxl
import pytest

from deliveries import HEADER
from dyetest import ConfigError

JUNE = HEADER + "A,2026-06,bati,10,m3\nB,2026-06,bati,20,m3\nC,2026-06,bati,30,m3\n"
METERS = HEADER.strip() + ",meter_id,read_date\n"


def said(landing, content, *flags):
    return landing.run("load", landing.file(content), *flags).output


def replaced(loaded):
    return loaded.replaces and (loaded.replaces.readings, loaded.replaces.periods, loaded.replaces.deliveries)


def test_it_says_what_a_file_replaces(landing):
    assert replaced(landing.load(JUNE)) is None
    july = JUNE.replace("10", "11").replace("20,", "21,")
    assert "Replaces 2 readings of 2026-06 from delivery 1 with a new index." in said(landing, july)
    # Delivery 1 no longer stands, and a rejected row replaces nothing.
    assert replaced(landing.load(july.replace("bati,30", ",31"))) is None
    for number in (2, 3):
        landing.run("withdraw", number, "--reason", "wrong month")
    assert replaced(landing.load(HEADER + "A,2026-06,bati,11,m3\n")) == (1, ["2026-06"], [1])


def test_a_delivery_in_quarantine_replaces_nothing(landing):
    landing.load(JUNE)
    assert replaced(landing.load(HEADER + "A,2026-06,bati,11,m3\nB,2026-06,,1,m3\nC,2026-06,,1,m3\n")) is None
    assert replaced(landing.load(JUNE.replace("10", "11"))) == (1, ["2026-06"], [1])


def test_other_days_and_meters_stand_side_by_side(landing):
    rows = "A,2026-06,x,{0},m3,{0},\nB,2026-06,x,{0},m3,,2026-06-{0}\nC,2026-06,x,0,m3,M,\nC,2026-06,x,{0},m3,M,\n"
    landing.load(METERS + rows.format(10))
    assert replaced(landing.load(METERS + rows.format(11))) == (1, ["2026-06"], [1])


def test_two_files_of_one_command_that_disagree(landing):
    files = [landing.file(JUNE.replace("10", "11"), "june-corrected.csv"), landing.file(JUNE, "june.csv")]
    output = landing.run("load", *files).output
    assert "june.csv wins over june-corrected.csv only because it came later in this command" in output
    assert "--again" in output
    output = landing.run("load", files[0], "--again").output
    assert "from delivery 2 with" in output and "wins over" not in output


def test_a_reading_that_a_file_repeats(landing):
    rows = ["0,m3,M,", "0,m3,M,", "5,m3,M,", "6,m3,M,2026-06-30", "?,m3,M,", "7,m3,N,", "8,m3,M,"]
    output = said(landing, METERS + "".join(f"A,2026-06,x,{row}\n" for row in rows))
    assert "1 row with the same reading as an earlier line (first: lines 4 and 8)" in output


def test_a_stray_point_does_not_outvote_a_semicolon_file(landing):
    rows = "".join(f"{index};2026-06;x;{index};m3\n" for index in ("55,206", "12.5", "13,250", "14,751"))
    with pytest.raises(ConfigError, match=r"Line 2: .*--decimal comma"):
        landing.load(HEADER.replace(",", ";") + rows)


def test_readings_from_the_future(landing):
    year = date.today().year + 5
    with pytest.raises(ConfigError, match=r"Line 2: .* more than a year ahead.* four digits"):
        landing.load(METERS + f"A,,x,1,m3,,26/07/{year % 100}\n")
    output = said(landing, JUNE + f"D,{year}-01,x,1,m3\n")
    assert "months ahead" not in output and "dated in the future (test 'future_reads', first on line 5)" in output


def test_digits_that_a_spreadsheet_cut_off(landing):
    output = said(landing, JUNE + "D,2026-06,x,1.23E+05,m3\n1.23457E+11,2026-06,x,1.23456E+05,m3\n")
    assert landing.rows("index")[3:] == [(None,), (123456,)]
    assert "first on line 5: '1.23E+05'" in output
    assert "Line 6: the value '1.23457E+11' in column subscriber may have lost digits" in output


def test_an_identifier_that_a_workbook_rounded_is_refused(landing, tmp_path):
    book = openpyxl.Workbook()
    for row in (HEADER.strip().split(","), [1234567890123456789, "2026-06", "x", 1, "m3"]):
        book.active.append(row)
    book.save(tmp_path / "ids.xlsx")
    with pytest.raises(ConfigError, match=r"A2 holds the subscriber .* as text"):
        landing.load((tmp_path / "ids.xlsx").read_bytes())


@pytest.mark.parametrize("end", ["Total,2026-06,bati,60,m3\n", "Total,,,60,\n\nPrinted 01.08.2026\n"])
def test_a_closing_total_and_its_footer_are_left_out(landing, end):
    loaded = landing.load(JUNE + end)
    assert (loaded.read, loaded.rejected) == (3, 0) and "Line 5 is a total" in loaded.notes[0]


def test_dates_with_the_name_of_a_month(landing):
    days = ["31-Jul-26", "31 Jul 26", "30 Sept 2026"]
    landing.load(METERS + "".join(f"A,{day},x,1,m3,,{day}\n" for day in days) + "B,Sept 2026,x,1,m3,,\n")
    july = ("2026-07", date(2026, 7, 31))
    assert landing.rows("period, read_date") == [july, july, ("2026-09", date(2026, 9, 30)), ("2026-09", None)]


def test_a_lock_file_is_skipped(landing):
    result = landing.run("load", landing.file(JUNE), landing.file(b"\x05Maria\0", "~$m.xlsx"))
    assert (result.exit_code, len(landing.rows("*"))) == (0, 3) and "~$m.xlsx: skipped" in result.output


def test_the_printed_setting_maps_headings_near_the_contracts(landing):
    content = HEADER.strip() + ",Meter No,Read Status,Reading Date,Meter Type\nA,2026-06,x,1,m3,M,actual,2026-06-30,y\n"
    landing.configure(next(line for line in said(landing, content).splitlines() if "load: {" in line).strip())
    assert landing.load(content).new_columns == ["meter_type"]
    assert landing.rows("meter_id, read_type, read_date")[1] == ("M", "actual", date(2026, 6, 30))


def test_another_encoding(landing):
    text = HEADER + "A,2026-06,Iğdır,1,m3\n"  # noqa: RUF001
    assert "--encoding" in said(landing, text.encode("cp1254"))
    assert "delivery 2" in said(landing, text.encode("cp1254"), "--encoding", "windows-1254")
    assert landing.rows("region")[1] == (text.split(",")[-3],)
    landing.configure("load: {encoding: cp1254}")
    for encoding in ("cp1254", "utf-8", "utf-16"):
        assert "already loaded as delivery 2" in said(landing, text.encode(encoding))
    for wrong, problem in {"turkish": "no encoding 'turkish'", "ascii": "not text in ascii"}.items():
        assert problem in said(landing, text.encode("cp1254"), "--encoding", wrong)


def test_a_negative_index_is_rejected(landing):
    assert "index is negative (test 'readable', first on line 5)" in said(landing, JUNE + "D,2026-06,x,-1,m3\n")
