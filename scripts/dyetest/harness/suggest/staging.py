"""Where a test stands: on its input, or on the staging model if the input is a package's or its column needs a cast."""

from dataclasses import replace
from functools import cached_property

from sqlglot.errors import SqlglotError

from dyetest.dbt.graph import Node
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.planning.lineage import Lineage
from dyetest.harness.suggest.dialects import rewritten
from dyetest.harness.suggest.proposals import Proposal


class Staging:
    def __init__(self, baseline: Baseline, lineage: Lineage, name: str) -> None:
        self._baseline, self._lineage, self._name = baseline, lineage, name
        self._ids = baseline.scope.inputs[name].ids

    @cached_property
    def _model(self) -> tuple[Node, dict[str, str]] | None:
        """The model that passes on most of the input's columns, with its names for them. A package's comes last."""
        baseline = self._baseline
        lags = baseline.project.lags(self._ids)
        near = [n for n in baseline.below(set(self._ids)) if n.id in baseline.contents and lags[n.id] <= 3]
        copies = [(node, self._lineage.copies_in(node, self._name)) for node in near]
        return max(
            (one for one in copies if one[1]),
            key=lambda one: (bool(one[0].declaration), len(one[1]), -lags[one[0].id]),
            default=None,
        )

    def type_of(self, column: str) -> str:
        """Empty if no model passes the column on."""
        if not self._model:
            return ""
        node, names = self._model
        return self._baseline.contents[node.id].columns.get(names.get(column, ""), "")

    def placed(self, proposal: Proposal, place: str | None) -> Proposal | None:
        """A seed that stands in for a source is not there in production, so the source gets the test."""
        own = min(
            self._baseline.project.in_order(self._ids),
            key=lambda node: (node.kind != "source", node.name != self._name),
        )
        is_declared = bool(self._model and self._model[0].declaration)
        wants_staging = place == "staging" or (place is None and is_declared and not own.declaration)
        moved = self._moved(proposal) if proposal.needs_cast or wants_staging else None
        return moved or (None if proposal.needs_cast or place == "staging" else replace(proposal, node=own.id))

    def _moved(self, proposal: Proposal) -> Proposal | None:
        if not self._model:
            return None
        node, names = self._model
        lowered = {column.lower(): name for column, name in names.items()}
        try:
            moved = rewritten(proposal, "duckdb", lowered)
            column = proposal.column and lowered[proposal.column.lower()]
        except (SqlglotError, KeyError):
            return None
        return replace(moved, node=node.id, column=column, column_on_server=None)
