"""A project's names stay text in every output."""

import csv

from dyetest.gates import load_results
from dyetest.reports.files import write_results
from dyetest.reports.terminal import show_results
from support import TESTS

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
    assert "standard: 1.00 (6 of 6), 2 false alarms in 5 benign changes" in shown
