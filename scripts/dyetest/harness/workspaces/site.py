"""A worker's dbt, guard and connection. It builds the clean project, and opens workspaces on it."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Protocol

import duckdb

from dyetest.common.digests import digest
from dyetest.common.secrets import masked
from dyetest.common.sql import Connection
from dyetest.common.yaml_files import dump_yaml
from dyetest.databases.base import Database
from dyetest.databases.lease import Lease
from dyetest.databases.statements import dialect_of
from dyetest.dbt.target import Target
from dyetest.harness.driver.guard import Guard
from dyetest.harness.driver.warm_dbt import Dbt
from dyetest.harness.model.baseline import Baseline, Draft, Mirror, SandboxDir
from dyetest.harness.model.change import Experiment
from dyetest.harness.model.clock import Clock
from dyetest.harness.model.plans import Request
from dyetest.harness.model.records import EngineChoice
from dyetest.harness.model.scope import find_scope, select
from dyetest.harness.model.setup import Setup
from dyetest.harness.workspaces.next_batch import TwoLoads
from dyetest.harness.workspaces.workspace import Workspace

Store = Callable[[str, str], str]
"""Keeps a SELECT's rows in a table of this name, or replaces them, and returns where to read them."""


class Sampler(Protocol):
    def draw(self, db: Database, whole: Draft, sources: dict[str, str], store: Store) -> dict[str, str]:
        """The table with each sampled input's rows. `sources` says where `db` has every input."""

    def start_from(self, whole: Draft, is_whole_at_hand: bool) -> Draft:
        """The sample's baseline before it is built."""

    def note_failures(self, draft: Draft) -> None:
        """After each clean build of the sample."""


class Site(ABC):
    def __init__(self, setup: Setup, target: Target, guard: Guard, profiles: dict[str, Any]) -> None:
        self.setup, self.target = setup, target
        (setup.folder / "profiles.yml").write_text(dump_yaml(profiles), encoding="utf-8")
        self.dbt = Dbt(setup.options, target, setup.folder, guard)
        self.disturbances = guard.disturbances
        self._time_zone = ""
        self.manifest = b""
        """For the other workers, once the clean project is built."""

    def survey(self, request: Request) -> Draft:
        """Parses the project. The draft knows what to build, and nothing is built yet."""
        dialect = dialect_of(self.target.adapter)
        self.dbt.clock = Clock(request.now, dialect=dialect)
        self.dbt.load()
        selector = self.dbt.selections(request.state)
        selected = select(selector, request.config, request.select, bool(request.state), bool(request.old_faults))
        project = self.dbt.project()
        part, wanted_inputs = selected.part, [fault.input for fault in request.old_faults]
        scope = find_scope(
            project, request.config, replace(selected, part=None) if request.mutation else selected, wanted_inputs
        )
        if request.mutation and part is not None:
            scope.selected.intersection_update(part)
            scope.keep_around(project, part & project.of_kind("model"))
        if request.only_inputs:
            scope.confine_to(request.only_inputs)
        if request.tests_only:
            wanted = set[str]().union(*scope.suites.values(), *(one.ids for one in scope.inputs.values()))
            scope.nodes.intersection_update(wanted | project.above(wanted))
        if request.incremental_only:
            scope.keep_around(project, {node.id for node in project.in_order(scope.nodes) if node.increment})
        return Draft(
            project,
            scope,
            SandboxDir(self.setup.scratch / "clean"),
            catalogs=list(self.target.catalogs),
            dialect=dialect,
            project_dir=self.setup.options.project_dir,
            code_dir=self.setup.options.shadow_dir or self.setup.options.project_dir,
            values=request.values,
            importance={name.lower(): weight for name, weight in request.config.importance.items()},
            waivers=request.config.waivers,
            clock=self.dbt.clock,
            time_zone=self._time_zone,
            target=digest([masked(repr(self.target.rendered), self.target.secrets()), self._describe_database()]),
            schema_prefix=self.setup.worker_id.clean_prefix,
        )

    def _describe_database(self) -> str:
        return repr((duckdb.__version__, time.tzname))

    def new_duckdb(self) -> Connection:
        return duckdb.connect(config=self.setup.limits.as_options())

    @property
    @abstractmethod
    def sampled_above(self) -> int:
        """An input with more rows is too large to try every change on."""

    @abstractmethod
    def build_clean(self, draft: Draft, request: Request, loads: TwoLoads | None) -> None:
        """Fills in the draft, far enough to know each input's size. Then comes `take_whole` or `take_sample`."""

    @abstractmethod
    def take_whole(self, draft: Draft, loads: TwoLoads | None) -> Draft: ...

    @abstractmethod
    def take_sample(self, whole: Draft, sampler: Sampler, loads: TwoLoads | None) -> Draft: ...

    @abstractmethod
    def open(self, baseline: Baseline, manifest: bytes) -> Workspace:
        """On the clean build of any worker."""

    @abstractmethod
    def open_whole(self, sampled: Baseline) -> Workspace:
        """On all rows, beside the workspace on their sample."""

    @abstractmethod
    def clean_data(self, baseline: Baseline) -> Connection:
        """A DuckDB that can read the clean inputs."""

    @abstractmethod
    def beside(self, own: Baseline, other: Baseline) -> tuple[Database, Mapping[str, str]]:
        """A database that can read the clean copies of another run too, and where it has those."""

    def mirror(self, baseline: Baseline) -> Mirror | None:
        """For --engine local, if the clean build is not local already."""
        return None

    def lease(self) -> Lease | None:
        """What tells other runs that this one lives, if they could take its work for abandoned."""
        return None

    def count_queries(self, baseline: Baseline, experiments: list[Experiment]) -> dict[EngineChoice, int]:
        """For each engine, if queries may cost money."""
        return {}

    def leave(self, manifest: bytes) -> None:  # noqa: B027
        """Removes what the run made outside its scratch folder."""
