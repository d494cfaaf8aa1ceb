"""summary.md: a run in the space of a pull-request comment. The verdict comes first, and then what changed."""

from collections.abc import Iterable

from dyetest.common.text import code_span, counted, for_markdown
from dyetest.harness.model.results import Results
from dyetest.harness.reports import review
from dyetest.harness.reports.incremental import finding_text, headline, sample_text
from dyetest.harness.reports.mutants import remarks, serious_slips, slip_text
from dyetest.harness.reports.owners import unmendable
from dyetest.harness.reports.text import (
    alarms_text,
    change_lines,
    cosmetic_line,
    doubt_lines,
    extent_lines,
    miss_text,
    names_in,
    other_failures,
    score_text,
    share_text,
    waiver_lines,
)

_MOST_LINES = 10
_MOST_FINDINGS = 5
_LONGEST_LINE = 500
_KINDS_OF_MODEL = {"Findings": ("differs", "crashed"), "Not judged": ("unknown",), "No difference": ("same",)}


def pull_request_summary(results: Results) -> str:
    names = names_in(results)

    def told(sentences: Iterable[str | None]) -> list[str]:
        return [for_markdown(_cut(sentence), names) for sentence in sentences if sentence]

    def with_file(sentence: str, file: str | None) -> str:
        return told([sentence])[0] + (f" Its test would go in {code_span(file)}." if file else "")

    lines = [f"## dyetest on {code_span(results.project)}: {_verdict(results)}"]
    if results.review:
        lines += ["", *told([review.headline(results, results.review)])]
        for title, own in review.sections(results, results.review).items():
            lines += _section(title, told(own))
            if title.startswith("Slips"):
                lines += ["", f"This writes their unit tests: {code_span(review.unit_test_command(results) or '')}"]
        return "\n".join([*lines, "", *told([review.extent(results, results.review)])]) + "\n"
    if results.incremental is not None:
        lines += ["", " ".join(told([headline(results), sample_text(results)]))]
        for title, outcomes in _KINDS_OF_MODEL.items():
            lines += _section(title, told(finding_text(one) for one in results.incremental if one.outcome in outcomes))
        return "\n".join(lines + _section("Waivers", told(waiver_lines(results)))) + "\n"
    lines += _section("Failed", told(other_failures(results)))
    if results.compared or results.new_risks:
        changes = [f"**New risk.** {with_file(risk.says, risk.file)}" for risk in results.new_risks]
        lines += _section("What this pull request changed", [*changes, *told(change_lines(results))])
    lines += _section("Exemptions to review", told(one.says for one in results.new_exemptions))
    lines += ["", *_scores(results), "", " ".join(told([*extent_lines(results), *remarks(results)]))]
    doubts = (f"{suite}: {line}" for suite in results.suites for line in doubt_lines(results, suite))
    lines += _section("In doubt", told(doubts))

    faults = {fault.name: fault for fault in results.faults}
    already_told = {name for risk in results.new_risks for name in risk.faults}
    findings = [
        f"{code_span(found.input)}: {with_file(miss_text(faults[found.faults[0]]), found.file)}"
        for found in results.findings
        if not (found.is_cosmetic or found.faults[0] in already_told)
    ]
    findings += told(slip_text(worst) for worst, *_ in serious_slips(results) if worst.name not in already_told)
    lines += _section("Other gaps" if results.new_risks else "Fix first", findings, _MOST_FINDINGS)
    lines += [line for sentence in told([cosmetic_line(results)]) for line in ("", sentence)]

    alarms = (f"{c.name} of {c.input} fired {', '.join(c.fired)}" for c in results.benign if c.fired)
    broken = (f"{c.name} of {c.input} broke {', '.join(c.errors)}" for c in results.benign if c.errors)
    left_out = [f"{one.what} {code_span(one.name)}: {code_span(_cut(one.reason))}" for one in results.left_out]
    details = {
        "False alarms": told(alarms),
        "Benign changes that raised errors": told(broken),
        "Waivers": told(waiver_lines(results)),
        "Noticed by someone who can't fix it": told(unmendable(results)),
        "Tests without an owner": [code_span(test) for test in results.unowned_checks],
        "Suggested tests": told(f"{found.input}: {found.says}" for found in results.suggestions or []),
        "Left out": left_out,
    }
    for title, items in details.items():
        if items:
            lines += ["", f"<details><summary>{title} ({len(items)})</summary>", "", *_list(items), "", "</details>"]
    return "\n".join(lines) + "\n"


def _verdict(results: Results) -> str:
    risks = counted(len(results.new_risks), "new risk")
    if results.stopped == "interrupted":
        return "the run did not finish"
    if not (results.failed_gates or results.gates):
        return "no gate was set"
    return ("failed" if results.failed_gates else "passed") + f", with {risks}" * bool(results.new_risks)


def _scores(results: Results) -> list[str]:
    lines = ["| suite | score | damage noticed | damage blocked | missed | unknown | crashed | false alarms |"]
    lines.append("|---|---|--:|--:|--:|--:|--:|---|")
    for name, suite in list(results.suites.items())[:_MOST_LINES]:
        counts = [suite.outcomes.get("missed", 0), suite.outcomes.get("unknown", 0), suite.outcomes.get("crashed", 0)]
        shares = map(share_text, (suite.score.damage_stopped, suite.score.damage_blocked))
        cells = [code_span(name, in_table=True), score_text(suite.score), *shares, *map(str, counts)]
        lines.append(f"| {' | '.join(cells)} | {alarms_text(results, name) if results.mutants is None else 'n/a'} |")
    failed = [entry.name for entry in results.left_out if entry.what == "checker"][:_MOST_LINES]
    return lines + [f"| {code_span(name, in_table=True)} | not graded: it fails on clean data |" for name in failed]


def _section(title: str, items: list[str], most: int = _MOST_LINES) -> list[str]:
    return ["", f"### {title}", "", *_list(items, most)] if items else []


def _list(items: list[str], most: int = _MOST_LINES) -> list[str]:
    rest = [f"and {len(items) - most} more in report.html"] * (len(items) > most)
    return [f"- {item}" for item in [*items[:most], *rest]]


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_LINE else text[:_LONGEST_LINE] + "…"
