"""What the ledger alone says about publishing: whether the last build ran to its end."""

import json
import re
import shlex
from collections.abc import Iterator
from typing import Any

from dyetest.common.answer import BUILD, Answer, Finding, Step
from dyetest.common.errors import listed
from dyetest.common.text import counted
from dyetest.dbt.warehouse import Rows


def ledger_answer(found: dict[str, Rows]) -> Answer:
    datasets = [row for row in found["states"] if row["partition_key"] == "(all)"]
    if not any(row["version"] for row in datasets) and not any(row["state"] == "held" for row in datasets):
        doubt = Finding("never_built", "No build has run on this target yet.", [Step("Run", "dbt build")])
        return Answer(False, "Nothing can be published yet.", [doubt])
    doubts = [_halt(row) for row in _failures(found) if row["action"] == "halt"] or _unfinished(datasets)
    notes = list(_notes(found))
    if doubts:
        return Answer(False, "The data can't be published: the last build did not pass.", doubts, notes)
    return Answer(True, "The data can be published: no test stopped the last build.", [], notes)


def alerting(found: dict[str, Rows]) -> Rows:
    return [row for row in _failures(found) if row["action"] == "alert"]


def _failures(found: dict[str, Rows]) -> Rows:
    overrides = {(row["check_name"], row["version"]) for row in found["overrides"]}
    return [row for row in found["failures"] if (row["check_name"], row["version"]) not in overrides]


def _gist(failure: dict[str, Any]) -> str:
    return str(failure["message"] or counted(int(failure["failing_rows"] or 0), "failing row")).rstrip(".") + "."


def _notes(found: dict[str, Rows]) -> Iterator[Finding]:
    for row in found["overrides"]:
        yield Finding("override", f"{row['granted_by']} overrode the test {row['check_name']}: {row['justification']}")
    for row in alerting(found):
        yield Finding("alerts", f"The test {row['check_name']} on {row['dataset']} warned: {_gist(row)}")
    if stale := [row["dataset"] for row in found["stale_datasets"]]:
        yield Finding("stale", f"No new data has reached {listed(stale, 2)} within the staleness limit.")
    if rows := int(sum(row["row_count"] for row in found["quarantine"])):
        yield Finding("quarantine", f"In quarantine, and left out: {counted(rows, 'row')}.")


def _halt(failure: dict[str, object]) -> Finding:
    name, message = str(failure["check_name"]), failure["message"]
    test = f"The test {name} on {failure['dataset']}"
    if failure["outcome"] == "error":
        return Finding("test_error", f"{test} could not run: {message}", [Step("Fix that, then", BUILD.command)])
    check = name if re.fullmatch(r"[a-z]\w*", name) else json.dumps(name)
    override = "dbt run-operation grant_override --args " + shlex.quote(f"{{check: {check}, reason: WHY}}")
    text = f"{test} stopped the build" + (f": {message}" if message else ".")
    return Finding("halted", text, [Step("If it is right", override), Step("Or fix it. Then", BUILD.command)])


def _unfinished(datasets: Rows) -> list[Finding]:
    """With no failing test to blame."""
    if held := [row["dataset"] for row in datasets if row["state"] == "held"]:
        text = f"The last build skipped or failed on {listed(held, 3)}."
    elif untested := [row["dataset"] for row in datasets if row["state"] == "unchecked" and row["version"]]:
        text = f"The tests have not run on {listed(untested, 3)} since the data changed."
    else:
        return []
    return [Finding("unfinished", text, [Step("Run", BUILD.command)])]
