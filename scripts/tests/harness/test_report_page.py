"""report.html in a real browser."""

import tarfile

import pytest

from dyetest.harness.model.coverage import LeftOut, Ungraded
from dyetest.harness.model.results import ModelSummary, Results, WaiverUse
from dyetest.harness.model.review import NewExemption, NewRisk
from dyetest.harness.model.suggestions import Suggestion
from dyetest.harness.model.verdicts import Impact, MutantResult, MutatedModel, Routing, Score
from dyetest.harness.reports.html import report_page
from dyetest.harness.scoring.findings import summarise_suite
from dyetest.harness.scoring.gates import load_results
from screenshot import chromium, open_browser
from shop_results import fault, in_cents, shop, shop_faults
from support import TESTS, needs

HOSTILE = "</script><img src=//example.invalid onerror=alert(1)>%data%&fault=#"
ROWS = "#fault-table tbody tr"


@pytest.fixture(scope="module")
def tab():
    needs(chromium(), "Chromium on PATH")
    with open_browser() as browser:
        page = browser.new_page()
        page.set_default_timeout(10_000)
        yield page


@pytest.fixture
def show(tab, tmp_path):
    """Opens results as a page. Afterwards, nothing may have been logged, raised or fetched."""
    trouble = []
    listeners = {
        "console": lambda message: trouble.append(message.text),
        "pageerror": lambda error: trouble.append(str(error)),
        "request": lambda request: "report.html" in request.url or trouble.append(request.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def open_page(results, address="", width=1280):
        (tmp_path / "report.html").write_text(report_page(results), encoding="utf-8")
        tab.set_viewport_size({"width": width, "height": 800})
        tab.goto("about:blank")
        tab.goto((tmp_path / "report.html").as_uri() + address)
        return tab

    yield open_page
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert trouble == []


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def listed_faults(page):
    return texts(page, f"{ROWS} td:first-child .quiet")


def focus(page):
    return page.evaluate("document.activeElement.id")


def is_on_screen(page, selector):
    box = page.locator(selector).first.bounding_box()
    return 0 <= box["y"] <= 800 - box["height"]


def test_the_first_screen_says_how_wrong_the_numbers_would_be(show):
    page = show(shop())
    assert texts(page, ".findings .harm")[0] == "Total amount in orders went from 1,000 to 3,500. +250%"
    assert "amount was multiplied by 100 in 22 rows. No test noticed." in texts(page, ".findings > li")[0]
    assert is_on_screen(page, ".findings > li:nth-child(2)")
    assert texts(page, ".tile p:first-child") == ["0.05 damage noticed", "0.05 score", "0 false alarms"]
    assert "Graded 2 of 2 inputs, 4 of 5 models and 2 of 2 tests." in page.inner_text("#scores")


def test_a_finding_has_its_file_and_waiver_and_cosmetic_ones_are_folded(show):
    page = show(shop())
    assert "people.name: altered text" not in page.inner_text("#findings")
    page.click("#cosmetic > summary")
    page.click("text=Waive >> nth=0")
    shown = page.inner_text("#findings")
    assert "people.name: altered text" in shown and "A test would go in payments.yml" in shown
    assert '- {input: payments, column: amount, kind: [flip_sign, scale], reason: "WHY"}' in shown


def test_a_miss_shows_its_impact_and_marks_only_the_cells_that_changed(show):
    page = show(shop())
    page.click("text=See the figures and rows")
    assert texts(page, "#impact td") == ["orders", "total amount", "1,000", "3,500", "+250%", "1.00"]
    assert texts(page, ".sample td:first-child") == ["before", "after", "before", "after", "lost", "added"]
    assert texts(page, ".sample .differs") == ["10", "1000", "paid", "NULL"]


def test_a_finding_lists_all_its_faults(show):
    page = show(shop())
    page.click(".findings .harm a")
    assert listed_faults(page) == ["in_cents", *(f"flipped_{n}" for n in range(11))]
    assert is_on_screen(page, ROWS)


def test_the_address_holds_the_view(show):
    page = show(shop())
    page.select_option("#suite", "strict")
    page.select_option("#input", "people")
    page.fill("#search", "case")

    def view():
        return [page.input_value(control) for control in ("#suite", "#input", "#search")], listed_faults(page)

    page.reload()
    assert view() == (["strict", "people", "case"], ["cased"])
    page.go_back()
    assert view() == (["strict", "people", ""], [*(f"lost_{n}" for n in range(5)), "cased"])
    page.go_forward()
    filtered = page.url[page.url.index("#") :]
    page.click(f"{ROWS} a")
    show(shop(), page.url[page.url.index("#") :])
    assert "name had its letter case changed" in page.inner_text("#fault") and page.is_hidden("#overview")
    show(shop(), filtered)
    assert view() == (["strict", "people", "case"], ["cased"]) and is_on_screen(page, ROWS)


def test_filters_and_search_give_exactly_the_rows_that_show_it(show):
    page = show(shop())
    page.click("#fault-table .more")
    rows = dict(zip(listed_faults(page), page.locator(ROWS).all_inner_texts(), strict=True))
    for words, count in {"missed": 19, "altered text": 1, "amount": 12, "flip_sign": 0, "3,500": 1}.items():
        page.fill("#search", words)
        showing = [name for name, text in rows.items() if words in text]
        assert (page.inner_text("#fault-count"), listed_faults(page)) == (f"{count} of 20 faults", showing[:15])
    page.click("#clear")
    page.select_option("#input", "people")
    assert (len(listed_faults(page)), texts(page, "#grid th.input")) == (6, ["people"])


def test_every_part_follows_the_suite(show):
    page = show(shop(), "#suite=strict&outcome=missed")
    assert "The suite strict missed nothing." in page.inner_text("#findings")
    assert texts(page, ".tile strong") == ["1.00", "1.00", "1"]
    assert (listed_faults(page), texts(page, "#grid .missed")) == ([], [])
    assert sorted(texts(page, "#audit td:first-child")) == ["in_range", "unique_id"]
    page.click("text=The suite quick missed 19 faults.")
    assert "payments: repeated rows" in page.inner_text("#findings")
    assert texts(page, ".tile strong") == ["0.00", "0.00", "0"]
    assert (page.inner_text("#fault-count"), len(texts(page, "#grid .missed"))) == ("19 of 20 faults", 5)
    assert texts(page, "#audit td") == [] and "uniqueness\t0.00 (0 of 1)" in page.inner_text("#dimensions")
    page.click(f"{ROWS} a")
    assert texts(page, "#graph .noticed") == []
    page.select_option("#suite", "strict")
    assert texts(page, "#graph .noticed") == ["✓ in_range"]


def test_a_crash_names_the_models_that_were_not_built(show):
    page = show(shop(), "#fault=gone")
    assert page.inner_text("#fault .harm") == "customers and orders were not built."
    assert "crashed: staged raised an error" in page.inner_text("#fault")
    assert texts(page, "#graph .broken .name") == ["⚡ staged", "✗ orders", "✗ customers"]


def test_the_graph_has_the_models_that_changed_through_a_related_input(show):
    outage = fault("outage", "drop_rows", "rows were lost", changed=["staged", "stores"])
    assert "● stores" in texts(show(shop([outage]), "#fault=outage"), "#graph .stained .name")


@pytest.mark.parametrize(("address", "wide"), [("", "#fault-table .scrolls"), ("#fault=in_cents", "#impact .scrolls")])
def test_it_fits_a_phone(show, address, wide):
    results = shop()
    results.project = results.faults[0].effect = results.faults[0].impact[0].model = "long_name_" * 9
    results.inputs[0].file = "models/staging/" * 6
    page = show(results, address, width=390)
    page.evaluate("document.querySelectorAll('details').forEach((part) => (part.open = true))")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.locator(wide).evaluate("(box) => box.scrollWidth <= box.clientWidth")


@pytest.mark.parametrize("way_back", ["browser", "button", "browser after a reload"])
def test_focus_goes_to_the_first_new_row_and_comes_back_to_it(show, way_back):
    page = show(shop())
    page.press("#fault-table .more", "Enter")
    assert focus(page) == "row:lost_3"
    place = page.evaluate("scrollY")
    page.keyboard.press("Enter")
    assert (focus(page), page.evaluate("scrollY")) == ("fault", 0)
    if "reload" in way_back:
        page.reload()
    page.click("#back") if way_back == "button" else page.go_back()
    page.wait_for_selector("#overview")
    assert (focus(page), page.evaluate("scrollY")) == ("row:lost_3", place)


def test_the_grid_works_by_keyboard(show):
    page = show(shop())
    page.press("#grid button[tabindex='0']", "ArrowDown")
    assert focus(page) == "cell:payments.amount, scale"
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("Enter")
    assert listed_faults(page) == [f"flipped_{n}" for n in range(11)]


def test_a_stopped_run_and_failed_gates_come_first(show):
    results = shop([])
    results.stopped, results.not_run, results.failed_gates = "time_limit", ["one", "two"], ["The score is under 0.9."]
    page = show(results)
    assert is_on_screen(page, "#gates") and is_on_screen(page, "#stopped")
    assert texts(page, "#gates li") == ["The score is under 0.9."]
    assert "2 of the planned changes" in page.inner_text("#stopped") and texts(page, "#caveats li") == ["one", "two"]
    assert "No fault was run" in page.inner_text("#findings")


def test_a_comparison(show):
    results = shop()
    old = {"score": Score(detected=9, scored=10, damage_stopped=0.8), "false_alarms": 3}
    results.previous = {"nightly": results.suites["nightly"].model_copy(update=old)}
    results.new_risks = [NewRisk(kind="damage_grew", name="x", says="It grew.", faults=["lost_0"], file="people.yml")]
    results.new_exemptions = [NewExemption(setting="ignore", says="stores is now ignored.")]
    page = show(results)
    assert texts(page, ".tile .was") == [" was 0.80", " was 0.90 (9 of 10)", " was 3"]
    assert all(part in page.inner_text("#alerts") for part in ("It grew.", "people.yml", "stores is now ignored."))
    page.click("#new-risks a")
    assert "lost_0" in page.inner_text("#fault-title")


def test_what_is_unknown_left_out_or_waived(show):
    unsure = fault("unsure", "drop_rows", "rows were lost", outcome="unknown", damage=None, served="unknown")
    unsure.suites["nightly"].doubt = "orders differs by itself."
    results = shop([unsure, in_cents().model_copy(update={"waived": "Finance checks it."})])
    waiver = {"input": "payments", "column": None, "kinds": [], "until": None, "faults": ["in_cents"]}
    results.waivers = [WaiverUse(**waiver, reason="Finance checks it.", status="used")]
    results.left_out = [LeftOut(name="returns", what="model", reason="it fails", below=["refunds"])]
    results.coverage.ungraded = [Ungraded(name="events", reason="it is empty", selector="events")]
    page = show(results)
    assert "1 unknown: orders differs by itself." in page.inner_text("#scores")
    assert "1 waived fault is not scored." in page.inner_text("#scores")
    assert "some faults have no verdict" in page.inner_text("#findings")
    assert texts(page, "#grid button") == ["?", "~"]
    assert "What it changed is not known." in texts(page, ROWS)[0]
    assert texts(page, "#caveats li") == [
        "input events was not graded: it is empty",
        "model returns: it fails (and downstream of it, refunds)",
        "1 fault of payments waived: Finance checks it.",
        "in_cents: Total amount in orders went from 1,000 to 3,500.",
    ]


def test_findings_and_suggestions_point_to_each_other(show):
    results = shop()
    suggested = {"name": "t", "input": "payments", "column": None, "yaml": "- t"}
    results.suggestions = [
        Suggestion(**suggested | {"input": "people"}, says="is positive", catches=["flipped_0"], only_warns=True),
        Suggestion(**suggested, says="amount is under 100", catches=["in_cents"], file="a.yml", periods_tried=9),
    ]
    results.uncaught = [f"lost_{n}" for n in range(5)]
    page = show(results)
    assert "No suggested test catches it" in texts(page, ".findings > li")[1]
    helped = texts(page, ".findings > li")[0]
    assert "Suggestion 1, on people, warns of 1 of its 12 faults" in helped and "A test would go in" not in helped
    page.click("text=Suggestion 2 catches 1 of its 12 faults: amount is under 100")
    assert focus(page) == "suggestion-2"
    assert "It closes payments.amount: wrong values (1 of its 12 faults," in page.inner_text("#suggestion-2")
    assert "It closes" not in page.inner_text("#suggestion-1")
    assert all(
        text in page.inner_text("#suggestion-2") for text in ("Merge this into a.yml", "silent on 9 later periods")
    )
    page.click("#suggestion-2 >> text=It notices 1 missed fault")
    assert listed_faults(page) == ["in_cents"]
    page.click(f"{ROWS} a")
    assert "Suggestion 2 catches it" in page.inner_text("#fault")
    page.click("#fault >> text=Waive")
    assert "{input: payments, column: amount, kind: scale" in page.inner_text("#fault-title pre")


def test_a_search_takes_whole_words_in_their_order(show):
    late = [fault(name, "drop_rows", "rows were lost", noticed_by="unique_id", damage=0.1) for name in ("one", "ten")]
    late[1].suites = {name: one.model_copy(update={"lag": 10}) for name, one in late[1].suites.items()}
    for text, names in (("lag 0", []), ("LAG 1", ["one"]), ("lag 10", ["ten"]), ("1 lag", []), ("la", [])):
        assert listed_faults(show(shop(late), f"#search={text}")) == names


def test_a_link_to_a_fault_that_is_not_there_says_so(show):
    assert show(shop(), "#fault=never_tried").get_by_text("is not in this report").is_visible()
    assert not show(shop()).get_by_text("is not in this report").is_visible()


def test_without_samples_it_gives_relative_changes(show):
    hidden = Impact(model="orders", column="amount", measure="sum", before=None, after=None, change=2.5, damage=1)
    fields = {"impact": [hidden], "differences": {}, "effect": "Total amount in orders rose by 250%"}
    page = show(shop([in_cents().model_copy(update=fields)]))
    page.click(".findings .harm a")
    assert page.inner_text("#fault .harm") == "Total amount in orders rose by 250%."
    assert texts(page, "#impact td") == ["orders", "total amount", "+250%", "1.00"]
    assert "No sample rows were kept" in page.inner_text("#fault")


def test_results_of_an_earlier_release(show):
    page = show(load_results(TESTS / "formats" / "results-1.json"), "#suite=flawed")
    assert texts(page, ".tile strong") == ["n/a", "0.50", "0"]
    page.click(f"{ROWS} a")
    assert all(part in page.inner_text("#fault") for part in ("caught by distribution, lag 4", "833.09", "811.18"))
    with tarfile.open(TESTS / "formats" / "written-by-0.1.0.tar.xz") as archive:
        saved = next(file for file in archive if file.name.endswith("results.json"))
        results = Results.model_validate_json(archive.extractfile(saved).read())
    assert listed_faults(show(results)) == [one.name for one in results.faults][:15]


def test_who_hears_of_a_fault(show):
    results = shop()
    results.unowned_checks, first = ["unique_id", "in_range"], results.faults[0]
    first.definition = {"repair_at": "payments"}
    first.suites["strict"].routing = Routing(recipient="reporting", distance=5, authority=False, access=None)
    first.suites["quick"].routing = Routing(recipient=None, distance=None, authority=False, access=False)
    page = show(results)
    assert texts(page, "#audit li") == ["unique_id"]
    page.click(f"{ROWS} a")
    detail = page.inner_text("#fault")
    assert "reporting, 5 hops from the repair at payments. Owns it: no. Can read it: unknown." in detail
    assert "quick: Nobody hears of it." in detail


def test_names_and_values_stay_text(show):
    first = in_cents().model_copy(update=dict.fromkeys(["name", "story", "effect", "column"], HOSTILE))
    first.differences["orders"].after.rows[0][0] = HOSTILE
    results = shop([first, *shop_faults()[1:]])
    results.project, results.failed_gates = HOSTILE, [HOSTILE]
    results.suggestions = [Suggestion(name="t", input="i", column=None, says=HOSTILE, yaml=HOSTILE, catches=[HOSTILE])]
    page = show(results)
    for part in ("#project", "#gates", "#findings", "#fault-table", "#grid", "#suggestions pre"):
        assert HOSTILE in page.inner_text(part)
    page.click(f"{ROWS} a")
    page.reload()
    assert HOSTILE in page.inner_text(".sample") and page.locator("img").count() == 0


def test_250_models_and_2000_faults(show):
    first = in_cents()
    results = shop([first.model_copy(update={"name": f"fault_{n}", "column": f"c{n % 300}"}) for n in range(2000)])
    parents = ["payments", *(f"model_{number}" for number in range(250))]
    results.models += [
        ModelSummary(name=parents[n + 1], rows=1, parents=[parents[n // 4]], served=False) for n in range(250)
    ]
    page = show(results)
    assert [page.locator(part).count() for part in (".findings > li", ROWS, "#grid tbody tr")] == [10, 15, 1]
    page.fill("#search", "fault_1999")
    assert page.inner_text("#fault-count") == "1 of 2,000 faults"
    page.click(f"{ROWS} a")
    assert page.locator("#graph g").count() == 254
    page.check("#whole-graph")
    assert page.locator("#graph g").count() == 256


def test_the_page_of_incremental_models_shows_a_findings_loads_and_rows(show):
    sides = {
        side: {"columns": ["id", "amount"], "rows": [["1", value]]} for side, value in [("before", "5"), ("after", "7")]
    }
    finding = {
        "model": HOSTILE,
        "outcome": "differs",
        "file": "models/a.sql",
        "line": 4,
        "cause": "The key is too coarse.",
    }
    finding |= {
        "loads": ["the rows before 2025-03-30", "all rows"],
        "rows_lost": 1,
        "rows_gained": 1,
        "rows_changed": 1,
    }
    finding |= {"columns": ["amount"], "difference": {"rows_lost": 1, "rows_added": 1, "paired": 1} | sides}
    sound = {"model": "sound", "outcome": "same", "file": "models/b.sql"}
    page = show(Results.model_validate({"score": {}, "faults": [], "incremental": [finding, sound]}))
    assert texts(page, ".model h2") == [f"{HOSTILE} differs"]
    assert texts(page, ".model li") == ["A build from the rows before 2025-03-30", "An incremental run on all rows"]
    assert texts(page, ".sample tbody tr") == ["full refresh15", "loaded17"]
    assert texts(page, "li")[-1] == "sound: It equals a full refresh."


def test_mutants_stand_on_their_lines_and_their_sql_stays_text(show):
    source = f"select 1\nfrom t -- {HOSTILE}\nwhere a > 0\n"
    place = {"model": "t", "operator": "negate", "file": "models/t.sql", "patch": f"---\n+++\n@@\n-{HOSTILE}\n"}
    mutants = [
        MutantResult(name="t.negate.a", line=3, story=f"with `{HOSTILE}`", outcome="missed", damage=1, **place),
        MutantResult(name="t.negate.b", line=1, story="with `2`", outcome="caught", detector="one", lag=0, **place),
    ]
    for mutant in mutants:
        mutant.suites = {"all": mutant.model_copy()}
    results = Results(
        score=Score(),
        faults=[],
        mutants=mutants,
        mutated_models=[MutatedModel(name="t", file="models/t.sql", source=source, not_mutated=0)],
        suites={"all": summarise_suite("all", [], mutants, [])},
    )
    page = show(results, width=360)
    page.get_by_text("models/t.sql:3").click()
    assert texts(page, ".has-missed + .mutant[open] pre")[0].strip() == f"-{HOSTILE}"
    assert texts(page, ".has-missed code") + texts(page, ".has-caught code") == ["where a > 0", "select 1"]
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert show(results, "#t.negate.gone").get_by_text("is not in this report").is_visible()
