"""Making the plan: which faults and benign changes a run tries, in order."""

from itertools import chain, islice

from dyetest.common.errors import ConfigError, unknown
from dyetest.common.sql import Connection
from dyetest.harness.faults.corrupt import corrupt
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.config import Config, Fault
from dyetest.harness.model.kinds import BENIGN_CHANGES
from dyetest.harness.model.plans import Plan, Request
from dyetest.harness.model.results import LeftOut
from dyetest.harness.planner.benign import BenignChanges
from dyetest.harness.planner.budget import Sweep
from dyetest.harness.planner.roles import Roles, infer_roles

_LEAST_BENIGN = 15
_FAULTS_PER_BENIGN = 4


def make_plan(db: Connection, baseline: Baseline, request: Request) -> Plan:
    inputs = infer_roles(db, baseline, request.config)
    plan = Plan([], [], {name: roles.as_hints() for name, roles in inputs.items()}, [])
    old = {fault.name: fault for fault in request.old_faults}
    named = [fault for fault in request.config.faults if fault.name not in old]
    for fault in [*old.values(), *named]:
        if request.only in (None, fault.name):
            _add_if_it_applies(db, baseline, plan, fault, may_lapse=fault.name in old)
    taken = {fault.name for fault in [*old.values(), *named]}
    if request.only is not None:
        owner, _, change = request.only.rpartition(".")
        if change in BENIGN_CHANGES and owner in inputs:
            tried = BenignChanges(db, baseline, inputs, request.seed).changes([owner])
            plan.benign = [found for found in tried if found.name == change]
            if not plan.benign:
                raise ConfigError(
                    f"{change} was skipped for {owner}: dyetest can't generate a realistic one for this table."
                )
        elif request.only not in taken:
            sweep = _sweep(db, baseline, inputs, request)
            plan.faults = list(filter(None, [sweep.named(request.only)]))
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
    swept = _sweep(db, baseline, inputs, request).faults() if request.sweep else []
    plan.faults = list(islice(chain(plan.faults, (fault for fault in swept if fault.name not in taken)), budget))
    touched = list(dict.fromkeys(baseline.scope.aliases[fault.input] for fault in plan.faults))
    budget = max(_LEAST_BENIGN, len(plan.faults) // _FAULTS_PER_BENIGN)
    changes = BenignChanges(db, baseline, inputs, request.seed).changes(list(inputs) if request.tests_only else touched)
    plan.benign = list(changes if request.tests_only else islice(changes, budget))
    return plan


def newest_periods(db: Connection, baseline: Baseline, config: Config) -> dict[str, str]:
    inputs = infer_roles(db, baseline, config)
    return {name: roles.period.newest for name, roles in inputs.items() if roles.period}


def _add_if_it_applies(db: Connection, baseline: Baseline, plan: Plan, fault: Fault, may_lapse: bool) -> None:
    name = baseline.scope.aliases.get(fault.input, "")
    reason = f"its input {fault.input} is not part of this run" if name else f"the input {fault.input} no longer exists"
    if name in baseline.scope.inputs:
        try:
            # Binding is enough to find most mistakes before the first fault runs.
            db.execute(f"describe {corrupt(db, baseline.tables[name], fault).select}")
        except ConfigError as error:
            if not may_lapse:
                raise
            reason = f"it no longer applies. {error}"
        else:
            plan.faults.append(fault)
            return
    plan.left_out.append(LeftOut(name=fault.name, what="fault", reason=reason))


def _sweep(db: Connection, baseline: Baseline, inputs: dict[str, Roles], request: Request) -> Sweep:
    read = {
        name: " ".join(
            baseline.run_of(node.id).sql for node in baseline.reach(set(found.ids)) if node.kind == "model"
        ).lower()
        for name, found in baseline.scope.inputs.items()
    }
    return Sweep(db, inputs, read, request.seed, request.next_batch, request.samples)
