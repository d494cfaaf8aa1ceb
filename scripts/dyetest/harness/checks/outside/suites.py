"""A checker as a suite: each of its checks is a test on the model that it reads, and so has a lag."""

from collections import Counter
from collections.abc import Callable

from dyetest.common.errors import ConfigError, unknown
from dyetest.common.sql import Relation
from dyetest.dbt.graph import Node
from dyetest.harness.checks.outside.launch import Answer, CheckerFailed
from dyetest.harness.model.baseline import Baseline, Draft
from dyetest.harness.model.config import Checker
from dyetest.harness.model.coverage import LeftOut
from dyetest.harness.model.records import NodeRun, Trial

Launch = Callable[[Checker, dict[str, Relation]], list[Answer]]


def enrol_checkers(launch: Launch, baseline: Draft, checkers: list[Checker]) -> None:
    """Runs each on the clean database, which tells what its checks are."""
    project, scope = baseline.project, baseline.scope
    for checker in checkers:
        try:
            checks = _by_id(checker, launch(checker, _relations(baseline)))
        except CheckerFailed as failure:
            scope.left_out.append(
                LeftOut(name=checker.name, what="checker", reason=f"on clean data, {failure}", broken=True)
            )
            continue
        # The checker itself is a node too: it is what crashes or times out.
        nodes = [Node(_id_of(checker), checker.name, "test", set(), checker=checker.name)]
        for check_id, check in checks.items():
            read = _node_called(baseline, checker, check.model)
            name = check_id.removeprefix("checker.")
            if check.status != "pass":
                reason = f"it does not pass on clean data ({check.status})"
                reason += f". Checker Error: {check.message}" * bool(check.message)
                scope.left_out.append(LeftOut(name=name, what="test", reason=reason))
            elif read in scope.nodes:
                nodes.append(Node(check_id, name, "test", {read}, checker=checker.name))
        project.nodes |= {node.id: node for node in nodes}
        scope.suites[checker.name] = {node.id for node in nodes}
        scope.nodes.update(scope.suites[checker.name])
        baseline.checkers[checker.name] = checker
    project.link([])


def checkers_reached(baseline: Baseline, roots: set[str]) -> list[Checker]:
    below = baseline.project.below(roots) & baseline.scope.nodes if baseline.checkers else set()
    return [checker for checker in baseline.checkers.values() if baseline.scope.suites[checker.name] & below]


def run_checkers(launch: Launch, baseline: Baseline, roots: set[str], trial: Trial) -> None:
    altered = roots | trial.changed
    for checker in checkers_reached(baseline, roots):
        # A check on a model that was not built would read its stale table.
        tests = baseline.project.in_order(
            (baseline.scope.suites[checker.name] & baseline.project.below(roots)) - trial.runs.keys()
        )
        if not tests:
            continue
        try:
            checks = _by_id(checker, launch(checker, _relations(baseline)))
        except CheckerFailed as failure:
            trial.runs[_id_of(checker)] = NodeRun("timeout" if failure.timed_out else "error", message=str(failure))
            continue
        for test in tests:
            check = checks.get(test.id) or Answer(name="", model="", status="error", message="it gave no result")
            if check.status != "pass":
                trial.runs[test.id] = NodeRun(check.status, check.failures, check.message)
            if test.parents & altered:
                trial.reached_tests.add(test.id)


def _id_of(checker: Checker) -> str:
    return f"checker.{checker.name}"


def _by_id(checker: Checker, checks: list[Answer]) -> dict[str, Answer]:
    uses: Counter[str] = Counter()
    found = {}
    for check in checks:
        check_id = f"{_id_of(checker)}:{check.model}:{check.name}"
        uses[check_id] += 1
        found[check_id + f" {uses[check_id]}" * (uses[check_id] > 1)] = check
    return found


def _relations(baseline: Baseline) -> dict[str, Relation]:
    return {node.name: node.relation for node in baseline.project.nodes.values() if node.relation}


def _node_called(baseline: Baseline, checker: Checker, name: str) -> str:
    """By its dbt name, or else by its table's, with or without the schema."""
    nodes = [node for node in baseline.project.nodes.values() if node.relation]
    found = [node for node in nodes if node.name == name] or [
        node
        for node in nodes
        if node.relation and name.lower() in (node.relation.key[2], ".".join(node.relation.key[1:]))
    ]
    if len({node.relation for node in found}) > 1:
        raise ConfigError(
            f"The checker {checker.name} reads '{name}', which exists in several schemas. Name the schema too."
        )
    if not found:
        raise ConfigError(f"The checker {checker.name}: {unknown('model', name, [node.name for node in nodes])}")
    return found[-1].id
