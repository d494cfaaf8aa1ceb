"""The tests that might guard an input: its key, its links and its size here, and its periods and columns beside."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from dyetest.common.sql import NUMBERS, Connection, family, find_column
from dyetest.harness.changes.fields import fields_of
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.config import Fault
from dyetest.harness.planning.lineage import Lineage
from dyetest.harness.planning.roles import Roles
from dyetest.harness.suggest.evidence import Evidence
from dyetest.harness.suggest.for_columns import HANDFUL, for_column
from dyetest.harness.suggest.for_outages import for_outages, has_history, keeping_up
from dyetest.harness.suggest.proposals import Proposal, sql_name, table_name
from dyetest.harness.suggest.staging import Staging

_ROWS_TO_TRUST_A_KEY = 20
_JINJA = re.compile(r"\{[{%#]|[}%#]\}")


def propose(
    db: Connection,
    baseline: Baseline,
    inputs: dict[str, Roles],
    missed: list[Fault],
    today: date,
    place: str | None,
) -> list[Proposal]:
    gaps: dict[str, set[str]] = {}
    asked: dict[str, set[str | None]] = {}
    for fault in missed:
        name = baseline.scope.aliases[fault.input]
        columns = {find_column(inputs[name].table.columns, one) or one for one in fault.columns}
        gaps.setdefault(name, set()).update(columns)
        asked.setdefault(name, set()).update([] if fault.is_swept else columns or [None])
    lineage = Lineage(baseline, tables={name: roles.table for name, roles in inputs.items()})
    evidence = {
        name: Evidence(db, roles, today, asked.get(name, set())) for name, roles in inputs.items() if roles.rows
    }
    stagings = {name: Staging(baseline, lineage, name) for name in evidence}
    proposals: list[Proposal] = []
    for name, own in evidence.items():
        roles = own.roles
        proposals += _links(baseline, inputs, roles, set(gaps))
        if roles.owner and name in gaps and has_history(roles.owner.roles):
            proposals += keeping_up(
                roles, evidence[roles.owner.roles.name], _reference(baseline, roles.owner.roles.name)
            )
        if name in gaps:
            proposals += [*_key(own), _has_rows(roles), *(for_outages(own) if has_history(roles) else [])]
            # A calendar is generated, and no producer gets it wrong.
            for column in (c for c in roles.columns.values() if c.name in gaps[name] and not roles.is_a_calendar):
                is_cast = column.family == "text" and family(stagings[name].type_of(column.name)) in NUMBERS
                proposals += for_column(own, column, is_cast, baseline.dialect)
    packages = baseline.project.packages
    unique = {(one.input, one.label): one for one in proposals if not _JINJA.search(f"{one.column} {one.says}")}
    fields = [name for roles in inputs.values() for name in fields_of(roles.table)]
    unique = {key: _needing_a_model(one, fields) for key, one in unique.items()}
    placed = []
    for one in (one for one in unique.values() if one.input in stagings and not _is_there(baseline, one)):
        ours = replace(one, periods_tried=one.periods_tried or evidence[one.input].later_periods)
        theirs = stagings[one.input].placed(ours.in_terms_of(packages), place)
        # Without YAML to write it in, a test is a file of SQL.
        has_yaml = theirs and baseline.project.nodes[theirs.node].declaration
        placed.append(theirs if has_yaml else stagings[one.input].placed(ours, place))
    return list(filter(None, placed))


def _needing_a_model(proposal: Proposal, fields: list[str]) -> Proposal:
    """A field is a column only in the model that takes it out."""
    text = f"{proposal.column} {proposal.arguments}"
    return replace(proposal, needs_cast=True) if any(name in text for name in fields) else proposal


def _is_there(baseline: Baseline, proposal: Proposal) -> bool:
    project, ids = baseline.project, baseline.scope.inputs[proposal.input].ids
    rules = [rule for node in ids for test in project.children[node] if (rule := project.nodes[test].rule)]
    column = str(proposal.column).lower()
    return proposal.test in ("not_null", "unique", "accepted_values") and any(
        rule.generic == proposal.test and str(rule.arguments.get("column_name")).strip('"').lower() == column
        for rule in rules
    )


def _key(evidence: Evidence) -> Iterator[Proposal]:
    roles = evidence.roles
    says = "Each {} occurs once, so that no row is counted twice."
    key = roles.key
    # In a handful of rows, any column is unique by chance.
    if roles.rows < HANDFUL and not (roles.is_referred_to or None in evidence.asked):
        return
    if len(key) == 1 and (
        roles.columns[key[0]].is_named_like_a_key
        or key[0] == next(iter(roles.columns))
        or roles.rows >= _ROWS_TO_TRUST_A_KEY
    ):
        yield Proposal(roles.name, "unique", f"{key[0]}_is_unique", says.format(key[0]), key[0], is_certain=True)
    elif len(key) > 1:
        columns = [sql_name(name) for name in key]
        theirs = {
            "dbt_utils.unique_combination_of_columns": {"combination_of_columns": columns},
            "dbt_expectations.expect_compound_columns_to_be_unique": {"column_list": columns},
        }
        says = says.format(f"combination of {' and '.join(key)}")
        yield Proposal(
            roles.name, "unique_key", "key_is_unique", says, None, {"columns": columns}, True, equivalents=theirs
        )


def _has_rows(roles: Roles) -> Proposal:
    says, column = (
        "The table has rows, so that an empty load does not wipe out what is built on it.",
        [*roles.key, *roles.columns][0],
    )
    theirs = {"dbt_expectations.expect_table_row_count_to_be_between": {"min_value": 1}, "dbt_utils.at_least_one": {}}
    arguments = {"conditions": ["count(*) > 0"]}
    return Proposal(roles.name, "satisfies_overall", "is_not_empty", says, column, arguments, True, equivalents=theirs)


def _links(baseline: Baseline, inputs: dict[str, Roles], roles: Roles, gaps: set[str]) -> Iterator[Proposal]:
    for column, (parent, key) in roles.references.items():
        if not gaps & {roles.name, parent}:
            continue
        children, parents = table_name(roles.name), table_name(parent)
        arguments = {"to": _reference(baseline, parent), "field": sql_name(key)}
        says = f"Every {column} is in {parents}, so that a join finds it."
        yield Proposal(roles.name, "relationships", f"{column}_in_{parents}", says, column, arguments, True)
        # That every order has a payment is a rule. That every customer has an order is luck.
        is_a_part = (
            roles.owner.roles.name == parent
            if roles.owner
            else not roles.period and bool(roles.money) and not inputs[parent].period
        )
        if is_a_part and parent != roles.name:
            arguments = {"to": _reference(baseline, roles.name), "field": sql_name(column)}
            says = f"Every {key} has at least one row in {children}."
            yield Proposal(
                parent, "relationships", f"have_{children}", says, key, arguments, topic=f"rows of {roles.name}"
            )


def _reference(baseline: Baseline, name: str) -> str:
    nodes = baseline.project.in_order(baseline.scope.inputs[name].ids)
    return min(nodes, key=lambda node: (node.kind != "source", node.name != name)).reference
