"""A series of loads in a workspace, and what an edit of an incremental model's own branch does in one."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, replace
from functools import cache

from dyetest.databases.base import Database
from dyetest.dbt.graph import Node
from dyetest.harness.changes.mutants import Mutant
from dyetest.harness.driver.warm_dbt import Dbt
from dyetest.harness.execute.executors import Executors
from dyetest.harness.execute.loaders import Loader, Loaders
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.change import Experiment
from dyetest.harness.model.loads import Series
from dyetest.harness.model.records import NodeRun, Trial
from dyetest.harness.observe.observer import Observer


@dataclass(frozen=True)
class Failure:
    run: NodeRun
    load: int
    was_anew: bool


class Loads:
    def __init__(self, dbt: Dbt, baseline: Baseline, series: Series, models: Set[str]) -> None:
        self._dbt, self._series, self._project = dbt, series, baseline.project
        project = baseline.project
        self.clocks = series.clocks(baseline.clock)
        moving = baseline.ids_of(series.loads[0].rows) | {node.id for node in baseline.incremental_models()}
        moving |= baseline.reading_the_clock() | {node.id for node in project.nodes.values() if node.has_jinja_clock}
        built = (moving | project.below(moving)) & baseline.scope.nodes & project.of_kind("model", "test")
        built -= baseline.ids_of(baseline.topmost_inputs())
        self.built = {node.id for node in project.in_order(built) if not (node.freshness or node.checker)}
        """What a load may change."""
        self.upstream = self.with_parents(models)

    def with_parents(self, ids: Set[str]) -> list[Node]:
        return self._project.in_order(self._project.above(ids).union(ids) & self.built)

    def run(self, loader: Loader) -> dict[str, Failure]:
        """Returns the nodes that raised an error."""
        failed: dict[str, Failure] = {}
        anew = {node.id for node in self.upstream}
        for number, (load, clock) in enumerate(zip(self._series.loads, self.clocks, strict=True)):
            unbuilt = failed.keys() | self._project.below(failed)
            nodes = [node for node in self.upstream if node.id not in unbuilt]
            with self._dbt.at(clock):
                runs = loader.load(load.rows, nodes, anew)
            for node in (node for node in nodes if node.id in runs and runs[node.id].status == "error"):
                failed[node.id] = Failure(runs[node.id], number, node.id in anew)
            # Nobody starts a model on no rows, and `max()` of none would keep it empty for good.
            built = (node for node in nodes if node.increment and node.id in anew and runs[node.id].status == "ok")
            anew = {node.id for node in built if not loader.db.fetch(f"select 1 from {node.relation} limit 1")}
        return failed


def seen_with(baseline: Baseline, db: Database, tables: Mapping[str, str]) -> Baseline:
    """With the rows of these tables as their models' clean ones."""
    contents = {model: db.measure(table) for model, table in tables.items()}
    return replace(baseline, copies={**baseline.copies, **tables}, contents={**baseline.contents, **contents})


def run_with_series(executors: Executors, experiment: Experiment) -> Trial:
    """The next load comes first. If that shows nothing, the series runs with and without the change."""
    trial, change, baseline = executors.run(experiment), experiment.change, executors.baseline
    if (
        not (isinstance(change, Mutant) and change.loads)
        or trial.changed
        or trial.unsure
        or trial.runs
        or trial.failed_unit_tests
    ):
        return trial
    dbt, reach = executors.workspace.dbt, baseline.reach(change)
    loads = Loads(dbt, baseline, change.loads, {node.id for node in reach if node.increment})
    rest = [node for node in loads.with_parents({node.id for node in reach}) if node not in loads.upstream]

    def build(loader: Loader) -> dict[str, NodeRun]:
        failed = loads.run(loader)
        unbuilt = baseline.project.below(failed)
        with dbt.at(loads.clocks[-1]):
            runs = loader.load({}, [node for node in rest if node.id not in unbuilt], {node.id for node in rest})
        runs = {node.id: NodeRun() for node in loads.upstream} | runs | dict.fromkeys(unbuilt, NodeRun("skipped"))
        return runs | {node: failure.run for node, failure in failed.items()}

    def compare(loader: Loader) -> Trial:
        db, clean = loader.db, build(loader)
        if broken := [node for node in reach if node.kind == "model" and clean.get(node.id, NodeRun()).status != "ok"]:
            doubt = f"{broken[0].name} can't be built in a series of loads even as it is. Run `dyetest incremental`."
            return Trial("dbt", doubt=doubt)
        stored = (node for node in reach if node.is_stored_model)
        copies = {node.id: db.stored(f"select * from {node.relation}", f"right_{at}") for at, node in enumerate(stored)}
        right = replace(seen_with(baseline, db, copies), runs={**baseline.runs, **clean})
        seen = Trial(loader.engine, trial.rows, build="series", is_sampled=bool(baseline.sample))
        with dbt.edited(change.edits):
            runs = build(loader)
        observer = Observer(db, right, change, seen)
        observer.see_all(runs)
        observer.finish(experiment, [])
        return seen

    with executors.on(_from_scratch(baseline)):
        loaders = Loaders(executors, "dbt" if change.edits.unique_keys else experiment.engine, adding=baseline)
        return loaders.run([*loads.upstream, *rest], compare)


@cache
def _from_scratch(baseline: Baseline) -> Baseline:
    first = {node: run for node, run in baseline.first_runs.items() if run.status == "ok"}
    return replace(baseline, earlier={}, runs={**baseline.runs, **first}, was_replayed=False)
