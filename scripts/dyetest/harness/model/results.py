"""What a run found. results.json is this, field for field."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from dyetest.harness.model.coverage import Coverage, LeftOut
from dyetest.harness.model.review import NewExemption, NewRisk, Review
from dyetest.harness.model.suggestions import Suggestion
from dyetest.harness.model.verdicts import (
    BenignResult,
    ChangeResult,
    FaultResult,
    Impact,
    IncrementalResult,
    MutantResult,
    MutatedModel,
    Outcome,
    Score,
)

FORMAT = 1


class Suite(BaseModel):
    score: Score
    outcomes: dict[Outcome, int]
    false_alarms: int
    """The number of benign changes on which a test fired."""
    tests: list[str]


class TestAudit(BaseModel):
    """One test, judged within the first suite that has it."""

    name: str
    caught: int = 0
    false_alarms: int = 0
    suite: str = ""
    reached: int = 0
    """The faults that changed something that the test reads."""
    alone: int = 0
    """The faults that no other test noticed."""
    covered_by: list[str] = []
    """Other tests that each notice all that this one does, as early and as loudly."""
    verdict: Literal["red_on_clean_data", "never_fired", "redundant", "only_one", "useful"] = "useful"


class Finding(BaseModel):
    """The first suite's misses that share one gap."""

    input: str
    column: str | None
    gap: str
    dimension: str
    also_in: list[str] = []
    """The other inputs and columns that have this gap."""
    served: bool
    furthest: str | None
    furthest_lag: int | None
    faults: list[str]
    """Worst first."""
    damage: float | None = None
    """Of the worst."""
    is_cosmetic: bool = False
    file: str | None = None
    """The YAML file in which a test for it would go."""
    waiver: str = ""
    """As items of `waivers` in dyetest.yml."""
    why_open: str | None = None
    """From `suggest`: why no suggestion notices some of its faults."""


class WaiverUse(BaseModel):
    input: str
    """Or the model, or the mutants."""
    column: str | None
    kinds: list[str]
    reason: str
    until: str | None
    status: Literal["used", "expired", "unused"]
    faults: list[str]
    """Those that it waived, or would have."""


class Threshold(BaseModel):
    """How large a fault of one kind must be for the first suite to notice."""

    input: str
    column: str | None
    kind: str
    smallest_noticed: int | None
    largest_missed: int | None


class ModelSummary(BaseModel):
    name: str
    rows: int | None
    parents: list[str]
    served: bool
    columns: list[str] | None = None
    """Of a served model."""
    file: str | None = None
    """The YAML file in which its tests would go."""


class InputSummary(BaseModel):
    name: str
    rows: int | None
    aliases: list[str]
    """Every name that it has in the graph."""
    file: str | None = None
    """The YAML file in which its tests would go."""
    columns: list[str] | None = None
    """None in the files of release 0.1.0."""


class Settings(BaseModel):
    """What the run was told to count: --select, and entries of dyetest.yml."""

    select: list[str] = []
    served: list[str] = []
    ignore: list[str] = []
    importance: dict[str, float] = {}


class SampledInput(BaseModel):
    name: str
    rows: int
    whole_rows: int
    by: str
    """The entity that is kept or left with all its rows, as `input.column`."""
    share: float
    """Of the entities, those that their hash chooses. A few more come for periods, small groups and named rows."""


class SampleSummary(BaseModel):
    rows: int
    """What the largest input was to be cut down to."""
    inputs: list[SampledInput]
    whole_data_tests: list[str]
    """The tests for which the sample can't speak."""


class Results(BaseModel):
    format: int = FORMAT
    score: Score
    red_freshness_rules: list[str] = []
    """Those that earned a catch, though they are red on today's data."""
    score_without_red_rules: Score | None = None
    coverage: Coverage | None = None
    """None in the files of release 0.1.0."""
    built_from_scratch: list[str] = []
    """With --no-next-batch, the incremental models and snapshots."""
    sample: SampleSummary | None = None
    """None where every row was used."""
    faults: list[FaultResult]
    incremental: list[IncrementalResult] | None = None
    """None unless `dyetest incremental` or `review` made these results."""
    mutants: list[MutantResult] | None = None
    """None unless `dyetest mutate` or `review` made these results. The misses come first, as they are ranked."""
    mutated_models: list[MutatedModel] = []
    unit_tests: list[TestAudit] = []
    benign: list[BenignResult] = []
    tests: list[TestAudit] = []
    unowned_checks: list[str] = []
    """In a project with groups, the tests that run where nobody is the owner."""
    project: str = ""
    seed: int = 0
    suites: dict[str, Suite] = {}
    findings: list[Finding] = []
    waivers: list[WaiverUse] = []
    thresholds: list[Threshold] = []
    by_input: dict[str, Score] = {}
    by_column: dict[str, Score] = {}
    by_dimension: dict[str, Score] = {}
    inputs: list[InputSummary] = []
    models: list[ModelSummary] = []
    unstable: dict[str, list[str]] = {}
    """Models that differ between two clean builds, with the columns that do. No columns: the rows differ."""
    left_out: list[LeftOut] = []
    stopped: Literal["time_limit", "interrupted"] | None = None
    stop_cause: str | None = None
    """What interrupted the run, unless it was Ctrl-C."""
    not_run: list[str] = []
    nothing_selected: bool = False
    """Whether --select rightly left no fault to run, so that the gates pass."""
    reused: int = 0
    """How many verdicts came from the cache."""
    verified: int = 0
    spot_checks: int = 0
    """With --engine local: how many of the local faults also ran on the server."""
    spot_disagreements: list[str] = []
    gates: list[str] = []
    """The flags of the gates that were set."""
    failed_gates: list[str] = []
    settings: Settings | None = None
    """None in the files of release 0.1.0."""
    previous: dict[str, Suite] = {}
    """With --against: each suite as it was, on the faults that ran both times."""
    compared: dict[str, Suite] = {}
    """With --against: each suite as it is now, on those same faults."""
    not_compared: list[str] = []
    """With --against: the faults that did worse on other rows, while the test that noticed them still works."""
    new_risks: list[NewRisk] = []
    """With --against. Worst first."""
    new_exemptions: list[NewExemption] = []
    blind_spot: str | None = None
    """With --against: which new risks the old results can't show, and why."""
    review: Review | None = None
    """None unless `dyetest review` made these results. The score is then that of the mutants on changed lines."""
    figures: list[Impact] = []
    """Those that the pull request changed."""
    changed_models: list[str] = []
    new_models: list[str] = []
    removed_models: list[str] = []
    removed_tests: list[str] = []
    suggestions: list[Suggestion] | None = None
    """None unless `dyetest suggest` made these results."""
    nearly_met: list[str] = []
    """The rules that a few of today's rows break."""
    uncaught: list[str] = []
    """The missed faults that do damage, and that no suggestion notices."""

    @property
    def tried(self) -> Sequence[ChangeResult]:
        return self.faults if self.mutants is None else self.mutants

    @property
    def noun(self) -> str:
        """For one of `tried`."""
        return "fault" if self.mutants is None else "mutant"

    def keeping(self, is_kept: Callable[[ChangeResult], bool]) -> "Results":
        return self.model_copy(update={f"{self.noun}s": list(filter(is_kept, self.tried))})


@dataclass(frozen=True)
class Suggested:
    results: Results
    """The project as it was, with `suggestions` and `uncaught` filled in."""
    diff: str
    files: list[str]
