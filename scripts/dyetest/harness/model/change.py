"""Anything that a run tries on a project, and the patch that it comes down to."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field

from dyetest.common.sql import Connection
from dyetest.dbt.graph import UnitTest
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.loads import Series
from dyetest.harness.model.records import EngineChoice, Trial


@dataclass(frozen=True)
class Patch:
    rows: Mapping[str, str] = field(default_factory=dict)
    """By the name of an input, a SELECT of its other rows, for the local DuckDB."""
    sql: Mapping[str, str] = field(default_factory=dict)
    """By the id of a model, the other text of its file. It must have no new refs, and the same config."""
    unique_keys: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The one config that may differ."""

    @property
    def inputs(self) -> Sequence[str]:
        return list(self.rows)

    @property
    def models(self) -> Set[str]:
        return self.sql.keys()


@dataclass(frozen=True)
class Footprint:
    """What is known of a change before it runs."""

    is_harmful: bool = True
    """Whether it has damage to measure."""
    columns: Sequence[str] = ()
    """Those whose values it changes or takes."""
    confined_to: Sequence[str] = ()
    """If there are any, it touches no other column, and adds no row."""
    values: Sequence[str] = ()
    """Those that it writes, which come from no row."""
    is_any_sql: bool = False
    mixes_columns: bool = False
    may_invent_keys: bool = False
    retypes: bool = False
    is_one_row: bool = False


@dataclass(frozen=True, kw_only=True)
class Change(ABC):
    id: str
    """The same in every run."""
    name: str
    inputs: Sequence[str] = ()
    """The names of those that get other rows. Its own comes first."""
    models: Set[str] = frozenset()
    """The ids of those that get other SQL."""
    footprint: Footprint = Footprint()
    unit_tests: Sequence[UnitTest] = ()
    """Those that pass today, and that it may break."""
    loads: Series | None = None
    """If it only concerns incremental runs, a series that may show what the next load alone does not."""

    @abstractmethod
    def patch(self, db: Connection, baseline: Baseline, trial: Trial) -> Patch | None:
        """`db` can read the clean inputs. With no patch, the trial says why and is complete."""


@dataclass(frozen=True)
class Experiment:
    change: Change
    engine: EngineChoice
    samples: bool = False
    on_whole: bool = False
    """Whether to pass over the sample, if there is one."""
    verdict_only: bool = False
    """A check of an earlier result needs neither the damage nor rows to show."""
