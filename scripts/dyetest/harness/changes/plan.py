"""The changes that a run tries."""

from dataclasses import dataclass, field

from dyetest.harness.changes.benign import Benign
from dyetest.harness.changes.mutants import Mutant
from dyetest.harness.model.config import Config, Fault, Hints
from dyetest.harness.model.coverage import LeftOut
from dyetest.harness.model.verdicts import MutatedModel


@dataclass
class Plan:
    faults: list[Fault]
    benign: list[Benign]
    hints: dict[str, Hints]
    left_out: list[LeftOut]
    mutants: list[Mutant] = field(default_factory=list)
    models: list[MutatedModel] = field(default_factory=list)
    """Those whose files were read for mutants."""
    queries: int | None = None
    """On a server, how many a run of it sends."""
    reworded: dict[str, str] = field(default_factory=dict)
    """Each `where` of an earlier sweep that named a value, and the one that chooses the same rows without it."""

    def as_config(self, config: Config) -> Config:
        return config.model_copy(update={"inputs": self.hints, "faults": self.faults, "queries": self.queries})
