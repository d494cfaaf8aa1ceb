"""`dyetest status --html` in a real browser."""

from datetime import datetime
from decimal import Decimal

import pytest

from dyetest.common.answer import Answer
from dyetest.meter.status.answer import month_answer
from dyetest.meter.status.changes import Backlog
from dyetest.meter.status.facts import Facts
from dyetest.meter.status.page import status_page
from screenshot import chromium, open_browser
from support import needs

ODD = '"><img src=x onerror=alert(1)>{{ 7 * 7 }}' + "long" * 30
COUNTS = {"meters_due": 100, "meters_read": 97, "meters_estimated": 3, "meters_held": 0, "meters_missed": 0}


def facts(is_bad):
    """The odd region's November is held if `is_bad`."""
    shares = {"share_covered": Decimal("0.97"), "share_estimated": Decimal("0.25")}
    totals = [
        {"region": region, "period": f"2026-{month:02}", "unit": "m3", "consumption": Decimal(1000 * month), **shares}
        for region in ("north", ODD)
        for month in range(1, 12)
    ]
    november = {"period": "2026-11", "unit": "m3", "meters_not_due": 0, "state": "complete", **COUNTS}
    row = {"delivery": 2, "source_file": ODD, "region": ODD, "period": "2026-11", "reason": ODD, "of_all": 1}
    read = {"subscriber": ODD, "index": "7.0000", "source_line": 9, "check_name": "counter_falls", "of_the_month": 1}
    change = {"unit": "m3", "earlier_value": 44, "value": None, "changed_at": datetime(2026, 12, 1), "changed_by": ODD}
    return Facts(
        reads_landing=True,
        files={2: ODD},
        backlog=Backlog([], False, False),
        quarantined=[],
        quarantined_places=[],
        held_files=[row | {"reads": 100, "doubtful_reads": 90}] * is_bad,
        totals=totals[:-1] if is_bad else totals,
        regions=[november | {"region": region} for region in ("north", ODD)],
        held_reads=[row | read] * is_bad,
        restatements=[row | change] * is_bad,
    )


@pytest.fixture(scope="module")
def browser():
    needs(chromium(), "Chromium on PATH")
    with open_browser() as opened:
        yield opened


@pytest.fixture
def show(browser, tmp_path):
    """Afterwards, nothing may have been logged or fetched."""
    page, trouble = browser.new_page(), []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("request", lambda request: "status.html" in request.url or trouble.append(request.url))

    def open_page(found, width=1280):
        answer = Answer(True, "The data can be published.")
        html = status_page(month_answer(found, answer) if found else answer, found)
        (tmp_path / "status.html").write_text(html, encoding="utf-8")
        page.set_viewport_size({"width": width, "height": 800})
        page.goto((tmp_path / "status.html").as_uri())
        return page

    yield open_page
    page.close()
    assert trouble == []


def test_a_good_month(show):
    page = show(facts(is_bad=False))
    assert page.inner_text("h1") == "November can be published: 97% of meters read, 3% estimated."
    north = page.locator("figure", has_text="north")
    totals, estimates = (
        [bar.bounding_box()["height"] for bar in north.locator(kind).all()] for kind in (".read", ".estimated")
    )
    assert totals == pytest.approx([totals[-1] * month / 11 for month in range(1, 12)], abs=0.1) and totals[-1] > 50
    assert estimates[-1] == pytest.approx(totals[-1] / 4, abs=0.1)
    assert "Nothing is held." in page.inner_text("#held")


@pytest.mark.parametrize("width", [340, 1280])
def test_a_bad_month_fits_the_screen_and_its_text_stays_text(show, width):
    page = show(facts(is_bad=True), width)
    assert page.inner_text("h1") == "November can't be published yet: a file is held."
    assert page.locator("img").count() == 0
    assert all(ODD in page.inner_text(part) for part in ("#answer", "#regions", "#held", "#restatements"))
    assert page.locator("svg .low").all_text_contents() == ["held"]
    for summary in page.locator("summary").all():
        summary.click()
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_it_works_by_keyboard(show):
    page = show(facts(is_bad=True))
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    assert page.get_by_text("dyetest release 2 --reason").is_visible()
    for key in ("Tab", "Enter", "Tab", "Enter"):
        page.keyboard.press(key)
    assert page.get_by_role("cell", name="10,000", exact=True).is_visible()


def test_a_project_with_only_a_ledger_has_only_the_answer(show):
    assert show(None).locator("section").count() == 1


def test_reads_that_give_no_total_are_not_called_publishable(show):
    found = facts(is_bad=False)
    found.totals.pop()
    assert show(found).inner_text("h1") == "November can't be published yet: totals are missing."
