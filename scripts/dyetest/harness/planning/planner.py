"""Making the plan: which faults and benign changes a run tries, in order."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain, islice

from dyetest.common.errors import ConfigError, listed, unknown
from dyetest.common.sql import Connection, find_column, plain
from dyetest.harness.changes.corrupt import corrupt
from dyetest.harness.changes.fields import fields_of
from dyetest.harness.changes.plan import Plan
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.config import Fault
from dyetest.harness.model.coverage import LeftOut
from dyetest.harness.model.disclosure import may_name
from dyetest.harness.model.kinds import BENIGN_CHANGES, KEYS, LOST, OUTAGE, REPEATED
from dyetest.harness.model.novelty import Outline, find_novelty
from dyetest.harness.model.plans import Request
from dyetest.harness.planning.benign import BenignChanges
from dyetest.harness.planning.budget import Sweep
from dyetest.harness.planning.feeds import find_feeds, note_newest_rows
from dyetest.harness.planning.lineage import Lineage
from dyetest.harness.planning.ownership import find_owners, with_links
from dyetest.harness.planning.probes import focused, probes
from dyetest.harness.planning.roles import FEW_ROWS, Roles, infer_roles
from dyetest.harness.planning.row_choices import strikes_newest
from dyetest.harness.planning.shards import shards_of
from dyetest.harness.planning.unnamed_rows import without_values

_LEAST_BENIGN = 15
_FAULTS_PER_BENIGN = 4
_NO_SUCH_COLUMN = re.compile(r"Unknown column|Referenced column .* not found")


def make_plan(db: Connection, baseline: Baseline, request: Request) -> Plan:
    inputs = infer_roles(db, baseline, request.config)
    find_owners(db, inputs)
    if baseline.earlier:
        note_newest_rows(find_feeds(db, baseline, inputs))
    plan = Plan([], [], {name: roles.as_hints() for name, roles in inputs.items()}, [])
    old = {fault.name: fault for fault in request.old_faults}
    named = [fault for fault in request.config.faults if fault.name not in old]
    for fault in [*old.values(), *named]:
        if request.only in (None, fault.name):
            _add_if_it_applies(db, baseline, inputs, request, plan, fault)
    _follow_newest(db, baseline, inputs, request, plan)
    _take_out_values(db, baseline, inputs, plan)
    taken = {fault.name for fault in [*old.values(), *named]}
    if request.only is not None:
        owner, _, change = request.only.rpartition(".")
        if change in BENIGN_CHANGES and owner in inputs:
            tried = BenignChanges(db, baseline, inputs, request.seed).changes([owner])
            plan.benign = [found for found in tried if found.kind == change]
            if not plan.benign:
                raise ConfigError(
                    f"{change} was skipped for {owner}: dyetest can't generate a realistic one for this table."
                )
        elif request.only not in taken:
            sweep = _sweep(db, baseline, inputs, request)
            plan.faults = [_linked(baseline, inputs, request, fault) for fault in [sweep.named(request.only)] if fault]
            if not plan.faults:
                raise ConfigError(
                    unknown(
                        "fault",
                        request.only,
                        {*taken, *sweep.names(), *(f"{name}.{c}" for name in inputs for c in BENIGN_CHANGES)}
                        - {request.only},
                    )
                )
        return plan
    # A comparison needs all of the old run's faults, whatever the budget.
    budget = None if request.max_faults is None else max(request.max_faults, sum(f.name in old for f in plan.faults))
    swept: Iterable[Fault] = []
    if request.sweep:
        swept = _sweep(db, baseline, inputs, request).faults()
    elif request.focus:
        tables = {name: roles.table for name, roles in inputs.items()}
        swept = focused(
            baseline, _sweep(db, baseline, inputs, request), Lineage(baseline, tables=tables), request.focus
        )
    fresh = (_linked(baseline, inputs, request, fault) for fault in swept if fault.name not in taken)
    plan.faults = list(islice(chain(plan.faults, fresh), budget))
    if request.old_outline:
        novelty = find_novelty(request.old_outline, Outline.of_baseline(baseline))
        taken |= {fault.name for fault in plan.faults}
        extra = probes(baseline, _sweep(db, baseline, inputs, request), novelty, taken)
        plan.faults += [_linked(baseline, inputs, request, fault) for fault in extra]
    if request.sweep:
        _note_untried(baseline, inputs, plan)
    if request.focus is not None:
        return plan
    touched = list(dict.fromkeys(baseline.scope.aliases[fault.input] for fault in plan.faults))
    budget = max(_LEAST_BENIGN, len(plan.faults) // _FAULTS_PER_BENIGN)
    changes = BenignChanges(db, baseline, inputs, request.seed).changes(list(inputs) if request.tests_only else touched)
    plan.benign = list(changes if request.tests_only else islice(changes, budget))
    return plan


def _note_untried(baseline: Baseline, inputs: dict[str, Roles], plan: Plan) -> None:
    for name, roles in inputs.items():
        if name not in baseline.scope.bystanders:
            reasons = {f"{name}.{column}": reason for column, reason in roles.untried.items()}
            plan.left_out += [LeftOut(name=place, what="fields of", reason=why) for place, why in reasons.items()]
    if small := [name for name, roles in inputs.items() if roles.rows > 0 and not roles.has_a_volume and roles.is_fact]:
        reason = f"with under {FEW_ROWS} rows, no test could tell that some are missing"
        plan.left_out.append(LeftOut(name=listed(small), what="the volume of", reason=reason))


def _linked(baseline: Baseline, inputs: dict[str, Roles], request: Request, fault: Fault) -> Fault:
    name = baseline.scope.aliases[fault.input]
    linked = with_links(fault, inputs, baseline.scope.aliases, bool(request.select) or request.tests_only)
    return linked.closed_by(_fix_for(linked, inputs[name], shards_of(baseline)))


def _fix_for(fault: Fault, roles: Roles, shards: Mapping[str, list[str]]) -> str:
    """The same for faults that one test, or one kind of test in one place, would catch."""
    own, column = shards[roles.name][0], find_column(roles.table.columns, fault.column or "")
    # All of a document is missing where its fields are.
    column = next((name for name, one in fields_of(roles.table).items() if one.container == column), column)
    is_key = column is not None and roles.key == [column]
    if column in roles.references and fault.gap != REPEATED:
        return f"references to {shards[roles.references[column][0]][0]}"
    if roles.is_referred_to and ((is_key and fault.gap == KEYS) or (fault.gap in (LOST, OUTAGE) and not roles.is_fact)):
        return f"references to {own}"
    if is_key or fault.gap == REPEATED:
        return f"key of {own}"
    if column in roles.money:
        return f"money in {own}"
    return f"{(column or fault.column or (LOST if fault.gap == OUTAGE else fault.gap).title).lower()} in {own}"


def _add_if_it_applies(
    db: Connection, baseline: Baseline, inputs: dict[str, Roles], request: Request, plan: Plan, fault: Fault
) -> None:
    name = baseline.scope.aliases.get(fault.input, "")
    entry = LeftOut(name=fault.name, what="fault", reason=f"its input {fault.input} is not part of this run")
    dropped = [one for one in baseline.scope.left_out if (one.what, one.name) == ("input", name)]
    if not name:
        entry.reason, entry.is_gone = f"the input {fault.input} no longer exists", True
    elif dropped and not dropped[0].is_wanted:
        entry.reason = f"its input {fault.input} was left out, as {dropped[0].reason}"
    elif name not in baseline.scope.inputs.keys() - baseline.scope.bystanders:
        entry.is_wanted = True
    elif absent := _absent_parents(baseline, fault):
        entry.reason = f"it chooses its rows by {absent[0]}, which is not part of this run"
        entry.is_wanted = bool(request.select)
    else:
        try:
            # Binding is enough to find most mistakes before the first fault runs.
            db.execute(f"describe {corrupt(db, baseline.tables[name], fault, baseline.tables).select}")
            fault = _linked(baseline, inputs, request, fault)
        except ConfigError as error:
            if fault not in request.old_faults:
                raise
            entry.reason, entry.is_gone = f"it no longer applies. {error}", bool(_NO_SUCH_COLUMN.search(str(error)))
        else:
            plan.faults.append(fault)
            return
    plan.left_out.append(entry)


def _absent_parents(baseline: Baseline, fault: Fault) -> list[str]:
    """The inputs outside this run from which its `where` takes a period."""
    names = set(baseline.scope.aliases.values()) - baseline.scope.inputs.keys()
    names -= {baseline.tables[baseline.scope.aliases[fault.input]].name}
    return sorted(name for name in names if f" from {plain(name)} where " in (fault.where or ""))


def _follow_newest(db: Connection, baseline: Baseline, inputs: dict[str, Roles], request: Request, plan: Plan) -> None:
    """Moves the faults that an earlier sweep put in what was then the newest period to today's."""
    outdated = [
        fault
        for fault in plan.faults
        if "the newest " in (fault.about or "")
        and not strikes_newest(db, inputs[baseline.scope.aliases[fault.input]], fault)
    ]
    if not outdated:
        return
    sweep = _sweep(db, baseline, inputs, replace(request, seed=request.old_seed) if request.old_faults else request)
    swept = set(sweep.names())
    for fault in (fault for fault in outdated if fault.name in swept):
        if fresh := sweep.named(fault.name):
            plan.faults[plan.faults.index(fault)] = fault.model_copy(
                update={"where": fresh.where, "about": fresh.about}
            )
        else:
            plan.faults.remove(fault)
            reason = "the newest period has no rows that it could change"
            plan.left_out.append(LeftOut(name=fault.name, what="fault", reason=reason, is_gone=True))


def _take_out_values(db: Connection, baseline: Baseline, inputs: dict[str, Roles], plan: Plan) -> None:
    """An earlier sweep may have been free to name them."""
    for at, fault in enumerate(plan.faults):
        if fault.is_swept and fault.where and fault.about:
            roles = inputs[baseline.scope.aliases[fault.input]]
            where, about = without_values(db, roles, fault.where, fault.about, partial(may_name, baseline))
            if where != fault.where:
                plan.faults[at] = fault.model_copy(update={"where": where, "about": about})
                plan.reworded[fault.where] = where


def _sweep(db: Connection, baseline: Baseline, inputs: dict[str, Roles], request: Request) -> Sweep:
    bystanders = baseline.scope.bystanders
    shards = {name: [one for one in own if one not in bystanders] for name, own in shards_of(baseline).items()}
    shards = {name: own for name, own in shards.items() if name in own}
    return Sweep(db, inputs, shards, request.seed, partial(may_name, baseline))
