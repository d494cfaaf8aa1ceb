"""Which faults the team has decided to live with."""

import json
import re
from datetime import date
from fnmatch import fnmatchcase

from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.config import Waiver
from dyetest.harness.model.results import WaiverUse
from dyetest.harness.model.verdicts import FaultResult, IncrementalResult, MutantResult
from dyetest.harness.planning.shards import shards_of


def waiver_of(baseline: Baseline, fault: FaultResult) -> str | None:
    """The reason of the first waiver that covers the fault today."""
    current = (waiver for waiver in baseline.waivers if not _has_expired(baseline, waiver))
    return next((waiver.reason for waiver in current if _covers(baseline, waiver, fault)), None)


def waiver_of_model(baseline: Baseline, model: str) -> str | None:
    return next(
        (one.reason for one in baseline.waivers if one.model == model and not _has_expired(baseline, one)), None
    )


def waiver_uses(baseline: Baseline, faults: list[FaultResult]) -> list[WaiverUse]:
    return [
        _use(baseline, waiver, waiver.input, [fault.name for fault in faults if _covers(baseline, waiver, fault)])
        for waiver in baseline.waivers
        if waiver.input
    ]


def model_waiver_uses(baseline: Baseline, models: list[IncrementalResult]) -> list[WaiverUse]:
    failing = {one.model for one in models if one.outcome != "same"}
    return [_use(baseline, one, one.model, list(failing & {one.model})) for one in baseline.waivers if one.model]


def waiver_of_mutant(baseline: Baseline, mutant: MutantResult) -> str | None:
    current = (waiver for waiver in baseline.waivers if not _has_expired(baseline, waiver))
    return next((waiver.reason for waiver in current if _covers_mutant(waiver, mutant)), None)


def mutant_waiver_uses(baseline: Baseline, mutants: list[MutantResult]) -> list[WaiverUse]:
    return [
        _use(baseline, waiver, waiver.mutant, [mutant.name for mutant in mutants if _covers_mutant(waiver, mutant)])
        for waiver in baseline.waivers
        if waiver.mutant
    ]


def _covers_mutant(waiver: Waiver, mutant: MutantResult) -> bool:
    return mutant.outcome == "missed" and fnmatchcase(mutant.name, waiver.mutant or "")


def _use(baseline: Baseline, waiver: Waiver, subject: str, covered: list[str]) -> WaiverUse:
    return WaiverUse(
        **waiver.model_dump(mode="json", exclude={"kind", "model", "input", "mutant"}),
        input=subject,
        kinds=waiver.kind,
        status="expired" if _has_expired(baseline, waiver) else "used" if covered else "unused",
        faults=covered,
    )


def waiver_to_paste_for(name: str, key: str = "model") -> str:
    return f'- {{{key}: {_as_yaml(name)}, reason: "WHY"}}'


def waiver_to_paste(name: str, column: str | None, kinds: set[str]) -> str:
    """For a finding. It names the kinds, so that it waives no more than the finding shows. A reason may hold commas."""
    fields = {"input": _as_yaml(name), "column": column and _as_yaml(column)}
    fields |= {"kind": f"[{', '.join(sorted(kinds))}]" if len(kinds) > 1 else min(kinds), "reason": '"WHY"'}
    return "- {" + ", ".join(f"{key}: {value}" for key, value in fields.items() if value) + "}"


def _as_yaml(name: str) -> str:
    is_plain = re.fullmatch(r"[A-Za-z_][\w.]*", name, re.A) and name.lower() != "null"
    return name if is_plain else json.dumps(name, ensure_ascii=False)


def _has_expired(baseline: Baseline, waiver: Waiver) -> bool:
    today: date = baseline.clock.now.astimezone().date()
    return waiver.until is not None and waiver.until < today


def _covers(baseline: Baseline, waiver: Waiver, fault: FaultResult) -> bool:
    aliases = baseline.scope.aliases
    return (
        fault.outcome == "missed"
        and waiver.input is not None
        and aliases.get(waiver.input, waiver.input) in shards_of(baseline)[aliases[fault.input]]
        and (waiver.column is None or waiver.column.lower() == (fault.column or "").lower())
        and (not waiver.kind or fault.kind in waiver.kind)
    )
