"""`dyetest status`, which `dyetest month` ends with too. What is slow to import is imported when it runs."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from dyetest.cli.shared import json_option, print_json
from dyetest.common.options import DbtOptions, dbt_options
from dyetest.common.text import say

if TYPE_CHECKING:
    from dyetest.common.answer import Answer
    from dyetest.dbt.warehouse import Rows, Warehouse
    from dyetest.meter.status.facts import Facts


@dataclass
class Status:
    answer: "Answer"
    findings: dict[str, "Rows"]
    facts: "Facts | None"

    def as_json(self) -> dict[str, Any]:
        return {"answer": self.answer, **self.findings}


@click.command()
@click.option(
    "--details", is_flag=True, help="Also show the ledger's tables: datasets, failures, quarantine and marks."
)
@click.option("--check", is_flag=True, help="Exit 1 unless the data can be published.")
@click.option("--html", metavar="FILE", type=click.Path(path_type=Path), help="Write the status as one offline page.")
@json_option
def status(details: bool, check: bool, html: Path | None, as_json: bool, **place: Any) -> None:
    """Say whether the month can be published, or what to do first."""
    from dyetest.common.output_files import check_replaceable, replace_file
    from dyetest.ledger.status import show_status
    from dyetest.meter.status.page import is_status_page, status_page

    if html:
        check_replaceable(html, "a status page", is_status_page)
    found = read_status(dbt_options(**place))
    if as_json:
        print_json(found.as_json())
    else:
        say(status_lines(found.answer, place, whole=details))
        if details and found.findings["states"]:
            show_status(found.findings)
    if html:
        replace_file(html, status_page(found.answer, found.facts).encode(errors="replace"))
        say([f"Wrote {html}."], err=True)
    if check and not found.answer.can_publish:
        raise SystemExit(1)


def read_status(options: DbtOptions) -> Status:
    from dyetest.dbt.commands import DbtCommands

    return DbtCommands(options).read(status_of)


def status_of(warehouse: "Warehouse") -> Status:
    from dyetest.ledger.answer import alerting, ledger_answer
    from dyetest.ledger.status import findings
    from dyetest.meter.status.answer import month_answer
    from dyetest.meter.status.facts import read_facts

    found = findings(warehouse)
    answer = ledger_answer(found)
    facts = read_facts(warehouse, alerting(found), is_built=answer.can_publish)
    return Status(month_answer(facts, answer) if facts else answer, found, facts)


def status_lines(answer: "Answer", place: dict[str, Any], *, whole: bool = False) -> list[str]:
    """Its commands go to the same project and target as the user's own."""
    from dyetest.common.answer import answer_lines

    options, flags = dbt_options(**place), []
    if options.project_dir != Path.cwd().resolve():
        flags += ["--project-dir", str(options.project_dir)]
    if flags or place["profiles_dir"]:
        flags += ["--profiles-dir", str(options.profiles_dir)]
    flags += ["--target", place["target"]] if place["target"] else []
    flags += ["--vars", json.dumps(place["vars"], default=str)] if place["vars"] else []
    return answer_lines(answer, flags, whole=whole)
