"""What a pull request changed, as results: its edits, and the served rows that differ with their causes."""

from collections.abc import Mapping, Set

from dyetest.dbt.graph import Node
from dyetest.harness.model.comparison import Comparison
from dyetest.harness.model.results import Results
from dyetest.harness.model.review import ChangedRows, Review
from dyetest.harness.model.verdicts import Impact
from dyetest.harness.review.edits import Edits
from dyetest.harness.scoring.damage import from_and_to, impact_of


def served_by_either(edits: Edits) -> set[str]:
    """By their new ids. A mart that gains a reader still has its own."""
    return {
        node for node, was in edits.former.items() if node in edits.new.scope.served or was in edits.old.scope.served
    }


def note_edits(results: Results, review: Review, edits: Edits) -> None:
    old, new = edits.old.project, edits.new.project
    results.changed_models = [node.name for node in edits.edited if node.kind == "model"]
    results.new_models = [node.name for node in edits.added("model")]
    results.removed_models = [node.name for node in edits.removed("model")]
    review.renamed_models = {
        new.nodes[node].name: old.nodes[was].name for node, was in edits.former.items() if node != was
    }
    review.edited_elsewhere = new.names(model for model, (then, now) in edits.lines.items() if then == now)
    review.untested_models = [node.name for node in edits.untested()]
    inputs = [*(node for node in edits.edited if node.kind in ("seed", "source")), *edits.added("seed", "source")]
    review.changed_inputs = [node.name for node in inputs]
    review.new_columns, review.removed_columns = (
        [f"{node.name}.{column}" for node, column in edits.columns(are_new)] for are_new in (True, False)
    )
    # dbt names a generic test by its arguments, so one with other arguments is another test.
    gone, came = (
        {_about(test, names): test.name for test in tests}
        for tests, names in [(edits.removed("test"), {}), (edits.added("test"), edits.former)]
    )
    then, now = ({test.name: test.code for test in project.unit_tests.values()} for project in (old, new))
    is_kept = {test.name: _about(test, {}) in came for test in edits.removed("test")}
    results.removed_tests = [*(name for name in is_kept if not is_kept[name]), *sorted(then.keys() - now.keys())]
    review.new_tests = [
        *(test.name for test in edits.added("test") if _about(test, edits.former) not in gone),
        *sorted(now.keys() - then.keys()),
    ]
    review.changed_tests = [
        *(test.name for test in edits.changed_tests),
        *(came[about] for about in came if about in gone),
        *(name for name in now if then.get(name, now[name]) != now[name]),
    ]
    review.places = {new.nodes[model].name: (new.nodes[model].file, edits.first_line(model)) for model in edits.lines}


def _about(test: Node, former: Mapping[str, str]) -> object:
    rule = test.rule
    if not (rule and rule.generic):
        return test.id
    subjects = [rule.subject] if rule.subject else sorted(test.parents)
    return rule.generic, *(former.get(one, one) for one in subjects), str(rule.arguments.get("column_name"))


def note_figures(results: Results, review: Review, edits: Edits, comparisons: Mapping[str, Comparison]) -> None:
    old, new, project = edits.old, edits.new, edits.new.project
    edited = {node.id for node in [*edits.rewritten, *edits.added("model", "seed", "source")] if node.kind != "test"}
    # Where it can't be told which edit it was, the suspects take the blame.
    suspects = edits.suspects & project.of_kind("model", "seed", "source")
    alike = {node for node, found in comparisons.items() if found.likeness == "same"}
    moved = {
        node.id
        for node in project.in_order(comparisons.keys() - alike - edited)
        if node.kind == "source" and not node.parents
    }
    reasons = {
        name: one.reason
        for side in (old, new)
        for one in side.scope.left_out
        for name in [one.name, *one.below]
        if one.what != "hook"
    }
    ranked: list[tuple[list[Impact], ChangedRows]] = []
    for node in project.in_order(served_by_either(edits) & (suspects | project.below(suspects)) - new.scope.set_aside):
        found, lost = comparisons.get(node.id), [name for one, name in edits.columns(False) if one is node]
        causes = _causes(edits, node, edited, alike) or _causes(edits, node, suspects, alike)
        if found is None:
            if node.name in reasons:
                review.unproven[node.name] = f"One side could not build it: {reasons[node.name][:200].rstrip('.')}."
            continue
        review.compared.append(node.name)
        if found.likeness != "same" and (loaded := moved & project.above([node.id])):
            review.unproven[node.name] = (
                f"The rows of {project.names(loaded)[0]} changed between the two builds. Run again."
            )
        elif found.likeness == "unknown" and causes:
            review.unproven[node.name] = (
                "Its rows vary by themselves, as with ties or random numbers, and may hide a change."
            )
        elif lost or (found.likeness == "changed" and causes):
            impact = impact_of(new, found.seen) if found.likeness == "changed" else []
            rows = ChangedRows(
                model=node.name,
                caused_by=causes,
                rows_before=old.whole.contents[edits.former[node.id]].rows,
                rows_after=new.whole.contents[node.id].rows,
                rows_added=found.rows_added,
                rows_lost=found.rows_lost,
                rows_changed=found.rows_changed,
                lost_columns=lost,
                moved_most=_moved_most(found, impact),
                difference=found.seen.differences.get(node.id),
            )
            ranked.append((impact, rows))
    ranked.sort(
        key=lambda pair: (pair[1].model not in pair[1].caused_by, -max((one.damage for one in pair[0]), default=1))
    )
    results.figures = [one for impact, _ in ranked for one in impact]
    review.changed_rows = [rows for _, rows in ranked] + [
        ChangedRows(model=node.name, caused_by=[], rows_before=old.whole.contents[node.id].rows, rows_after=None)
        for node in edits.removed("model")
        if node.id in old.scope.served & old.whole.contents.keys()
    ]
    seeded = project.below(edited - project.of_kind("model")) & comparisons.keys() - alike
    results.changed_models = project.names(
        {node.id for node in edits.edited if node.kind == "model"} | seeded & project.of_kind("model")
    )


def _causes(edits: Edits, model: Node, edited: Set[str], alike: Set[str]) -> list[str]:
    """The edited nodes from which differing rows lead to the model."""
    project, reached = edits.new.project, {model.id}
    for node in reversed(project.in_order(project.above([model.id]) | {model.id})):
        reached |= node.parents - alike if node.id in reached else set()
    return project.names(reached & edited)


def _moved_most(found: Comparison, impact: list[Impact]) -> str | None:
    if not (impact and (part := found.moved_most)):
        return None
    place = (
        f"where {part.column} is {part.value or 'NULL'}" if part.column else f"in {part.value or 'rows with no date'}"
    )
    return (
        f"It moved most {place}"
        + f", from {from_and_to(part.before, part.after)}" * (impact[0].before is not None)
        + "."
    )
