"""What an executor saw. It holds no judgement."""

from dataclasses import dataclass, field
from typing import Literal

from dyetest.common.sql import Columns
from dyetest.harness.model.effects import Effect, Shape
from dyetest.harness.model.verdicts import Build, Difference, Rows

Status = Literal["ok", "warn", "fail", "error", "skipped", "timeout"]
EngineChoice = Literal["auto", "dbt", "local"]
PROJECT_HOOKS = ("on-run-start", "on-run-end")


@dataclass
class NodeRun:
    """What happened when one node ran."""

    status: Status = "ok"
    failures: int = 0
    message: str = ""
    sql: str = ""
    has_header: bool = False
    created_as: str = ""
    """For a snapshot, the SELECT that dbt made its table from, which wraps `sql`."""
    script: list[str] = field(default_factory=list)
    """For an incremental model or a snapshot, the statements of its materialization and hooks."""
    copy_options: str = ""
    """For a seed on DuckDB, the options of the COPY that loaded it."""
    compile_queries: list[str] = field(default_factory=list)
    """What it asked the database while it was rendered."""
    hooks: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    """Statements that would have reached outside the sandbox. On a server, the hooks that did not run."""
    statements: int = 0
    own_macro: str | None = None
    """The first macro of the project's own that took part in materializing it."""
    invocation_id: str = ""

    @property
    def steady_sql(self) -> str:
        """The same in every invocation of dbt."""
        return self.sql.replace(self.invocation_id, "") if self.invocation_id else self.sql


class Declined(Exception):
    """An executor can't give the answer that dbt would, so the next one is asked. The message says why."""


@dataclass
class Trial:
    """What an executor saw of one change."""

    engine: Literal["dbt", "replay", "local"]
    rows: int = 0
    """How many it changed."""
    sql: str = ""
    selects: dict[str, str] = field(default_factory=dict)
    """What made each changed input."""
    runs: dict[str, NodeRun] = field(default_factory=dict)
    """The nodes that did not simply pass."""
    failed_unit_tests: set[str] = field(default_factory=set)
    changed: set[str] = field(default_factory=set)
    unsure: set[str] = field(default_factory=set)
    """Models that vary by themselves, and of which it can't be told whether the fault changed them too."""
    altered: set[str] = field(default_factory=set)
    """The input, and every node that changed or may have."""
    columns: dict[str, Columns] = field(default_factory=dict)
    """Of each changed model, and of an input that is a model."""
    effects: list[Effect] = field(default_factory=list)
    unmeasured: set[str] = field(default_factory=set)
    """The served models that changed, and whose figures could not be compared."""
    reached_tests: set[str] = field(default_factory=set)
    """The tests that ran on something that had changed."""
    row_counts: dict[str, int | None] = field(default_factory=dict)
    differences: dict[str, Difference] = field(default_factory=dict)
    failing_rows: dict[str, Rows] = field(default_factory=dict)
    shapes: dict[str, Shape] = field(default_factory=dict)
    """Of the nodes that have effects or differences."""
    open: dict[str, Status] = field(default_factory=dict)
    """The tests for which a sample can't speak, with what each said there. Any other node stands for all of them."""
    open_because: str | None = None
    """Why the whole data could not settle those."""
    settled: set[str] = field(default_factory=set)
    """The tests that were evaluated on the whole data, in a trial on the sample."""
    is_sampled: bool = False
    """Whether a sample stood for any of the data that it reached."""
    build: Build | None = None
    slow_because: str | None = None
    ended: Literal["timeout", "died"] | None = None
    doubt: str | None = None
    """Why nothing was seen that could be trusted, and the way out."""
    note: str | None = None
