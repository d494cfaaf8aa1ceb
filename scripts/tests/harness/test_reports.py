"""A project's names stay text in every output."""

import csv
import re
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from dyetest.harness.model.coverage import LeftOut
from dyetest.harness.reports.files import write_results
from dyetest.harness.reports.terminal import show_results
from dyetest.harness.scoring.findings import find_gaps
from dyetest.harness.scoring.gates import load_results, suites_before
from support import TESTS, command, fixture_project, query, text_of

NAME = "=HYPERLINK(1)|[bold]<b>\x1b[2J"


def hostile():
    results = load_results(TESTS / "formats" / "results-1.json")
    results.faults[0].name = NAME
    return results


def test_in_files(tmp_path):
    write_results(tmp_path, hostile())
    with (tmp_path / "lag_table.csv").open() as file:
        assert next(csv.DictReader(file))["fault"] == f"'{NAME}"
    assert r"| `=HYPERLINK(1)\|[bold]<b>\x1b[2J` | 40 |" in (tmp_path / "lag_table.md").read_text()
    assert load_results(tmp_path).faults[0].name == NAME


def test_on_the_terminal(tmp_path, capsys):
    show_results(hostile(), tmp_path, one_fault=False)
    shown = capsys.readouterr().out
    assert r"=HYPERLINK(1)|[bold]<b>\x1b[2J" in shown and "\x1b" not in shown
    assert "standard: 1.00 (6 of 6), damage noticed n/a, blocked n/a, 2 false alarms in 5 benign changes" in shown


def test_junit_has_a_case_for_each_fault(tmp_path):
    results = hostile()
    results.faults[0].outcome, results.faults[1].outcome = "missed", "inert"
    write_results(tmp_path, results)
    [suite] = ElementTree.parse(tmp_path / "junit.xml").getroot()
    assert [suite.get(count) for count in ("tests", "failures", "skipped", "errors")] == ["6", "1", "1", "0"]
    assert (len(suite.findall("testcase")), suite[0].get("name")) == (6, NAME.replace("\x1b", "\\x1b"))
    assert "It changed rpt_region_mean" in suite[0].find("failure").get("message")


def test_the_summary_shows_the_change_and_fits_a_comment(tmp_path):
    results = hostile()
    results.previous = suites_before(hostile(), results)
    results.suites["standard"].score.detected = 3
    results.compared = results.suites
    results.failed_gates = [f"@everyone {NAME}" * 1000] * 1000
    write_results(tmp_path, results)
    summary = (tmp_path / "summary.md").read_text()
    assert "`standard`, on what both runs tried, the score went from 1.00 (6 of 6) to 0.50 (3 of 6)." in summary
    assert "suite `flawed`" not in summary and "| `flawed` | 0.50 (3 of 6) | n/a |" in summary
    assert summary.splitlines()[0].endswith(": failed") and len(summary) < 65_536


@pytest.mark.parametrize("text", ["@all", "#12", "a`b", "``a`", "a|b", "a\\|b", "a\n# b", "<b>", "[a](b) *c*", "GH-1"])
def test_users_text_is_only_ever_shown_as_code(tmp_path, text):
    results = hostile()
    fault = results.faults[0]
    fault.name = fault.column = fault.effect = results.project = text
    fault.outcome = fault.suites["standard"].outcome = "missed"
    results.findings = [found.model_copy(update={"file": text}) for found in find_gaps(results.faults)]
    results.failed_gates, results.left_out = [f"It said {text}."], [LeftOut(name=text, what="model", reason=text)]
    write_results(tmp_path, results)
    for name in ("summary.md", "lag_table.md"):
        blocks = MarkdownIt().enable("table").parse((tmp_path / name).read_text())
        parts = [part for block in blocks for part in block.children or []]
        assert {part.type for part in parts} == {"text", "code_inline"}
        assert not any(re.search(r"[@#`|<*\\]|GH", part.content) for part in parts if part.type == "text")
        assert [part.content for part in parts if part.type == "code_inline"].count(text.replace("\n", "\\n")) >= 3


@pytest.mark.parametrize(
    ("gates", "failed", "waived", "counts"),
    [([], [], "Known.", "01"), (["--against"], [], None, "01"), (["--against"], ["It is worse."], None, "11")],
)
def test_junit_fails_with_a_gate_and_not_for_old_or_waived_gaps(tmp_path, gates, failed, waived, counts):
    results = hostile()
    results.gates, results.failed_gates = gates, failed
    results.faults[0].outcome, results.faults[0].waived = "missed", waived
    write_results(tmp_path, results)
    [suite] = ElementTree.parse(tmp_path / "junit.xml").getroot()
    assert suite.get("failures") + suite.get("skipped") == counts and "damage noticed" in suite.findtext("system-out")


def test_no_samples_keeps_every_value_out(tmp_path):
    project = fixture_project("test_configs", tmp_path)
    (project / "models" / "numbered.sql").write_text(
        "{{ config(materialized='table') }} select cast(right(kind, 1) as integer) as n from {{ ref('staged') }}"
    )
    secret = "select * replace ('zebra' || id % 2 as kind, day - 9000 as day, weight + 7650000 as weight) from events"
    query(project / "fixture.duckdb", f"create or replace table events as {secret}")
    (project / "models" / "schema.yml").unlink()
    (project / "dyetest.yml").unlink()
    done = command("dyetest", "run", "--no-samples", "--max-faults", "120", "-j", "1", cwd=project)
    outputs = [done.stdout, done.stderr, *(text_of(file) for file in (project / "target" / "dyetest").iterdir())]
    results = load_results(project / "target" / "dyetest")
    assert any(fault.errors for fault in results.faults) and all(fault.rows for fault in results.faults)
    assert [found for output in outputs for found in re.findall(r"(?i)zebra|2000-05|765000\d", output)] == []
