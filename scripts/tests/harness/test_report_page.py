"""report.html in a real browser."""

import pytest

from dyetest.harness.model.results import ModelSummary, Routing, Suggestion
from dyetest.harness.reports.html import report_page
from dyetest.harness.scoring.findings import find_gaps
from dyetest.harness.scoring.gates import load_results
from screenshot import chromium, open_browser
from support import TESTS, needs

HOSTILE = "</script><img src=//example.invalid onerror=alert(1)>%data%"


@pytest.fixture(scope="module")
def browser():
    needs(chromium(), "Chromium on PATH")
    with open_browser() as opened:
        yield opened


@pytest.fixture
def show(browser, tmp_path):
    """Opens results as a page. Afterwards, nothing may have been logged, raised or fetched."""
    page, trouble = browser.new_page(viewport={"width": 1280, "height": 800}), []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(str(error)))
    page.on("request", lambda request: request.url.endswith("report.html") or trouble.append(request.url))

    def open_page(results):
        (tmp_path / "report.html").write_text(report_page(results), encoding="utf-8")
        page.goto((tmp_path / "report.html").as_uri())
        return page

    yield open_page
    page.close()
    assert trouble == []


def six():
    return load_results(TESTS / "formats" / "results-1.json")


def test_filter_and_choose_a_fault(show):
    page = show(six())
    assert "1.00" in page.inner_text("#scores") and "2 false alarms" in page.inner_text("#scores")
    page.fill("#search", "unit_")
    [row] = page.locator("#fault-table tbody tr").all_inner_texts()
    assert "caught by distribution, lag 4" in row and "missed" in row
    page.click("#fault-table button.link")
    boxes = page.locator("#graph g.stained text:first-of-type").all_text_contents()
    assert (boxes[0], boxes[-1], len(boxes)) == ("▼ meter_readings", "● fct_region_summary", 5)
    assert page.locator("#graph text.noticed").all_text_contents() == ["✓ distribution"]


def test_who_hears_of_a_fault(show):
    results = six()
    results.unowned_checks = ["distribution"]
    for fault in results.faults:
        fault.definition["repair_at"] = "meter_readings"
        fault.suites["standard"].routing = Routing(recipient="reporting", distance=5, authority=False, access=None)
        fault.suites["flawed"].routing = Routing(recipient=None, distance=None, authority=False, access=False)
    page = show(results)
    detail = page.inner_text("#fault-detail")
    assert "reporting, 5 hops from the repair at meter_readings. Owns it: no. Can read it: unknown." in detail
    assert "flawed: Nobody hears of it." in detail
    assert page.inner_text("#audit-table").split()[-3:] == ["the", "owner", "distribution"]


def test_rows_before_and_after(show):
    detail = show(six()).inner_text("#fault-detail")
    assert "833.09" in detail and "811.18" in detail


def test_the_grid_works_by_keyboard(show):
    page = show(six())
    page.focus("#grid-input")
    while not page.evaluate("document.activeElement.matches('#grid button')"):
        page.keyboard.press("Tab")
    page.keyboard.press("ArrowDown")
    place = page.evaluate("document.activeElement.title")
    page.keyboard.press("Enter")
    assert place.startswith("meter_readings.index, ")
    assert page.inner_text("#fault-count") == "1 of 6 faults"


def test_names_and_values_stay_text(show):
    results = six()
    results.project = results.faults[0].name = results.faults[0].story = results.tests[0].name = HOSTILE
    results.faults[0].differences["rpt_region_mean"].after.rows[0][0] = HOSTILE
    results.suggestions = [Suggestion(name="t", input="i", column=None, says=HOSTILE, yaml=HOSTILE, catches=[HOSTILE])]
    page = show(results)
    assert page.locator("img").count() == 0
    for part in ("#project", "#fault-table", "#fault-detail", "#audit", "#suggestions pre"):
        assert HOSTILE in page.inner_text(part)


def test_250_models_and_2000_faults(show):
    results = six()
    parents = ["meter_readings", *(f"model_{number}" for number in range(250))]
    results.models += [
        ModelSummary(name=parents[n + 1], rows=1, parents=[parents[n // 4]], served=False) for n in range(250)
    ]
    missed = results.faults[0].model_copy(update={"outcome": "missed"})
    results.faults = [
        missed.model_copy(update={"name": f"fault_{n}", "column": f"column_{n % 300}"}) for n in range(2000)
    ]
    results.findings = find_gaps(results.faults)
    page = show(results)
    assert page.locator("#graph g").count() == 257
    assert (page.locator("#fault-table tbody tr").count(), page.locator("#grid tbody tr").count()) == (15, 1)
    page.fill("#search", "fault_1999")
    assert page.inner_text("#fault-count") == "1 of 2,000 faults"


def test_a_run_with_no_faults(show):
    results = six()
    results.faults = []
    assert "No fault was run" in show(results).inner_text("#findings")
