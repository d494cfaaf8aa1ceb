"""The page's sentences and each suite's findings, worked out here so that they agree with the other reports."""

import shlex
from collections import Counter
from typing import Any

from dyetest.common.errors import listed
from dyetest.harness.model.results import Finding, Results
from dyetest.harness.model.suggestions import Suggestion
from dyetest.harness.model.verdicts import FaultResult, Score, Verdict
from dyetest.harness.reports import review
from dyetest.harness.reports.incremental import finding_text, headline, place_text, rows_text, sample_text
from dyetest.harness.reports.mutants import remarks, serious_slips, unmutated_text, verdict_text
from dyetest.harness.reports.text import (
    TODAYS_ROWS,
    alarms_text,
    cosmetic_line,
    damage_text,
    detector_text,
    doubt_lines,
    extent_lines,
    finding_title,
    proof_text,
    score_text,
    share_text,
    waiver_lines,
    what_happened,
)
from dyetest.harness.scoring.findings import audit_tests, find_gaps, gap_of, score
from dyetest.harness.scoring.waivers import waiver_to_paste, waiver_to_paste_for


def wording(results: Results) -> dict[str, Any]:
    served = {model.name for model in results.models if model.served}
    return {
        "suites": [_suite(results, name) for name in results.suites],
        "faults": [_fault(fault, served) for fault in results.faults],
        "extent": extent_lines(results),
        "headline": " ".join(filter(None, [headline(results), sample_text(results)])),
        "incremental": [
            {"place": place_text(one), "rows": rows_text(one), "text": finding_text(one)}
            for one in results.incremental or []
        ],
        "mutants": [
            {
                "text": verdict_text(one),
                "command": f"dyetest mutate --only {shlex.quote(one.name)}",
                "waiver": waiver_to_paste_for(one.name, "mutant"),
            }
            for one in results.mutants or []
        ],
        "mutated_models": [
            {**_score(one.score), "share": one.score.share, "unmutated": unmutated_text(one)}
            for one in results.mutated_models
        ],
        "slips": [[one.name for one in group] for group in serious_slips(results)],
        "review": results.review
        and {
            "headline": review.headline(results, results.review),
            "sections": review.sections(results, results.review),
            "extent": review.extent(results, results.review),
        },
        "todays_rows": TODAYS_ROWS,
        "remarks": remarks(results),
        "waivers": waiver_lines(results),
        "suggestions": [{"proof": proof_text(found), **_shares(found)} for found in results.suggestions or []],
    }


def _suite(results: Results, name: str) -> dict[str, Any]:
    suite, old = results.suites[name], results.previous.get(name)
    findings = find_gaps(results.faults, name)
    reached = Counter({test.name: test.reached for test in results.tests})
    red = [test for test in results.tests if test.verdict == "red_on_clean_data"]
    dimensions = {
        dimension: score((fault for fault in results.faults if fault.dimension == dimension), name)
        for dimension in sorted({fault.dimension for fault in results.faults})
    }
    return {
        "name": name,
        **_score(suite.score),
        "alarms": alarms_text(results, name),
        "was": old and {**_score(old.score), "false_alarms": old.false_alarms},
        "doubts": doubt_lines(results, name),
        "findings": [_finding(results, finding) for finding in findings],
        "cosmetic": cosmetic_line(results.model_copy(update={"findings": findings})),
        "audit": audit_tests({name: suite}, results.faults, results.benign, reached) + red,
        "dimensions": [{"name": dimension, **_score(one)} for dimension, one in dimensions.items() if one.scored],
    }


def _score(found: Score) -> dict[str, str]:
    return {"score": score_text(found), **_shares(found)}


def _shares(found: Score | Suggestion) -> dict[str, str]:
    return {"stopped": share_text(found.damage_stopped), "blocked": share_text(found.damage_blocked)}


def _finding(results: Results, finding: Finding) -> dict[str, Any]:
    known = (one.file for one in results.findings if one.input == finding.input)
    of_input = (one.file for one in results.inputs if finding.input in (one.name, *one.aliases))
    why_open = next((one.why_open for one in results.findings if one.faults == finding.faults), None)
    return {
        **dict(finding),
        "why_open": why_open,
        "title": finding_title(finding),
        "file": next(known, None) or next(of_input, None),
    }


def _fault(fault: FaultResult, served: set[str]) -> dict[str, Any]:
    unbuilt = [model for model, rows in fault.row_counts.items() if rows is None and fault.errors]
    return {
        "title": f"{fault.input}{f'.{fault.column}' * bool(fault.column)}: {gap_of(fault)}",
        "happened": what_happened(fault),
        "harm": _harm(fault, sorted(served.intersection(unbuilt)) or unbuilt),
        "change": _change(fault),
        "unbuilt": unbuilt,
        "verdicts": {name: _verdict(fault, verdict) for name, verdict in fault.suites.items()},
        "waiver": waiver_to_paste(fault.input, fault.column, {fault.kind}),
        "command": f"dyetest run --config PATH/TO/plan.yml --only {shlex.quote(fault.name)}",
    }


def _harm(fault: FaultResult, unbuilt: list[str]) -> str:
    if not unbuilt:
        is_unseen = fault.served == "unknown" and fault.furthest is None
        return "What it changed is not known" if is_unseen else damage_text(fault)
    names = " and ".join(unbuilt) if len(unbuilt) == 2 else listed(unbuilt)
    sentence = f"{names} {'was' if len(unbuilt) == 1 else 'were'} not built"
    return f"{damage_text(fault)}, and {sentence}" if fault.served == "changed" else sentence


def _change(fault: FaultResult) -> float | None:
    """Between the two figures in its effect."""
    totals = [one for one in fault.impact[:1] if one.before is not None and one.measure in ("rows", "sum", "mean")]
    return next((one.change for one in totals), None)


def _verdict(fault: FaultResult, verdict: Verdict) -> str:
    if verdict.outcome == "crashed":
        cause = f": {verdict.detector} raised an error"
    else:
        cause = f" by {detector_text(fault, verdict)}, lag {verdict.lag}" * bool(verdict.detector)
    return verdict.outcome.replace("_", " ") + cause + " (waived)" * bool(fault.waived)
