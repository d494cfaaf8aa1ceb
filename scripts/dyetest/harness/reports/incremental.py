"""`dyetest incremental` in words: on the terminal, in summary.md, in junit.xml and on its page."""

import shlex
from collections import Counter
from pathlib import Path

from dyetest.common.errors import listed
from dyetest.common.screen import Screen
from dyetest.common.text import counted
from dyetest.harness.model.results import Results
from dyetest.harness.model.verdicts import IncrementalResult
from dyetest.harness.reports.close_up import show_evidence, show_impact
from dyetest.harness.reports.terminal import show_caveats, show_ending
from dyetest.harness.reports.text import reuse_lines, waiver_lines

_MOST_NAMES = 12
_OUTCOMES = {
    "differs": "{} from a full refresh",
    "crashed": "{} in an incremental run",
    "unknown": "{} not be judged",
    "same": "{} no difference",
}
_VERBS = {
    "differs": ("differs", "differ"),
    "crashed": ("fails", "fail"),
    "unknown": ("could",) * 2,
    "same": ("shows", "show"),
}


def headline(results: Results) -> str:
    found = results.incremental or []
    if not found:
        return "There is no incremental model or snapshot to check."
    counts = Counter(one.outcome for one in found)
    parts = [f"{n} {_OUTCOMES[outcome].format(_VERBS[outcome][n > 1])}" for outcome, n in counts.items()]
    return f"Of {counted(len(found), 'incremental model')}, {listed(parts)}."


def place_text(found: IncrementalResult) -> str:
    return found.file + f":{found.line}" * bool(found.line)


def rows_text(found: IncrementalResult) -> str:
    """What is wrong after the loads, as sentences."""
    lacks, extra = found.rows_lost - found.rows_changed, found.rows_gained - found.rows_changed
    parts = [f"lacks {counted(lacks, 'row')}"] * bool(lacks) + [f"has {counted(extra, 'row')} too many"] * bool(extra)
    sentences = [f"It {' and '.join(parts)}."] * bool(parts)
    if found.rows_changed:
        sentences.append(f"The values of {listed(found.columns, 4)} are wrong in {counted(found.rows_changed, 'row')}.")
    if found.effect:
        sentences.append(f"{found.effect}.")
    if found.alarms:
        verb = "passes" if len(found.alarms) == 1 else "pass"
        sentences.append(f"{listed(found.alarms, 3)} {verb} after a full refresh, but not after these loads.")
    sentences += [f"{name} raises an error: {message[:200].rstrip('.')}." for name, message in found.errors.items()]
    return " ".join(sentences)


def loads_text(found: IncrementalResult) -> str:
    first, *later = found.loads
    return f"Build it from {first}, and then run it on {', then on '.join(later)}."


def finding_text(found: IncrementalResult) -> str:
    if found.outcome == "unknown":
        return f"{found.model} could not be judged. {found.doubt}"
    if found.outcome == "same":
        same = "It equals a full refresh." if found.compared else "It keeps history, and the tests stay green."
        return f"{found.model}: {' '.join([same, *limits_of(found)])}"
    return f"{found.model} ({place_text(found)}): {found.cause} {rows_text(found)} {loads_text(found)}"


def limits_of(found: IncrementalResult) -> list[str]:
    return [one.says for one in found.tolerances if not one.holds]


def sample_text(results: Results) -> str | None:
    inputs = results.sample.inputs if results.sample else []
    return f"The loads and figures are those of a sample of {listed(one.name for one in inputs)}." if inputs else None


def show_incremental(results: Results, folder: Path, with_rows: bool) -> None:
    screen, models = Screen(), results.incremental or []
    screen.heading(headline(results))
    if sampled := sample_text(results):
        screen.line(sampled)
    for found in (found for found in models if found.cause):
        screen.heading(f"{found.model} {found.outcome}: {place_text(found)}" + " (waived)" * bool(found.waived))
        for line in (found.cause or "", rows_text(found), loads_text(found)):
            screen.line(line, 2)
        if with_rows:
            show_impact(screen, found.impact)
            rows = {found.model: found.difference} if found.difference else {}
            show_evidence(screen, found.alarms, {}, rows, ("full refresh", "loaded"))
        else:
            screen.line(f"see:   --only {shlex.quote(found.model)}", 2, "dim")
            if not found.waived:
                screen.line(f"waive: {found.waiver}", 2, "dim")
    _show_the_rest(screen, models)
    for line in reuse_lines(results):
        screen.line(line)
    if waivers := waiver_lines(results):
        screen.heading("Waivers")
        for line in waivers:
            screen.line(line, 2)
    show_caveats(screen, results)
    screen.line("")
    failing = [found.model for found in models if found.outcome != "same" and not found.waived]
    told = [f"--fail-on-difference is not met by {listed(failing)}."] * bool(results.failed_gates)
    show_ending(screen, results.model_copy(update={"failed_gates": told}), folder)


def _show_the_rest(screen: Screen, models: list[IncrementalResult]) -> None:
    same = [found for found in models if found.outcome == "same"]
    groups = {
        "These equal a full refresh": [found.model for found in same if found.compared],
        "These keep history, and the tests stay green": [found.model for found in same if not found.compared],
    }
    limits = sorted({limit for found in same for limit in limits_of(found)})
    sections = {
        "Not judged": [finding_text(found) for found in models if found.outcome == "unknown"],
        "No difference": [f"{title}: {listed(names, _MOST_NAMES)}." for title, names in groups.items() if names]
        + sorted({f"They were run on {len(found.loads)} loads, starting with {found.loads[0]}." for found in same})[:3],
        "Limits that your data has not run into yet. They fail no gate, unless dyetest.yml promises more.": [
            f"{limit[:-1]}: {listed((found.model for found in same if limit in limits_of(found)), _MOST_NAMES)}."
            for limit in limits
        ],
    }
    for title, lines in sections.items():
        if lines:
            screen.heading(title)
        for line in lines:
            screen.line(line, 2)
