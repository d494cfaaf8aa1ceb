"""What a run found. results.json is this, field for field."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel

from dyetest.harness.model.effects import Measure

FORMAT = 1

Outcome = Literal["not_injected", "caught", "warned", "crashed", "missed", "inert", "timeout", "unknown"]
Build = Literal["next_load", "full_refresh", "series"]
DETECTED = ("caught", "warned")
JUDGED = (*DETECTED, "missed", "crashed", "inert")


class Score(BaseModel):
    detected: int = 0
    scored: int = 0
    damage_stopped: float | None = None
    """The share of the scored faults' damage that tests noticed. None where they did no damage."""
    damage_blocked: float | None = None
    """The share on which a test failed, and not only warned."""

    @property
    def share(self) -> float | None:
        return self.detected / self.scored if self.scored else None


class Rows(BaseModel):
    """A few rows, with every value as text."""

    columns: list[str]
    rows: list[list[str | None]]


class Difference(BaseModel):
    """How a relation differs from the clean build. A changed row is both lost and added."""

    rows_lost: int
    rows_added: int
    before: Rows
    after: Rows
    paired: int = 0
    """How many of the first rows of `before` and `after` are the same row, by its key."""
    retyped: dict[str, str] = {}
    """The columns whose type changed, with both types."""


class Impact(BaseModel):
    """What a fault did to one figure of a served model."""

    model: str
    column: str | None
    measure: Measure
    before: int | float | None
    after: int | float | None
    """Neither is given with --no-samples, or for a column that may hold people's numbers."""
    change: float | None = None
    """For rows and sums, relative to `before`. For counts of values, as a share of the model's rows."""
    damage: float = 0


class Alarm(BaseModel):
    """What a test that fired said."""

    status: Literal["warn", "fail"]
    lag: int
    reads: list[str] = []
    failures: int = 0
    failing_rows: Rows | None = None


class Routing(BaseModel):
    """Who hears of a fault, and how well placed they are to mend it."""

    recipient: str | None
    """None is nobody."""
    distance: int | None
    authority: bool
    access: bool | None
    """None where the group does not say what it can read."""
    owner: str | None = None
    """Of the place of the repair."""


class Verdict(BaseModel):
    """How one suite did on one fault."""

    outcome: Outcome
    detector: str | None = None
    lag: int | None = None
    fired: list[str] = []
    routing: Routing | None = None
    """For a fault that names its `repair_at`."""
    doubt: str | None = None
    """Why the outcome is `unknown`, or why a miss is no plain one, and what to do about it."""
    left_out: list[str] = []
    """The tests and models that might have shown this fault, had they not been left out."""


class _Named(BaseModel):
    name: str


class ChangeResult(Verdict, _Named):
    """What came of a fault or a mutant. The verdict at the top is the first suite's."""

    changed: list[str] = []
    """The models whose content changed, nearest first."""
    served: Literal["changed", "same", "not_built", "unknown"] = "same"
    suites: dict[str, Verdict] = {}
    build: Build | None = None
    """If it reaches an incremental model or a snapshot, the `dbt build` that the verdict is about."""
    story: str = ""
    furthest: str | None = None
    """The changed model that matters most: a served one if any changed, else the one furthest from the start."""
    furthest_lag: int | None = None
    impact: list[Impact] = []
    """Worst first."""
    damage: float | None = None
    """From 0 to 1. None where it could not be measured."""
    likelihood: float = 1
    """From 0 to 1, how often such a thing really happens."""
    effect: str = ""
    """The worst of its impact as a sentence, without the full stop."""
    waived: str | None = None
    """The reason of the waiver that keeps it out of scores and gates."""
    sampled: bool = False
    """Whether `rows`, `impact`, `row_counts` and `differences` are those of the sample."""
    on_whole_data: list[str] = []
    """If so, the tests that were evaluated on the whole data all the same."""
    row_counts: dict[str, int | None] = {}
    alarms: dict[str, Alarm] = {}
    errors: dict[str, str] = {}
    differences: dict[str, Difference] = {}
    engine: Literal["dbt", "replay", "local"] = "dbt"
    slow_because: str | None = None
    note: str | None = None


class _FaultName(_Named):
    kind: str
    input: str
    rows: int


class FaultResult(ChangeResult, _FaultName):
    column: str | None = None
    gap: str = ""
    fix: str = ""
    """The same for faults that the same test would catch."""
    dimension: str = ""
    definition: dict[str, Any] = {}
    """The fault as dyetest.yml would hold it."""
    sql: str | None = None


class _MutantName(_Named):
    model: str
    operator: str
    file: str
    line: int


class MutantResult(ChangeResult, _MutantName):
    patch: str
    """A unified diff that `git apply` takes in the project's folder."""


class MutatedModel(BaseModel):
    name: str
    file: str
    source: str
    not_mutated: float
    """The share of its SQL in which no slip could be made."""
    why: str | None = None
    score: Score = Score()
    inert: int = 0


class Fired(BaseModel):
    fired: list[str] = []


class BenignResult(BaseModel):
    name: str
    input: str
    fired: list[str] = []
    suites: dict[str, Fired] = {}
    alarms: dict[str, Alarm] = {}
    differences: dict[str, Difference] = {}
    errors: dict[str, str] = {}
    engine: Literal["dbt", "replay", "local"] = "dbt"
    not_evaluated: list[str] = []
    """The tests for which the sample can't speak, and which could not be evaluated on the whole data either."""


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


class Paste(BaseModel):
    """Lines to put into a file by hand."""

    file: str
    is_new: bool
    after_line: int
    replaced: int
    """How many lines after that one they take the place of."""
    text: str


class Suggestion(BaseModel):
    """A test that passed on clean data, on each later period, and on every benign change. Or a unit test."""

    name: str
    input: str
    column: str | None
    says: str
    yaml: str
    """Empty for a test that is a file of SQL."""
    pastes: list[Paste] = []
    """What adds this test alone to the project as it is."""
    only_warns: bool = False
    catches: list[str]
    """The missed faults that it notices, and that no suggestion before it does."""
    earlier: list[str] = []
    """With --max-lag, the faults that were noticed already, and that it notices sooner."""
    file: str | None = None
    lag: int = 0
    """Above 0 where it stands on a staging model."""
    periods_tried: int = 0
    is_learned: bool = False
    """Whether it has limits that come from the data."""
    damage_stopped: float | None = None
    """With it and those before it, on faults that took no part in choosing them."""
    damage_blocked: float | None = None


class LeftOut(BaseModel):
    name: str
    what: str
    reason: str
    below: list[str] = []
    broken: bool = False
    """Whether the user's own `dbt build` gets nothing from it either."""
    is_wanted: bool = False
    """Whether the user asked for it to be left out."""
    is_gone: bool = False
    """For a fault of an earlier run or plan: whether its input, column or rows no longer exist."""
    reads: list[str] = []
    """What it reads, with all that was left out because of it. Empty where dbt could not tell."""
    tests: list[str] = []
    """The tests that were left out because of it."""


class Graded(BaseModel):
    graded: int
    total: int


class Ungraded(BaseModel):
    """An input that reaches a served model, could not be graded, and is not under `ignore`."""

    name: str
    reason: str
    selector: str
    """What to write under `ignore` to set it aside."""


class Coverage(BaseModel):
    """How much of the project the score speaks for."""

    inputs: Graded
    models: Graded
    tests: Graded
    ungraded: list[Ungraded] = []
    without_faults: list[str] = []
    """The other inputs on which no fault has a verdict."""
    other_models: list[str] = []
    """Those that were not graded, though nothing is wrong with them."""


class NewRisk(BaseModel):
    """Damage that no test notices, and that the run of --against did not have."""

    kind: Literal[
        "damage_grew",
        "new_input",
        "new_column",
        "new_model",
        "new_sql",
        "noticed_less",
        "untested_model",
        "removed_test",
        "new_difference",
        "broken",
    ]
    """Only a review finds the last five."""
    name: str
    """The input, `input.column` or served model."""
    says: str
    faults: list[str]
    """The missed faults that show it, worst first."""
    file: str | None = None
    """The YAML file in which a test for it would go."""


class NewExemption(BaseModel):
    """An entry of dyetest.yml that the run of --against did not have, and that keeps something from the gates."""

    setting: Literal["waivers", "importance", "served", "ignore"]
    says: str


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


class Tolerance(BaseModel):
    """What a model does with rows that today's data gives no sign of."""

    kind: str
    """As a promise is named in dyetest.yml."""
    holds: bool
    days: int | None = None
    """For late rows, the most days that were taken in."""
    says: str
    promised: bool


class IncrementalResult(BaseModel):
    """An incremental model or a snapshot after a series of loads, against a full refresh of the same rows."""

    model: str
    outcome: Literal["same", "differs", "crashed", "unknown"]
    compared: bool = True
    """Not so for one that keeps history on purpose. Only the tests judge that."""
    file: str
    line: int | None = None
    cause: str | None = None
    loads: list[str] = []
    """The smallest series that shows it. For `same`, the longest that was tried."""
    rows_lost: int = 0
    rows_gained: int = 0
    rows_changed: int = 0
    """Those that are there with other values. They count as both lost and gained."""
    columns: list[str] = []
    difference: Difference | None = None
    """`before` is the full refresh."""
    impact: list[Impact] = []
    effect: str = ""
    alarms: dict[str, Alarm] = {}
    """The tests that are green after a full refresh, and red after the loads."""
    errors: dict[str, str] = {}
    tolerances: list[Tolerance] = []
    doubt: str | None = None
    waived: str | None = None
    waiver: str = ""


class ChangedRows(BaseModel):
    """Of a served model, between the base and the pull request."""

    model: str
    caused_by: list[str]
    rows_before: int | None
    rows_after: int | None
    """None if the model is gone."""
    rows_added: int = 0
    rows_lost: int = 0
    rows_changed: int = 0
    lost_columns: list[str] = []
    moved_most: str | None = None
    """A sentence about the month or group."""
    difference: Difference | None = None


class Review(BaseModel):
    base: str
    commit: str
    compared: list[str] = []
    """The served models that an edit may reach, and whose rows were compared."""
    changed_rows: list[ChangedRows] = []
    unproven: dict[str, str] = {}
    """Why it can't be told whether each of these served models changed."""
    renamed_models: dict[str, str] = {}
    """With the name that each had."""
    untested_models: list[str] = []
    edited_elsewhere: list[str] = []
    """The changed models whose own file is the same."""
    changed_inputs: list[str] = []
    new_columns: list[str] = []
    removed_columns: list[str] = []
    new_tests: list[str] = []
    changed_tests: list[str] = []
    only_noticed_by: dict[str, str] = {}
    """For each removed test, a sentence."""
    places: dict[str, tuple[str, int]] = {}
    """For each edited or new model, its file and its first changed line."""
    reused_on_the_base: int = 0
    folder: str = ""
    """The project's, from the root of the repository."""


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
