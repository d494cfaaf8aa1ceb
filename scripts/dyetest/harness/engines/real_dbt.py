"""The engine that is the truth: dbt builds everything below the changed input, in a sandbox of this worker's own."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from dyetest.databases.base import Database
from dyetest.dbt.graph import Node
from dyetest.harness.driver.warm_dbt import Dbt
from dyetest.harness.engines.inputs import changed_inputs
from dyetest.harness.engines.observe import Observer
from dyetest.harness.model.baseline import Baseline, run_by_dbt
from dyetest.harness.model.clock import Clock
from dyetest.harness.model.records import PROJECT_HOOKS, Experiment, NodeRun, Trial


class DbtEngine(ABC):
    baseline: Baseline
    _dbt: Dbt

    def run(self, experiment: Experiment) -> Trial:
        baseline, trial = self.baseline, Trial("dbt")
        roots = baseline.roots_of(experiment.change)
        with self.opened() as db:
            with self.clean_attached(db):
                selects = changed_inputs(db.local, baseline, experiment.change, trial)
            if not selects:
                return trial
            runs = self.build(db, selects)
            ran_hooks = baseline.placement.guard == "files" and any(run.hooks for run in runs.values())
            if ran_hooks and self._is_undone(db, baseline.inputs_of(experiment.change)[0].ids):
                return Trial("dbt", sql=trial.sql, note="a hook loaded the input again, which undid the fault")
            observer = Observer(db, baseline, experiment.change, trial)
            with self.clean_attached(db):
                for node in baseline.reach(roots):
                    if run_by_dbt(node):
                        observer.see(node, runs[node.id])
                    else:
                        observer.pass_through(node)
                observer.finish(experiment)
            for hook in PROJECT_HOOKS:
                if hook in runs and runs[hook].status == "error" != baseline.run_of(hook).status:
                    trial.runs[hook] = NodeRun("error", message=runs[hook].message)
        return trial

    @contextmanager
    def at(self, clock: Clock) -> Iterator[None]:
        """Builds meanwhile see another time, or other random numbers."""
        usual = self.baseline.clock
        self.baseline.clock = self._dbt.clock = clock
        try:
            yield
        finally:
            usual.uses_chance |= clock.uses_chance
            self.baseline.clock = self._dbt.clock = usual

    @abstractmethod
    def opened(self) -> AbstractContextManager[Database]: ...

    def distrust_sandbox(self) -> None:  # noqa: B027
        """Another program has had the database, so the next experiment starts from a fresh copy."""

    def clean_attached(self, db: Database) -> AbstractContextManager[None]:
        """While the clean inputs and copies can be read."""
        return nullcontext()

    @abstractmethod
    def build(self, db: Database, selects: dict[str, str], from_nothing: bool = True) -> dict[str, NodeRun]:
        """Replaces the inputs, and has dbt build and test what is below them."""

    @abstractmethod
    def keep(self, db: Database, node: Node, number: int) -> str:
        """Copies a model as it is now into the clean build. Returns where to read it."""

    def _is_undone(self, db: Database, roots: frozenset[str]) -> bool:
        node = self.baseline.project.nodes[min(roots)]
        return db.measure(str(node.relation)).is_exactly(self.baseline.contents[node.id])
