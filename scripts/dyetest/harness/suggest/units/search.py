"""In a worker: unit tests for the mutants that matter most."""

from collections.abc import Sequence

from dyetest.harness.changes.mutants import Mutant
from dyetest.harness.execute.executors import Executors
from dyetest.harness.model.coverage import LeftOut
from dyetest.harness.suggest.units.drafts import drafts_for
from dyetest.harness.suggest.units.stage import Stage, Untestable
from dyetest.harness.suggest.units.writing import Written, written


def write_tests(executors: Executors, mutants: Sequence[Mutant]) -> tuple[list[Written], list[LeftOut]]:
    """And why some models get none."""
    workspace, tests, left_out = executors.workspace, list[Written](), list[LeftOut]()
    workspace.overlay(anew=False).restore_all_but([])
    groups: dict[tuple[str, bool], list[Mutant]] = {}
    for mutant in mutants:
        groups.setdefault((min(mutant.models), mutant.loads is not None), []).append(mutant)
    for (model, is_incremental), own in groups.items():
        node = workspace.baseline.project.nodes[model]
        try:
            if not node.declaration:
                raise Untestable("it is a package's model, or has versions")
            stage = Stage(workspace, node, own, is_incremental)
            tests += [written(stage, draft) for draft in drafts_for(stage, own)]
        except Untestable as reason:
            left_out.append(LeftOut(name=node.name, what="unit tests for", reason=str(reason)))
    return tests, left_out
