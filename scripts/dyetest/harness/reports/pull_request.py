"""summary.md: a run in the space of a pull-request comment."""

from dyetest.common.text import counted, for_markdown
from dyetest.harness.model.results import Results
from dyetest.harness.reports.owners import unmendable
from dyetest.harness.reports.text import damage_text, doubt_lines, extent_lines, score_text

_MOST_LINES = 10
_LONGEST_LINE = 400


def pull_request_summary(results: Results) -> str:
    lines = [f"## dyetest: {_text(results.project)}", "", *_scores(results)]
    lines += ["", " ".join(map(_text, extent_lines(results)))]
    lines += _section("Failed", results.failed_gates)
    doubts = [f"{suite}: {line}" for suite in results.suites for line in doubt_lines(results, suite)]
    lines += _section("In doubt", doubts)
    faults = {fault.name: fault for fault in results.faults}
    worst = [faults[finding.faults[0]] for finding in results.findings]
    lines += _section("Fix first", [f"{fault.input}: {fault.story}. {damage_text(fault)}." for fault in worst])
    alarms = [
        f"{change.name} of {change.input} fired {', '.join(change.fired)}" for change in results.benign if change.fired
    ]
    lines += _section("False alarms", alarms)
    broken = [f"{c.name} of {c.input} broke {', '.join(c.errors)}" for c in results.benign if c.errors]
    lines += _section("Benign changes that raised errors", broken)
    lines += _section("Noticed by someone who can't fix it", unmendable(results))
    lines += _section("Tests without an owner", results.unowned_checks)
    lines += _section("Suggested tests", [f"{found.input}: {found.says}" for found in results.suggestions or []])
    lines += _section("Left out", [f"{entry.what} {entry.name}: {entry.reason}" for entry in results.left_out])
    return "\n".join(lines) + "\n"


def _scores(results: Results) -> list[str]:
    compared = bool(results.previous)
    lines = ["| suite | score |" + " change |" * compared + " missed | unknown | crashed | false alarms |"]
    lines.append("|---|---|" + "---|" * compared + "--:|--:|--:|--:|")
    for name, suite in list(results.suites.items())[:_MOST_LINES]:
        old = results.previous.get(name)
        change = "new"
        alarms = f"{suite.false_alarms} in {counted(len(results.benign), 'benign change')}"
        if old:
            moved = (suite.score.share or 0) - (old.score.share or 0)
            change = f"{moved:+.2f} from {score_text(old.score)}" if old.score != suite.score else "none"
            alarms += f" (was {old.false_alarms})" * (old.false_alarms != suite.false_alarms)
        counts = [suite.outcomes.get("missed", 0), suite.outcomes.get("unknown", 0), suite.outcomes.get("crashed", 0)]
        cells = [_text(name), score_text(suite.score), *[change] * compared, *map(str, counts), alarms]
        lines.append(f"| {' | '.join(cells)} |")
    failed = [entry.name for entry in results.left_out if entry.what == "checker"]
    lines += [f"| {_text(name)} | not graded: it fails on clean data |" for name in failed[:_MOST_LINES]]
    return lines


def _section(title: str, items: list[str]) -> list[str]:
    rest = [f"- and {len(items) - _MOST_LINES} more in report.html"] * (len(items) > _MOST_LINES)
    return ["", f"### {title}", "", *(f"- {_text(item)}" for item in items[:_MOST_LINES]), *rest] if items else []


def _text(text: str) -> str:
    return for_markdown(text[:_LONGEST_LINE])
