"""How inputs hang together, so that a benign change to one keeps the others right."""

from graphlib import CycleError, TopologicalSorter

from dyetest.common.sql import as_text, quote
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.planning.roles import Roles


class Unsafe(Exception):
    """There is no imitation of this change that we know to be harmless."""


class Relatives:
    def __init__(self, baseline: Baseline, inputs: dict[str, Roles]) -> None:
        self.inputs, self._baseline = inputs, baseline
        self._reach = {name: baseline.project.below(baseline.scope.inputs[name].ids) for name in inputs}

    def is_bypassed(self, roles: Roles) -> bool:
        """Whether the input is a model, and something compares it with what it was made from."""
        project, ids = self._baseline.project, self._baseline.scope.inputs[roles.name].ids
        above, reach = project.above(ids) - ids, self._reach[roles.name]
        beside = (above | project.below(above)) - reach - ids
        return any(project.nodes[node].parents & beside for node in reach & self._baseline.scope.nodes)

    def owners(self, roles: Roles) -> set[str]:
        """The parents that a row is part of, as a payment is part of an order, and not merely linked to."""
        parents = [self.inputs[name] for name in self._parents(roles)]
        # A store has a date and numbers too, yet its orders come in their own time.
        parents = [parent for parent in parents if parent.is_events or not roles.is_events]
        return {parent.name for parent in parents if parent.period and (parent.measures or not roles.period)}

    def is_independent(self, roles: Roles) -> bool:
        return not self.owners(roles) and not self.is_bypassed(roles)

    def has_other_owner(self, roles: Roles, family: set[str]) -> bool:
        return bool(self.owners(roles) - family)

    def in_step_with(self, roles: Roles) -> list[Roles]:
        """The input itself, then unrelated ones that meet it downstream and end in the same period."""

        def rhythm(one: Roles) -> object:
            return one.period and (one.period.grain, one.period.labels[-1][:10].removesuffix("-01"))

        related = {child.name for child in self.below([roles])} | self._parents(roles) | {roles.name}
        others = [other for other in self.inputs.values() if other.name not in related and self.is_independent(other)]
        meeting = [other for other in others if self._reach[other.name] & self._reach[roles.name]]
        return [roles, *(other for other in meeting if roles.period and rhythm(other) == rhythm(roles))]

    def below(self, group: list[Roles]) -> list[Roles]:
        """All inputs that refer to the group, directly or not, parents first."""
        start = {member.name for member in group}
        family = set(start)
        while more := {name for name, roles in self.inputs.items() if self._parents(roles) & family} - family:
            family |= more
        try:
            order = list(
                TopologicalSorter(
                    {n: sorted(self._parents(self.inputs[n]) & family) for n in sorted(family)}
                ).static_order()
            )
        except CycleError:
            return [self.inputs[name] for name in sorted(family - start)]
        return [self.inputs[name] for name in order if name not in start]

    def refers(self, child: Roles, column: str, chosen: dict[str, str]) -> str:
        """Whether a child's column refers to one of its parent's chosen rows."""
        parent, key = child.references[column]
        keys = f"select {as_text(quote(key))} from {self.inputs[parent].table.source} where {chosen[parent]}"
        return f"{as_text(quote(column))} in ({keys})"

    def referring_to(self, child: Roles, chosen: dict[str, str]) -> str:
        links = [column for column, (parent, _) in child.references.items() if parent in chosen]
        return "(" + (" or ".join(self.refers(child, column, chosen) for column in links) or "false") + ")"

    def _parents(self, roles: Roles) -> set[str]:
        return {parent for parent, _ in roles.references.values()} - {roles.name}
