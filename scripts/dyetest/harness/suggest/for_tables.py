"""Tests of a whole input: its key, its links, its size and its history."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from dyetest.common.sql import Connection
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.planner.relatives import Relatives
from dyetest.harness.planner.roles import Roles
from dyetest.harness.suggest.evidence import Evidence, is_event_log, rounded_down
from dyetest.harness.suggest.for_columns import for_column
from dyetest.harness.suggest.proposals import Proposal, sql_name

_PERIODS_TO_LEARN_FROM = 6
_ROWS_TO_TRUST_A_SEQUENCE = 20
_JINJA = re.compile(r"\{[{%#]|[}%#]\}")


def propose(
    db: Connection, baseline: Baseline, inputs: dict[str, Roles], gaps: dict[str, set[str | None]]
) -> list[Proposal]:
    """`gaps` has the inputs and columns with faults that were missed or noticed late."""
    relatives = Relatives(baseline, inputs)
    proposals: list[Proposal] = []
    for roles in (roles for roles in inputs.values() if roles.rows):
        proposals += _links(baseline, relatives, roles, gaps)
        if roles.name in gaps:
            evidence = Evidence(db, roles)
            columns = [column for column in roles.columns.values() if column.name in gaps[roles.name]]
            proposals += [
                *_key(roles),
                *_size(evidence),
                *_with_recent_variants(roles, _history(roles, {column.name for column in columns})),
            ]
            proposals += [proposal for column in columns for proposal in for_column(evidence, column)]
    return [proposal for proposal in proposals if _is_writable(baseline, proposal)]


def _is_writable(baseline: Baseline, proposal: Proposal) -> bool:
    project, ids = baseline.project, baseline.scope.inputs[proposal.input].ids
    rules = [rule for node in ids for test in project.children[node] if (rule := project.nodes[test].rule)]
    column = str(proposal.column).lower()
    twins = [
        rule
        for rule in rules
        if rule.generic == proposal.test and str(rule.arguments.get("column_name")).strip('"').lower() == column
    ]
    is_text = not _JINJA.search(f"{proposal.column} {proposal.says}")
    return is_text and not (proposal.tier == 0 and twins) and any(project.nodes[node].declaration for node in ids)


def _key(roles: Roles) -> Iterator[Proposal]:
    # In a handful of rows, any column is unique by chance.
    if len(roles.key) == 1 and (
        roles.columns[roles.key[0]].is_named_like_a_key
        or roles.key[0] == next(iter(roles.columns))
        or roles.rows >= _ROWS_TO_TRUST_A_SEQUENCE
    ):
        yield Proposal(roles.name, "unique", f"{roles.key[0]} is unique", roles.key[0], is_certain=True)
    elif len(roles.key) > 1:
        arguments = {"columns": [sql_name(name) for name in roles.key]}
        yield Proposal(
            roles.name, "unique_key", f"{' and '.join(roles.key)} are unique together", None, arguments, True
        )


def _links(
    baseline: Baseline, relatives: Relatives, roles: Roles, gaps: dict[str, set[str | None]]
) -> Iterator[Proposal]:
    def link(child: str, column: str, parent: str, key: str) -> Proposal:
        node = next(
            node for node in baseline.project.in_order(set(baseline.scope.inputs[parent].ids)) if node.name == parent
        )
        to = "source('{}', '{}')".format(*parent.split(".", 1)) if node.kind == "source" else f"ref('{parent}')"
        return Proposal(
            child, "relationships", f"every {column} is in {parent}", column, {"to": to, "field": sql_name(key)}, True
        )

    for column, (parent, key) in roles.references.items():
        if gaps.keys() & {roles.name, parent}:
            yield link(roles.name, column, parent, key)
            if parent in relatives.owners(roles) and is_event_log(relatives.inputs[parent]):
                yield replace(link(parent, key, roles.name, column), is_certain=False)


def _size(evidence: Evidence) -> Iterator[Proposal]:
    roles = evidence.roles
    rows = evidence.figure("count(*)")
    floors = {rounded_down(rows / 2, 1)}
    if not is_event_log(roles):
        floors.add(rounded_down(rows * 0.9, 2))  # A list of things is not aged out, and seldom shrinks.
    conditions = {
        f"count(*) >= {floor}": f"there are at least {floor:,} rows" for floor in sorted(floors, reverse=True)
    }
    if (
        len(roles.key) == 1
        and roles.columns[roles.key[0]].family == "integer"
        and roles.rows >= _ROWS_TO_TRUST_A_SEQUENCE
    ):
        key = sql_name(roles.key[0])
        conditions[f"count(*) = max({key}) - min({key}) + 1"] = f"no {roles.key[0]} is skipped"
    for condition, says in conditions.items():
        if evidence.holds_overall(condition):
            yield Proposal(roles.name, "satisfies_overall", says, None, {"conditions": [condition]})


def _with_recent_variants(roles: Roles, proposals: Iterator[Proposal]) -> Iterator[Proposal]:
    """An untidy start would keep a test red for good, so each is also tried on the later periods alone."""
    for proposal in proposals:
        yield proposal
        for latest in (52, 12, 2):
            if roles.period and latest < len(roles.period.labels) and proposal.test != "is_fresh":
                says = f"{proposal.says}, in the newest {latest}"
                yield replace(proposal, arguments=proposal.arguments | {"latest": latest}, says=says)


def _history(roles: Roles, columns: set[str]) -> Iterator[Proposal]:
    period = roles.period
    if (
        not period
        or not is_event_log(roles)
        or len(period.labels) < _PERIODS_TO_LEARN_FROM
        or period.grain in (None, "year")
    ):
        return
    if not (period.column.time_format or "%Y-").startswith("%Y-"):
        return
    grain, when = period.grain, {"period": sql_name(period.column.name), "grain": period.grain}

    def learned(test: str, says: str, column: str | None = None, **arguments: Any) -> Proposal:
        return Proposal(roles.name, test, says, column, when | arguments)

    yield learned("no_gaps", f"every {grain} has rows")
    yield learned("is_fresh", f"the newest {grain} is recent")
    yield learned("volume_anomalies", f"each {grain} has about the usual row count")
    by = {"by": sql_name(roles.entity)} if roles.entity else {}
    if roles.entity and roles.is_series:
        yield learned("no_gaps", f"no {roles.entity} skips a {grain}", roles.entity, **by)
    for name in roles.categories[:3]:
        yield learned("no_gaps", f"no {name} skips a {grain}", name, by=sql_name(name))
    for column in (column for column in roles.columns.values() if column.name in columns):
        name, value = column.name, sql_name(column.name)
        if column.filled < roles.rows:
            yield learned("column_anomalies", f"{name} is missing as often as usual", name, missing=[value])
        if name in roles.measures:
            yield learned("metric_anomalies", f"the mean {name} is in its usual range", name, metrics=[f"avg({value})"])
        if name in roles.measures and roles.is_series:
            never = ["fall", "leap", "stall"]
            yield learned(
                "change_anomalies", f"{name} never falls, jumps or stalls", name, column_name=value, never=never, **by
            )
        elif name in roles.categories and roles.entity and roles.is_series:
            yield learned("stays_the_same", f"a {roles.entity} keeps its {name}", name, columns=[value], **by)
