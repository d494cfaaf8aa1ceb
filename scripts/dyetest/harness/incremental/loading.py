"""One series of loads in a workspace, and what it leaves in the incremental models."""

from collections.abc import Set
from dataclasses import replace

from dyetest.dbt.graph import Node
from dyetest.harness.execute.executors import Executors
from dyetest.harness.execute.loaders import Loader, Loaders
from dyetest.harness.execute.series import Loads, seen_with
from dyetest.harness.incremental.comparison import Comparison, Incomparable, keeps_history
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.differences import LoadTrial
from dyetest.harness.model.loads import Series
from dyetest.harness.model.records import NodeRun
from dyetest.harness.model.variation import Variation
from dyetest.harness.observe.impact import measure_impact
from dyetest.harness.observe.known import known
from dyetest.harness.observe.samples import sample_difference, take_failing_rows
from dyetest.harness.observe.shapes import shape_of


class Loading:
    def __init__(self, executors: Executors, loaders: Loaders, series: Series, models: Set[str]) -> None:
        self._loaders, self._series, self._dbt = loaders, series, executors.workspace.dbt
        baseline = self._baseline = executors.baseline
        self._project, self._loads = baseline.project, Loads(self._dbt, baseline, series, models)
        self._upstream, self._built, self._clocks = self._loads.upstream, self._loads.built, self._loads.clocks
        self._models = [node for node in self._upstream if node.increment]

    def trials(self, with_tests: bool) -> dict[str, LoadTrial]:
        """Of its models, and of the incremental ones above them."""
        tests = self._project.below(node.id for node in self._models) & self._project.of_kind("test") & self._built
        tested = self._loads.with_parents(tests if with_tests else set())
        return self._loaders.run([*self._upstream, *tested], lambda loader: self._observe(loader, tested))

    def add_details(self, trials: list[LoadTrial]) -> None:
        """Sample rows, and what each model's own mismatch does to the served models."""
        differing = {trial.model for trial in trials}
        nodes = self._loads.with_parents((self._project.below(differing) & self._baseline.scope.served) | differing)
        self._loaders.run([*self._upstream, *nodes], lambda loader: self._measure(loader, trials, nodes))

    def _observe(self, loader: Loader, tested: list[Node]) -> dict[str, LoadTrial]:
        says = [load.says for load in self._series.loads]
        trials = {
            node.id: LoadTrial(node.id, self._series.kind, says, not keeps_history(self._baseline, node))
            for node in self._models
        }
        failed = self._load_all(loader, trials)
        unbuilt = failed | self._project.below(failed)
        with self._dbt.at(self._clocks[-1]):
            rest = [node for node in tested if node not in self._upstream and node.id not in unbuilt]
            red = self._red(loader.load({}, rest, {node.id for node in rest}))
            rows = replace(next(iter(trials.values())).seen, runs=red, failing_rows={})
            if self._baseline.values != "none":
                take_failing_rows(loader.db, rows)
            # From the last model up, so that each is rebuilt from the very parents that it was loaded from.
            for node in reversed(self._models):
                if trials[node.id].is_compared and node.id not in unbuilt:
                    self._compare(loader, node, trials[node.id])
            nodes = self._loads.with_parents(red.keys())
            red_anyway = self._red(loader.load({}, nodes, {node.id for node in nodes}))
        for test in sorted(red.keys() - red_anyway.keys() - self._project.below(red_anyway)):
            above = [trials[node.id] for node in self._models if node.id in self._project.above([test])]
            blamed = (
                [one for one in above if one.mismatch][:1] or [one for one in above if not one.is_compared] or above
            )
            for trial in blamed[-1:]:
                trial.seen.runs[test] = red[test]
                trial.seen.failing_rows |= {test: rows.failing_rows[test]} if test in rows.failing_rows else {}
        return trials

    def _load_all(self, loader: Loader, trials: dict[str, LoadTrial]) -> set[str]:
        """Returns the nodes that raised an error."""
        failed = self._loads.run(loader)
        for node, failure in failed.items():
            for model in trials.keys() & {node, *self._project.below([node])}:
                trial, message = trials[model], failure.run.message
                if model == node and not failure.was_anew and "permission denied" not in message:
                    trial.crashed, trial.loads = True, trial.loads[: failure.load + 1]
                    trial.seen.runs[model] = failure.run
                else:
                    load = self._series.loads[failure.load]
                    trial.doubt = f"{self._project.nodes[node].name} raises an error on {load.says}."
                    trial.seen.note = message
        return set(failed)

    def _compare(self, loader: Loader, model: Node, trial: LoadTrial) -> None:
        loaded = loader.db.stored(f"select * from {model.relation}", "loaded")
        run = loader.load({}, [model], {model.id})[model.id]
        try:
            if run.status != "ok":
                trial.seen.note = run.message
                raise Incomparable("Its full refresh raises an error on these rows.")
            adding, full = self._loaders.adding, str(model.relation)
            trial.mismatch = Comparison(loader.db, self._baseline, adding, model, loaded, full).mismatch()
            if not (trial.mismatch or loader.db.fetch(f"select 1 from {full} limit 1")):
                raise Incomparable("It has no rows after the last load, so there was nothing to compare.")
        except Incomparable as obstacle:
            trial.doubt = str(obstacle)

    def _measure(self, loader: Loader, trials: list[LoadTrial], nodes: list[Node]) -> None:
        db, baseline = loader.db, self._baseline

        def kept(models: Set[str], name: str) -> dict[str, str]:
            numbered = enumerate(self._project.in_order(models & baseline.contents.keys()))
            return {node.id: db.stored(f"select * from {node.relation}", f"{name}_{at}") for at, node in numbered}

        def refresh(some: list[Node]) -> set[str]:
            some = [node for node in some if not (node in self._models and keeps_history(baseline, node))]
            runs = loader.load({}, some, {node.id for node in some})
            return {node for node, run in runs.items() if run.status == "ok"}

        differing = {trial.model for trial in trials}
        self._loads.run(loader)
        loaded = kept(differing, "loaded")
        with self._dbt.at(self._clocks[-1]):
            right = seen_with(baseline, db, kept(refresh(nodes) & (baseline.scope.served | differing), "right"))
            for trial in (trial for trial in trials if right.copies[trial.model] != baseline.copies[trial.model]):
                model, seen = self._project.nodes[trial.model], trial.seen
                below = [node for node in nodes if node.id in self._project.below([model.id])]
                loader.put(model, loaded[model.id])
                for node in self._project.in_order((refresh(below) & baseline.scope.served) | {model.id}):
                    found = db.measure(str(node.relation), right.contents[node.id])
                    if not found.reads_like(right.contents[node.id]):
                        seen.columns[node.id], seen.row_counts[node.id] = found.columns, found.rows
                shown = _as_compared(loader, right, trial)
                measure_impact(db, shown, seen)
                assert trial.mismatch
                seen.effects = [effect for effect in seen.effects if effect.column not in trial.mismatch.ignored]
                if baseline.values != "none":
                    sample_difference(db, shown, model, seen)
                refresh([model, *below] if trial is not trials[-1] else [])

    def _red(self, runs: dict[str, NodeRun]) -> dict[str, NodeRun]:
        return {node: run for node, run in runs.items() if node in self._built and run.status not in ("ok", "skipped")}


def _as_compared(loader: Loader, right: Baseline, trial: LoadTrial) -> Baseline:
    """So that rows are paired by the comparison's key, and show the columns that it went by."""
    assert trial.mismatch
    model, mismatch = right.project.nodes[trial.model], trial.mismatch
    shape = shape_of(loader.db, right, model)
    shown = replace(right, variations={**right.variations, model.id: Variation((0, 0), False, stamps=mismatch.ignored)})
    roles = {
        name: "number" if role == "surrogate" and name in mismatch.columns else role
        for name, role in shape.roles.items()
    }
    known(shown).shapes[model.id] = replace(shape, roles=roles, key=mismatch.key or shape.key)
    return shown
