"""Which lines of a file the dataset commands take for its table, and what they say about the others."""

import csv
import warnings

import openpyxl
import pytest

import dyetest

TABLE = "lot,bay,kilos\nL1,east,5\nL2,west,7\nL3,east,9\nL4,west,4\n"
WORDS = "lot,bay,state\nL1,east,open\nL2,west,shut\nL3,east,open\nL4,west,open\n"
YEARS = "lot,2025,2026\nL1,3,5\nL2,4,7\nL3,1,9\nL4,2,4\n"


@pytest.fixture
def read(tmp_path):
    def read(content, suffix="csv"):
        file = tmp_path / f"lots.{suffix}"
        if suffix == "xlsx":
            book = openpyxl.Workbook()
            for row in csv.reader(content.splitlines()):
                book.active.append([int(cell) if cell.isdigit() else cell or None for cell in row])
            book.save(file)
        else:
            file.write_text(content)
        with warnings.catch_warnings(record=True, action="always") as notes:
            found = dyetest.profile(file)
        return ",".join(one.name for one in found.columns), found.rows, " ".join(str(one.message) for one in notes)

    return read


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize(
    ("above", "table"),
    [
        ("Stock\n", TABLE),
        ("Site,Manager\nLeeds,Ito\n\nLots\n", TABLE),
        ("Site,Manager\nLeeds,Ito\n", TABLE),
        ("Site,Lots,Kilos,Manager\nLeeds,4,25,Ito\n\n", TABLE),
        ("Site,Manager\nLeeds,Ito\n\n", WORDS),
        ("Stock, by year\n", YEARS),
    ],
)
def test_what_stands_above_the_table_is_skipped_and_counted(read, above, table, suffix):
    names, rows, said = read(above + table, suffix)
    assert (names, rows) == (table.split()[0], 4)
    assert f"Skipped {len(above.splitlines())} line" in said and ("another table" in said) == ("Site" in above)


@pytest.mark.parametrize(
    "title", ["Stock, by bay, Leeds\n", "Stock, Leeds, 2026\n\n", "Stock, by bay, in kilos, wet\n"]
)
def test_a_title_is_no_header_for_its_commas(read, title):
    names, rows, said = read(title + TABLE)
    assert (names, rows) == ("lot,bay,kilos", 4) and f"Skipped {title.count(chr(10))} line" in said


@pytest.mark.parametrize("first", ["L0,east,1", "L0,east,", "L0,east,n/a", "L0, east, lost"])
def test_a_header_with_spaces_is_no_title(read, first):
    assert read(TABLE.replace("lot,bay,kilos", f"lot, bay, kilos\n{first}"))[:2] == ("lot,bay,kilos", 5)


@pytest.mark.parametrize(
    ("start", "more", "line"),
    [
        ("lot,kilos\nL1,5\nL2,6\n", "L3,7,wet\n", 4),
        ("lot,kilos\n", "L3,7,wet\n", 2),
        ("Stock\n\nlot,kilos\nL1,5\n\n", "L3,7,wet\n", 6),
        ("lot,bay\nL1,east\nL2,west\n", "L3,east,wet\n", 4),
        ("lot,kilos\nL1,5\nL2,lost,wet\n", "L3,7\n", 3),
    ],
)
def test_rows_that_widen_are_refused(read, start, more, line):
    with pytest.raises(dyetest.ConfigError, match=f"Line {line} has 3 values under 2 headings"):
        read(start + more * 9)


def test_an_empty_line_and_an_empty_cell_cost_no_rows(read):
    with pytest.raises(dyetest.ConfigError, match="two tables"):
        read("lot,bay,kilos\nL0,east,\n\nL9,west,lost\n" + TABLE.partition("\n")[2])


def test_a_report_without_rows_has_none(read):
    assert read("Stock\n\nlot,bay,kilos\n")[:2] == ("lot,bay,kilos", 0)


def test_a_column_without_a_heading_costs_no_row(read):
    assert read("lot,kilos\nL1,5\n" + "L3,7,wet,east\n" * 9, "xlsx") == ("lot,kilos,column_3,column_4", 10, "")
    assert read(",kilos\n0,5\n1,7\n") == ("column_1,kilos", 2, "")


@pytest.mark.parametrize("second", ["bay,lots\neast,2\nwest,2\n", TABLE + "L5,east,1\nL6,east,1\n"])
def test_two_tables_are_named(read, second):
    with pytest.raises(dyetest.ConfigError, match=r"two tables, with headers on line 1 \('lot'.* and line 7"):
        read(TABLE + "\n" + second)


@pytest.mark.parametrize(
    ("content", "suffix", "rows", "note"),
    [
        (TABLE.replace("\nL2", "\n\n,,\nL2") + "\n\n", "csv", 4, "Skipped 2 lines without values (first: line 3)."),
        (TABLE.replace("\nL3", "\n\nL3"), "xlsx", 4, "Skipped 1 line without values (first: line 4)."),
        ("kilos\n5\n\n7\n", "csv", 2, "Skipped 1 line without values (first: line 3)."),
        ('{"a": 1}\n\n{"a": null}\n', "jsonl", 2, "Skipped 1 line without values (first: line 2)."),
        (
            TABLE + "Total,,25\nby Ito\nLeeds\n",
            "csv",
            4,
            "Line 6 is a total, and is left out with 2 lines under it.",
        ),
    ],
)
def test_other_skipped_lines_are_counted(read, content, suffix, rows, note):
    assert read(content, suffix)[1:] == (rows, f"lots.{suffix}: {note}")
