"""What a user asks a run for, and how far it has come."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from dyetest.common.values import Values
from dyetest.harness.model.config import Config, Fault
from dyetest.harness.model.novelty import Outline
from dyetest.harness.model.records import EngineChoice
from dyetest.harness.model.sample import SampleSize
from dyetest.harness.model.verdicts import FaultResult


@dataclass(frozen=True)
class Mutation:
    """What `mutate` asks for."""

    most: int
    old_names: Sequence[str] = ()
    old_lines: Mapping[str, Set[str]] | None = None
    """With --against, those of each model as it was, without their indents."""
    had_all_models: bool = True
    models: Set[str] | None = None
    """The ids of those to mutate, where that is not up to --select."""

    def is_new(self, model: str, line: str) -> bool:
        if self.old_lines is None:
            return True
        return line.strip() not in self.old_lines[model] if model in self.old_lines else self.had_all_models


@dataclass(frozen=True)
class Request:
    """What the user asked for, as far as a worker needs to know."""

    config: Config
    sweep: bool
    seed: int
    max_faults: int | None
    select: list[str]
    state: Path | None
    next_batch: bool
    engine: EngineChoice = "auto"
    only: str | None = None
    only_inputs: list[str] = field(default_factory=list)
    """If there are any, no other input gets faults."""
    tests_only: bool = False
    """Whether to build only what the suites read, and try every benign change."""
    incremental_only: bool = False
    """Whether to build only what the incremental models read, and what reads them."""
    mutation: Mutation | None = None
    focus: Mapping[str, Set[str]] | None = None
    """For a review, by the id of an edited node: the words that tell which columns it is about."""
    values: Values = "harmless"
    sample: SampleSize = "auto"
    old_sample_rows: int | None = None
    old_shares: dict[str, float] = field(default_factory=dict)
    """Of each input that the run of --against sampled."""
    old_faults: list[Fault] = field(default_factory=list)
    old_seed: int = 0
    old_outline: Outline | None = None
    now: datetime = field(default_factory=lambda: datetime.now(UTC))
    """The time that every build of the run sees."""

    def most_experiments(self) -> int:
        """A rough bound, so that no worker is started for nothing."""
        if self.mutation:
            return self.mutation.most + len(self.mutation.old_names)
        return 5 + (self.max_faults or len(self.config.faults)) + len(self.old_faults)


@dataclass(frozen=True)
class Progress:
    step: str
    done: int = 0
    total: int = 0
    fault: FaultResult | None = None
    """The fault that has just finished."""
    is_notice: bool = False
    """Whether `step` is no step, but something to tell the user."""
