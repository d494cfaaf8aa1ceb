"""What a project has that an earlier run did not know."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.results import Results

Tables = dict[str, frozenset[str]]
"""Each table's columns, in lower case."""


@dataclass(frozen=True)
class Outline:
    """A run's inputs and served models."""

    inputs: Tables
    served: Tables
    others: frozenset[str] = frozenset()
    """The inputs' other names, and what was left out."""
    is_partial: bool = False
    """Whether --select kept the run from seeing the whole project."""

    @classmethod
    def of_results(cls, results: Results) -> Self:
        left_out = {name for entry in results.left_out if entry.what != "fault" for name in [entry.name, *entry.below]}
        return cls(
            inputs={one.name: _lower(one.columns or []) for one in results.inputs},
            served={one.name: _lower(one.columns or []) for one in results.models if one.served},
            others=frozenset(left_out.union(*(one.aliases for one in results.inputs))),
            is_partial=bool(results.settings and results.settings.select),
        )

    @classmethod
    def of_baseline(cls, baseline: Baseline) -> Self:
        scope, contents = baseline.scope, baseline.contents
        served = baseline.project.in_order(scope.served & scope.nodes & contents.keys())
        return cls(
            inputs={name: _lower(contents[min(found.ids)].columns) for name, found in scope.inputs.items()},
            served={model.name: _lower(contents[model.id].columns) for model in served},
        )


@dataclass
class Novelty:
    inputs: list[str] = field(default_factory=list)
    columns: list[tuple[str, str]] = field(default_factory=list)
    """Each is an input that is not new, and its column."""
    models: list[str] = field(default_factory=list)


def find_novelty(old: Outline, new: Outline) -> Novelty:
    inputs, models = former_names(old.inputs, new.inputs), former_names(old.served, new.served)
    columns = [(name, column) for name, was in inputs.items() for column in sorted(new.inputs[name] - old.inputs[was])]
    if old.is_partial:
        return Novelty(columns=columns)
    return Novelty(
        inputs=[name for name in new.inputs if name not in inputs and name not in old.others],
        columns=columns,
        models=[name for name in new.served if name not in models and name not in old.others],
    )


def former_names(old: Tables, new: Tables) -> dict[str, str]:
    """Of the tables that both runs have. One that takes the place of another with the same columns was renamed."""
    names = {name: name for name in new if name in old}
    gone = {columns: name for name, columns in old.items() if name not in new}
    return names | {name: gone.pop(columns) for name, columns in new.items() if name not in old and columns in gone}


def _lower(columns: Iterable[str]) -> frozenset[str]:
    return frozenset(column.lower() for column in columns)
