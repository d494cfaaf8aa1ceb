"""The entries of dyetest.yml with which a change keeps something from its own gates. A reviewer should see them."""

from collections.abc import Iterator

from dyetest.common.errors import listed
from dyetest.common.text import counted
from dyetest.harness.model.results import Results, Settings, WaiverUse
from dyetest.harness.model.review import NewExemption
from dyetest.harness.model.verdicts import ChangeResult
from dyetest.harness.scoring.damage import COSMETIC
from dyetest.harness.scoring.risks import damage_to


def new_exemptions(old: Results, new: Results) -> list[NewExemption]:
    found = [NewExemption(setting="waivers", says=says) for says in _waivers(old, new)]
    if (then := old.settings) and (now := new.settings):
        found += [NewExemption(setting="importance", says=says) for says in _weights(old, new, then, now)]
        found += [NewExemption(setting="served", says=says) for says in _unserved(old, new, then.served != now.served)]
        if added := [entry for entry in now.ignore if entry not in then.ignore]:
            found.append(NewExemption(setting="ignore", says=_ignored(old, new, added)))
    return found


def _waivers(old: Results, new: Results) -> Iterator[str]:
    def terms(waiver: WaiverUse) -> tuple[object, ...]:
        return waiver.input, waiver.column, sorted(waiver.kinds), waiver.until

    known = [terms(waiver) for waiver in old.waivers]
    before = {fault.name: (fault.outcome, fault.lag) for fault in old.tried}
    unwelcome = {
        fault.name
        for fault in new.tried
        if fault.outcome in ("missed", "unknown", "timeout")
        or before.get(fault.name) not in (None, (fault.outcome, fault.lag))
    }
    for waiver in (waiver for waiver in new.waivers if waiver.status == "used" and terms(waiver) not in known):
        if hidden := [name for name in waiver.faults if name in unwelcome]:
            subject = waiver.input + f".{waiver.column}" * bool(waiver.column)
            yield (
                f"A new or changed waiver of {subject} keeps {counted(len(hidden), new.noun)} from the gates "
                f"({listed(hidden, 3)}). Its reason is: {waiver.reason}"
            )


def _weights(old: Results, new: Results, then: Settings, now: Settings) -> Iterator[str]:
    before = {fault.name: fault for fault in old.tried}

    def is_played_down(fault: ChangeResult, name: str) -> bool:
        for one in fault.impact:
            if name in (one.model.lower(), f"{one.model}.{one.column}".lower()):
                was = damage_to(before[fault.name], one.model, one.column) if fault.name in before else None
                if (damage_to(fault, one.model, one.column) or 0) < (was or COSMETIC):
                    return True
        return False

    for name, weight in now.importance.items():
        hidden = [fault for fault in new.tried if fault.outcome == "missed" and is_played_down(fault, name)]
        if hidden and weight < then.importance.get(name, 1):
            faults = counted(len(hidden), f"missed {new.noun}")
            yield f"`importance` now gives {name} a weight of {weight:g}, which lowers the damage of {faults}."


def _unserved(old: Results, new: Results, is_by_setting: bool) -> Iterator[str]:
    """A new exposure takes models out of what is served too."""
    was_served = {model.name: model.served for model in old.models}
    read = {parent for model in new.models for parent in model.parents}
    damaged = {model for fault in new.tried if fault.outcome == "missed" for model in fault.changed}
    dropped = [
        model.name
        for model in new.models
        if model.name in damaged
        and not model.served
        and was_served.get(model.name, is_by_setting and model.name not in read)
    ]
    if dropped:
        cause = "`served` now leaves out" if is_by_setting else "What is served no longer includes"
        yield f"{cause} {listed(dropped)}, so the damage that missed {new.noun}s do there does not count."


def _ignored(old: Results, new: Results, added: list[str]) -> str:
    lapsed = {entry.name for entry in new.left_out if entry.is_wanted} & {fault.name for fault in old.tried}
    cost = f", and {counted(len(lapsed), new.noun)} of the old run did not run" * bool(lapsed)
    return f"`ignore` now sets aside {listed(added)}{cost}."
