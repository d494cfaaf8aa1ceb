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
        {"region": region, "period": f"2026-{month:02}", "unit": "m3", "consumption": Decimal(10**6 * month), **shares}
        for region in ("north", ODD)
        for month in range(1, 12)
    ]
    november = {"period": "2026-11", "unit": "m3", "meters_not_due": 0, "state": "complete", **COUNTS}
    row = {"delivery": 2, "source_file": ODD, "region": ODD, "period": "2026-11", "reason": ODD, "of_all": 1}
    read = {"subscriber": ODD, "index": "7.0000", "source_line": 9, "check_name": "counter_falls", "of_the_month": 1}
    change = {"unit": "m3", "earlier_value": 44, "value": None, "difference": -44, "changed_by": ODD}
    change["changed_at"] = datetime(2026, 12, 1)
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
        spread=[{"region": "north", "unit": "m3", "period": "2026-06", "share_spread": 1}],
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
        [bar.bounding_box()["width"] for bar in north.locator(kind).all()[::-1]] for kind in (".read", ".estimated")
    )
    assert totals == pytest.approx([totals[-1] * month / 11 for month in range(1, 12)], abs=0.1) and totals[-1] > 50
    assert estimates[-1] == pytest.approx(totals[-1] / 4, abs=0.1)
    june = north.locator("tr", has_text="Jun")
    assert june.locator("td").all_inner_texts() == ["6,000,000", "97%", "25%", "100%"]
    assert june.locator(".spread").bounding_box() == june.locator(".read").bounding_box()
    assert "Nothing is held." in page.inner_text("#held")


@pytest.mark.parametrize("width", [340, 1280])
def test_a_bad_month_fits_the_screen_and_its_text_stays_text(show, width):
    page = show(facts(is_bad=True), width)
    assert page.inner_text("h1") == "November can't be published yet: a file is held."
    assert page.locator("img").count() == 0
    assert all(ODD in page.inner_text(part) for part in ("#answer", "#regions", "#held", "#restatements"))
    assert page.locator("figure th .low").all_text_contents() == ["held"]
    assert page.locator("#restatements td.number").all_inner_texts() == ["44", "none", "-44"]
    assert page.locator("figure .scrolls").evaluate_all("all => all.every(one => one.scrollWidth <= one.clientWidth)")
    assert page.evaluate("document.documentElement.scrollWidth") <= width


@pytest.mark.parametrize("media", ["screen", "print"])
def test_commands_and_figures_are_not_folded_away(show, media):
    page = show(facts(is_bad=True), 720)
    page.emulate_media(media=media)
    assert page.get_by_text("dyetest release 2 --reason").is_visible()
    assert page.get_by_role("cell", name="11,000,000", exact=True).is_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 720


def test_a_negative_total_points_the_other_way(show):
    found = facts(is_bad=False)
    found.totals[10]["consumption"] = Decimal(-5 * 10**6)
    bars = show(found).locator("figure", has_text="north").locator(".read").all()
    november, october = (bar.bounding_box() for bar in bars[:2])
    assert november["x"] + november["width"] == pytest.approx(october["x"], abs=0.1)
    assert november["width"] == pytest.approx(october["width"] / 2, abs=0.1)


def test_a_project_with_only_a_ledger_has_only_the_answer(show):
    assert show(None).locator("section").count() == 1


def test_reads_that_give_no_total_are_not_called_publishable(show):
    found = facts(is_bad=False)
    found.totals.pop()
    assert show(found).inner_text("h1") == "November can't be published yet: totals are missing."
