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
    assert served.run("export").output == expected
    served.run("export", tmp_path / "new" / "totals.csv")
    assert (tmp_path / "new" / "totals.csv").read_bytes() == expected.encode("utf-8-sig")
    assert json.loads(served.run("export", "--json").output)[0]["total"] == -10.5


def test_xlsx_has_numbers_and_no_formulas(served, tmp_path):
    served.run("export", tmp_path / "totals.xlsx")
    assert list(openpyxl.load_workbook(tmp_path / "totals.xlsx", data_only=True).active.values) == [
        HEADINGS,
        ("=1+1", "2026-07", "m3", -10.5, 0.975, 0.25),
        ("Zürich", "2026-07", "m3", 1200, 1, None),
    ]


def test_a_wrong_call_names_the_way_out(served, tmp_path):
    assert "with .csv or .xlsx" in served.run("export", tmp_path / "totals.pdf").output
    served.query("drop table rpt_region_month")
    assert "Run `dbt build`" in served.run("export").output
