"""What came of one fault, mutant, benign change or incremental model, as results.json has it."""

from typing import Any, Literal

from pydantic import BaseModel

from dyetest.harness.model.effects import Measure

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
