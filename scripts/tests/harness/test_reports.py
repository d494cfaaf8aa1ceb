"""A project's names stay text in every output."""

import csv
import re
from xml.etree import ElementTree

from dyetest.harness.reports.files import write_results
from dyetest.harness.reports.terminal import show_results
from dyetest.harness.scoring.gates import load_results, suites_before
from support import TESTS, command, fixture_project, query

NAME = "=HYPERLINK(1)|[bold]<b>\x1b[2J"


def hostile():
    results = load_results(TESTS / "formats" / "results-1.json")
    results.faults[0].name = NAME
    return results


def test_in_files(tmp_path):
    write_results(tmp_path, hostile())
    with (tmp_path / "lag_table.csv").open() as file:
        assert next(csv.DictReader(file))["fault"] == f"'{NAME}"
    assert r"| =HYPERLINK(1)\|\[bold\]\<b\>\\x1b\[2J | 40 |" in (tmp_path / "lag_table.md").read_text()
    assert load_results(tmp_path).faults[0].name == NAME


def test_on_the_terminal(tmp_path, capsys):
    show_results(hostile(), tmp_path, one_fault=False)
    shown = capsys.readouterr().out
    assert r"=HYPERLINK(1)|[bold]<b>\x1b[2J" in shown and "\x1b" not in shown
    assert "standard: 1.00 (6 of 6), damage stopped n/a, 2 false alarms in 5 benign changes" in shown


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
    results.failed_gates = [f"@everyone {NAME}" * 1000] * 1000
    write_results(tmp_path, results)
    summary = (tmp_path / "summary.md").read_text()
    assert "| standard | 0.50 (3 of 6) | -0.50 from 1.00 (6 of 6) |" in summary
    assert "| flawed | 0.50 (3 of 6) | none |" in summary
    assert len(summary) < 65_536 and "<b>" not in summary and " @everyone" not in summary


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
    outputs = [done.stdout, done.stderr, *(file.read_text() for file in (project / "target" / "dyetest").iterdir())]
    results = load_results(project / "target" / "dyetest")
    assert any(fault.errors for fault in results.faults) and all(fault.rows for fault in results.faults)
    assert [found for output in outputs for found in re.findall(r"(?i)zebra|2000-05|765000\d", output)] == []
