"""What the team publishes."""

import json

import openpyxl
import pytest

HEADINGS = ("region", "month", "unit", "total", "share_covered", "share_estimated")


@pytest.fixture
def served(landing):
    landing.query("""
        create table rpt_region_month as
        from (values
            ('Zürich', '2026-07', 'm3', 1200.0000, 1.0000, null),
            ('=1+1', '2026-07', 'm3', -10.5, 0.975, 0.25)
        ) as served (region, period, unit, consumption, share_covered, share_estimated)
    """)
    return landing


def test_csv(served, tmp_path):
    expected = ",".join(HEADINGS) + "\n'=1+1,2026-07,m3,-10.5,0.975,0.25\nZürich,2026-07,m3,1200,1,\n"
    assert served.run("export", "--draft").output == expected
    served.run("export", "--draft", tmp_path / "new" / "totals.csv")
    assert (tmp_path / "new" / "totals.csv").read_bytes() == expected.encode("utf-8-sig")
    assert json.loads(served.run("export", "--draft", "--json").output)[0]["total"] == -10.5


def test_xlsx_has_numbers_and_no_formulas(served, tmp_path):
    served.run("export", "--draft", tmp_path / "totals.xlsx")
    assert list(openpyxl.load_workbook(tmp_path / "totals.xlsx", data_only=True).active.values) == [
        HEADINGS,
        ("=1+1", "2026-07", "m3", -10.5, 0.975, 0.25),
        ("Zürich", "2026-07", "m3", 1200, 1, None),
    ]


def test_a_wrong_call_names_the_way_out(served, tmp_path):
    assert "with .csv or .xlsx" in served.run("export", "--draft", tmp_path / "totals.pdf").output
    served.query("drop table rpt_region_month")
    assert "Run `dbt build`" in served.run("export", "--draft").output


@pytest.mark.parametrize("name", ["totals.csv", "totals.xlsx"])
def test_it_replaces_an_earlier_export_and_no_other_file(served, tmp_path, name):
    assert [served.run("export", "--draft", tmp_path / name).exit_code for _ in range(2)] == [0, 0]
    book = openpyxl.Workbook()
    book.active.append(["subscriber", "index"])
    book.save(tmp_path / name) if name.endswith("xlsx") else (tmp_path / name).write_text("subscriber,index\n")
    before, done = (tmp_path / name).read_bytes(), served.run("export", "--draft", tmp_path / name)
    assert (done.exit_code, (tmp_path / name).read_bytes()) == (2, before) and "is not an earlier export" in done.output


def test_the_status_page_replaces_no_other_file(landing):
    readings = landing.file("subscriber,index\n")
    done = landing.run("status", "--html", readings)
    assert (done.exit_code, readings.read_text()) == (2, "subscriber,index\n") and "not a status page" in done.output
