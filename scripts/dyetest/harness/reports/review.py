"""`dyetest review` in words: on the terminal, in summary.md and on its page, and as GitHub's annotations."""

import posixpath
import shlex
from collections.abc import Iterator
from pathlib import Path

from dyetest.common.errors import listed
from dyetest.common.screen import Screen
from dyetest.common.text import counted, printable
from dyetest.harness.model.results import Results
from dyetest.harness.model.review import ChangedRows, Review
from dyetest.harness.reports.mutants import serious_slips, slip_text, verdict_text
from dyetest.harness.reports.terminal import near
from dyetest.harness.reports.text import reuse_lines
from dyetest.harness.scoring.damage import effect_in_words

_MOST_SLIPS, _MOST_LINES = 5, 4
_MOST_ANNOTATIONS = 10
"""GitHub shows that many of each level for a step."""


def headline(results: Results, review: Review) -> str:
    base = review.commit[:7] if review.commit.startswith(review.base) else f"{review.base} ({review.commit[:7]})"
    if changed := [rows.model for rows in review.changed_rows]:
        figures = f"figures changed in {listed(changed, 3)}"
    elif review.unproven:
        figures = f"it can't be told whether figures changed in {listed(review.unproven, 3)}"
    else:
        figures = "no figure changed" + " in what is selected" * bool(results.settings and results.settings.select)
    broken = [risk.name for risk in results.new_risks if risk.kind == "broken"]
    risks = len(results.new_risks)
    sentences = [
        _about(broken, "{} is broken.", "{} are broken."),
        f"Compared with {base}, {figures}.",
        _about(review.untested_models, "The new model {} has no test.", "The new models {} have no test."),
        _about(results.removed_tests, "The test {} was removed.", "The tests {} were removed."),
        f"There {'is' if risks == 1 else 'are'} {counted(risks, 'new risk')}." * bool(risks),
    ]
    return " ".join(filter(None, sentences))


def _about(names: list[str], one: str, many: str) -> str:
    return (many if names[1:] else one).format(listed(names, 2)) if names else ""


def sections(results: Results, review: Review) -> dict[str, list[str]]:
    """Each risk is told once, in the section of its cause."""
    risks = {kind: [one for one in results.new_risks if one.kind == kind] for kind in ("broken", "new_difference")}
    others = [risk for risk in results.new_risks if risk.kind not in (*risks, "untested_model", "removed_test")]
    broken = {risk.name for risk in risks["broken"]}
    found = {
        "Served figures": [
            *(risk.says for risk in risks["broken"]),
            *(rows_text(results, rows) for rows in review.changed_rows),
            *(f"{model} may have changed. {why}" for model, why in review.unproven.items() if model not in broken),
        ],
        "What changed": list(_edits(results, review)),
        "Slips on the changed lines that would pass every test": [
            slip_text(worst) for worst, *_ in serious_slips(results)[:_MOST_SLIPS]
        ],
        "Incremental models that now differ from a full refresh": [risk.says for risk in risks["new_difference"]],
        "New risks from bad data": [
            risk.says + f" `dyetest suggest` looks for a test, to go in {risk.file}." * bool(risk.file)
            for risk in others
        ],
        "Exemptions to review": [one.says for one in results.new_exemptions],
        "Failed": _failures(results, review),
    }
    return {title: lines for title, lines in found.items() if lines}


def unit_test_command(results: Results) -> str | None:
    models = dict.fromkeys(worst.model for worst, *_ in serious_slips(results)[:_MOST_SLIPS])
    return (
        shlex.join(["dyetest", "suggest", "--unit-tests", "--write", "--select", " ".join(models)]) if models else None
    )


def rows_text(results: Results, rows: ChangedRows) -> str:
    if rows.rows_after is None and not rows.caused_by:
        return f"The served model {rows.model} is gone."
    figures = [one for one in results.figures if one.model == rows.model]
    counts = {"added": rows.rows_added, "lost": rows.rows_lost, "changed": rows.rows_changed}
    told = [f"{number:,} {how}" for how, number in counts.items() if number]
    sentences = [f"{effect_in_words(one)}." for one in figures[:1]] + [rows.moved_most]
    if told and not (
        figures and figures[0].measure == "changed_values" and told == [f"{figures[0].after:,.0f} changed"]
    ):
        is_told = bool(figures and figures[0].measure == "rows" and figures[0].before)
        size = f" went from {rows.rows_before:,} to {rows.rows_after:,}" * (rows.rows_before != rows.rows_after)
        subject = "Its rows" if figures else f"The rows of {rows.model}"
        sentences.append(f"{subject}{size * (not is_told)}: {', '.join(told)}.")
    if rows.lost_columns:
        sentences.append(f"{rows.model} no longer has {listed(rows.lost_columns, 3)}.")
    sentences = sentences if any(sentences) else [f"{rows.model} has other rows or types."]
    shared = [name for name in rows.caused_by if results.review and name in results.review.edited_elsewhere]
    own = [name for name in rows.caused_by if name not in shared]
    causes = [f"the edit of {listed(own, 3)}"] * bool(own)
    causes += [f"a macro, var or config of {listed(shared, 3)}"] * bool(shared)
    return " ".join(filter(None, [*sentences, f"The cause is {', and '.join(causes)}." * bool(causes)]))


def _edits(results: Results, review: Review) -> Iterator[str]:
    yield from (f"The new model {name} has no test." for name in review.untested_models)
    yield from (
        f"The test {name} was removed. {review.only_noticed_by.get(name, '')}" for name in results.removed_tests
    )
    renamed = [f"{was} to {name}" for name, was in review.renamed_models.items()]
    lists = {
        "Models": {
            "edited": [
                name for name in results.changed_models if name in {*review.places} - {*review.edited_elsewhere}
            ],
            "with an edited macro, var or config": review.edited_elsewhere,
            "added": results.new_models,
            "removed": results.removed_models,
            "renamed": renamed,
        },
        "Seeds and sources": {"edited or added": review.changed_inputs},
        "Columns": {"added": review.new_columns, "removed": review.removed_columns},
        "Tests": {"edited": review.changed_tests, "added": review.new_tests},
    }
    told = (f"{what} {how}: {listed(names, 4)}." for what, own in lists.items() for how, names in own.items() if names)
    yield from filter(None, [" ".join(told)])


def _failures(results: Results, review: Review) -> list[str]:
    risks, changes = {risk.says for risk in results.new_risks}, (*review.changed_rows, *review.unproven)
    told = risks | {*change_failures(review)}
    lines = [line for line in results.failed_gates if line not in told]
    if "--fail-on-change" in results.gates and changes:
        lines.append(f"--fail-on-change is not met: {counted(len(changes), 'served model')}, told above.")
    if failing := risks & {*results.failed_gates}:
        flag = "--fail-on-new-risk" if "--fail-on-new-risk" in results.gates else results.gates[0]
        lines.append(f"{flag} is not met: {counted(len(failing), 'new risk')}, told above.")
    return lines


def change_failures(review: Review) -> list[str]:
    changed = [f"The figures of {rows.model} changed." for rows in review.changed_rows]
    return changed + [f"{model} may have changed. {why}" for model, why in review.unproven.items()]


def extent(results: Results, review: Review) -> str:
    """What the answer rests on."""
    if not (review.compared or results.faults or results.mutants or results.not_run):
        return "Nothing could be compared." if review.unproven else "No edit reaches a served model."
    tried = (
        f"{counted(len(results.faults), 'fault')} and {counted(len(results.mutants or []), 'slip')} on changed lines"
    )
    sentences = [f"All rows of {counted(len(review.compared), 'served model')} were compared."] * bool(review.compared)
    sentences.append(f"{tried} were tried.")
    if doubtful := [
        one.name for one in [*results.faults, *(results.mutants or [])] if one.outcome in ("unknown", "timeout")
    ]:
        sentences.append(f"There is no verdict on {listed(doubtful, 2)}.")
    if results.incremental:
        sentences.append(f"Loads were tried on {listed((one.model for one in results.incremental), 3)}.")
    if results.stopped:
        sentences.append(f"The review stopped early, with {len(results.not_run)} not run. Run it again to carry on.")
    if review.reused_on_the_base > results.reused:
        sentences.append(f"On the base, {counted(review.reused_on_the_base, 'result')} came from the cache.")
    return " ".join([*sentences, *reuse_lines(results)])


def show_review(results: Results, folder: Path, _: bool, details: bool) -> None:
    assert results.review
    screen = Screen()
    screen.line(headline(results, results.review), style="bold")
    for title, lines in sections(results, results.review).items():
        most = len(lines) if details else _MOST_SLIPS if title.startswith("Slips") else _MOST_LINES
        screen.heading(title)
        for line in lines[:most]:
            screen.line(line, 2, "red" * (title == "Failed"))
        if lines[most:]:
            screen.line(f"and {len(lines) - most} more, which --details shows", 2)
        if title.startswith("Slips"):
            screen.line(f"This writes their unit tests: {unit_test_command(results)}", 2)
    screen.line("")
    screen.line(f"{extent(results, results.review)} The report is {near(folder) / 'report.html'}.")


def annotations(results: Results, review: Review) -> str:
    """Workflow commands. What fails a gate is an error."""
    found: dict[str, list[tuple[str, int, str]]] = {"error": [], "warning": [], "notice": []}
    for rows in review.changed_rows:
        for cause in [name for name in rows.caused_by if name in review.places][:1]:
            level = "error" if "--fail-on-change" in results.gates else "notice"
            found[level].append((*review.places[cause], rows_text(results, rows)))
    for risk in results.new_risks:
        file, line = review.places.get(risk.name) or (risk.file or "", 1)
        found["error" if risk.says in results.failed_gates else "warning"].append((file, line, risk.says))
    for worst, *_ in serious_slips(results)[:_MOST_SLIPS]:
        found["warning"].append((worst.file, worst.line, f"A slip would pass here: {verdict_text(worst)}"))
    return "".join(
        f"::{level} title=dyetest{_place(review, file, line)}::{printable(text).replace('%', '%25')}\n"
        for level, own in found.items()
        for file, line, text in own[:_MOST_ANNOTATIONS]
    )


def _place(review: Review, file: str, line: int) -> str:
    path = printable(posixpath.normpath(review.folder + file))
    return f",file={path.replace('%', '%25').replace(':', '%3A').replace(',', '%2C')},line={line}" * bool(file)
