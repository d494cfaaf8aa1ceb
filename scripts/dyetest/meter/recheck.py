"""`dyetest recheck`: each earlier version is built again aside, and the ledger records what a check says."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from dyetest.common.options import DbtOptions
from dyetest.dbt.commands import DbtCommands

_OUTCOMES = {"pass": "pass", "warn": "fail", "fail": "fail"}


@dataclass(frozen=True)
class Rechecked:
    check: str
    dataset: str
    version: int
    committed_at: datetime
    deliveries: list[int]
    outcome: str
    """pass, sample_pass, fail, error, or skipped."""
    message: str = ""


def recheck(options: DbtOptions, checks: Sequence[str]) -> Iterator[Rechecked]:
    """Newest first, so that a window only ever grows backwards, wherever this is stopped."""
    real = DbtCommands(options)
    plans = [real.call("versions_to_recheck", check=check) for check in dict.fromkeys(checks)]
    # Any value moves the models aside while dbt parses. Each build then names its own version.
    aside_options = replace(options, vars=options.vars | {"dyetest_recheck": {"version_id": "", "deliveries": [0]}})
    with tempfile.TemporaryDirectory(prefix="dyetest-") as artifacts:
        aside = DbtCommands(aside_options, Path(artifacts))
        aside.call("drop_recheck")
        try:
            for plan in plans:
                for version in plan["versions"]:
                    facts = int(version["version_number"]), version["committed_at"], version["deliveries"]
                    yield Rechecked(plan["name"], plan["dataset"], *facts, *_judge(aside, plan, version))
        finally:
            aside.call("drop_recheck")


def _judge(aside: DbtCommands, plan: dict[str, Any], version: dict[str, Any]) -> tuple[str, str]:
    if not version["is_intact"]:
        return "skipped", "its rows were later deleted or changed"
    then = {
        "dyetest_recheck": {"version_id": version["version_id"], "deliveries": version["deliveries"]},
        "dyetest_today": f"{version['committed_at']:%Y-%m-%d}",
    }
    results = aside.build("--select", f"+{plan['test']}", "--indirect-selection", "empty", vars=then)
    if errors := [message for status, message in results.values() if status == "error"]:
        return "error", errors[0]
    outcome = _OUTCOMES[results[plan["name"]][0]]
    return ("sample_pass" if outcome == "pass" and plan["is_sampled"] else outcome), ""


def story(results: Sequence[Rechecked]) -> Iterator[str]:
    """When each check began to fail, as far as the versions show."""
    for check in dict.fromkeys(one.check for one in results):
        judged = [one for one in results if one.check == check and one.outcome not in ("error", "skipped")]
        oldest_first = judged[::-1]
        starts = [
            one
            for before, one in zip([None, *oldest_first], oldest_first, strict=False)
            if one.outcome == "fail" and (before is None or before.outcome != "fail")
        ]
        if not judged:
            yield f"{check} could not be evaluated on any version."
        elif not starts:
            yield f"{check} did not fail on any version that was evaluated."
        for one in starts:
            yield f"{check} began to fail with version {one.version}, of {one.committed_at:%Y-%m-%d %H:%M} UTC."
