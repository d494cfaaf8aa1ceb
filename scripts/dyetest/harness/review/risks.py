"""What goes unnoticed after a pull request, and did not before."""

from collections.abc import Iterator, Sequence

from dyetest.common.errors import listed
from dyetest.common.text import counted
from dyetest.harness.model.results import Results
from dyetest.harness.model.review import NewRisk, Review
from dyetest.harness.model.verdicts import DETECTED, JUDGED, ChangeResult, FaultResult, IncrementalResult, MutantResult
from dyetest.harness.reports.incremental import finding_text
from dyetest.harness.reports.text import damage_text, what_happened
from dyetest.harness.review.edits import Edits
from dyetest.harness.scoring import gates
from dyetest.harness.scoring.damage import COSMETIC
from dyetest.harness.scoring.risks import new_risks


def of_the_code(edits: Edits) -> Iterator[NewRisk]:
    was_broken = {(one.what, one.name) for one in edits.old.scope.left_out}
    for one in (one for one in edits.new.scope.left_out if one.broken and (one.what, one.name) not in was_broken):
        says = f"The {one.what} {one.name} is broken now: {one.reason[:300].rstrip('.')}."
        yield NewRisk(kind="broken", name=one.name, says=says, faults=[])
    for model in (model for model in edits.untested() if model.id not in edits.new.scope.set_aside):
        says, file = f"The new model {model.name} has no test.", model.declaration and model.declaration.file
        yield NewRisk(kind="untested_model", name=model.name, says=says, faults=[], file=file or None)


def of_faults(edits: Edits, old: Results, new: Results, removed: Sequence[str]) -> Iterator[NewRisk]:
    """As --against finds them, but for what a removed test alone noticed, which is told by itself."""
    new = _without_tested_columns(edits, new).keeping(lambda one: not one.waived)
    edited, now = {node.name for node in edits.rewritten}, {one.name: one for one in new.faults}

    def blamed(risk: NewRisk) -> NewRisk:
        models = [model for model in now[risk.faults[0]].changed if model in edited]
        if not models or risk.kind not in ("damage_grew", "noticed_less"):
            return risk
        return risk.model_copy(
            update={"name": models[0], "says": f"This comes with the edit of {listed(models, 3)}. {risk.says}"}
        )

    # One fault may do more damage to every model below the edit, and the worst tells it.
    worst = {(risk.kind, risk.name): risk for risk in reversed(new_risks(old, new))}
    yield from map(blamed, reversed(worst.values()))
    worse = [
        (was, now[was.name], change)
        for was in old.faults
        if was.name in now and _harm(now[was.name]) >= COSMETIC and not (was.fired and {*was.fired} <= {*removed})
        for change in [
            next(
                filter(
                    None,
                    (gates.worsening(one, now[was.name].suites.get(name, one)) for name, one in was.suites.items()),
                ),
                None,
            )
        ]
        if change
    ]
    worse.sort(key=lambda found: -_harm(found[1]))
    for name in dict.fromkeys(fault.input for _, fault, _ in worse):
        (was, fault, change), *_ = own = [found for found in worse if found[1].input == name]
        says = f"A fault in {name} {change.rstrip(',')}. It was {gates.told(was)}. It is {_told(fault)}"
        yield blamed(NewRisk(kind="noticed_less", name=name, says=says, faults=[one.name for _, one, _ in own]))


def of_removed_test(
    review: Review, test: str, old: Sequence[ChangeResult], new: Sequence[ChangeResult]
) -> Iterator[NewRisk]:
    """Also notes in the review what only that test noticed."""
    now = {one.name: one for one in new}
    noticed = [now[one.name] for one in old if test in one.fired and one.name in now and not now[one.name].waived]
    alone = sorted(
        (one for one in noticed if one.outcome not in (*DETECTED, "crashed", "inert")), key=lambda one: -_harm(one)
    )
    if not alone:
        tried = counted(sum(one.outcome in JUDGED for one in old), "fault or slip").replace(
            "fault or slips", "faults and slips"
        )
        review.only_noticed_by[test] = (
            "All that it noticed is still noticed, or can't happen now."
            if noticed
            else f"It fired on none of the {tried} that were tried."
        )
        return
    more = f" It alone noticed {len(alone) - 1} more." * bool(alone[1:])
    review.only_noticed_by[test] = f"Only it noticed {_told(alone[0])}{more}"
    if _harm(alone[0]):
        says = f"The test {test} was removed. {review.only_noticed_by[test]}"
        yield NewRisk(kind="removed_test", name=test, says=says, faults=[one.name for one in alone])


def of_incremental(old: Sequence[IncrementalResult], new: Sequence[IncrementalResult]) -> Iterator[NewRisk]:
    before = {one.model: one.outcome for one in old}
    for found in (one for one in new if one.outcome not in ("same", before.get(one.model)) and not one.waived):
        yield NewRisk(kind="new_difference", name=found.model, says=finding_text(found), faults=[])


def _without_tested_columns(edits: Edits, results: Results) -> Results:
    """A new column shows its input's old gaps once more. With a test of its own, it is no news."""
    tested = {str(test.rule.arguments.get("column_name")).lower() for test in edits.added("test") if test.rule}
    excused = {(node.name, column) for node, column in edits.columns(are_new=True) if column.lower() in tested}
    faults = []
    for fault in results.faults:
        impact = [one for one in fault.impact if (one.model, one.column) not in excused]
        damage = fault.damage and max((one.damage for one in impact), default=0)
        faults.append(fault.model_copy(update={"impact": impact, "damage": damage}))
    return results.model_copy(update={"faults": faults})


def _harm(change: ChangeResult) -> float:
    return 1 if change.damage is None else change.damage


def _told(change: ChangeResult) -> str:
    if isinstance(change, MutantResult):
        return f"a slip at {change.file}:{change.line}, {change.story}. {damage_text(change)}."
    assert isinstance(change, FaultResult)
    return f"a fault in {change.input}: {what_happened(change)} {damage_text(change)}."
