"""The engine that is the truth: dbt builds everything below the changed input, in a private copy of the database."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from dyetest.dbt_api.session import Dbt
from dyetest.engines import catalog
from dyetest.engines.baseline import Baseline, is_all_rebuilt, run_by_dbt
from dyetest.engines.content import measure
from dyetest.engines.observe import Observer, changed_inputs
from dyetest.engines.records import PROJECT_HOOKS, Experiment, NodeRun, Trial
from dyetest.engines.samples import take_samples
from dyetest.project import Node
from dyetest.sandbox.scratch import mirror
from dyetest.sandbox.site import Site
from dyetest.sql import Connection


class DbtEngine:
    def __init__(self, dbt: Dbt, site: Site, baseline: Baseline) -> None:
        self._dbt, self._site, self.baseline = dbt, site, baseline
        self._stale: set[str] | None = None
        """The nodes that differ from the clean build. None where anything might."""

    def run(self, experiment: Experiment) -> Trial:
        baseline, trial = self.baseline, Trial("dbt")
        roots = baseline.roots_of(experiment.change)
        with self.opened() as db:
            with self.clean_attached(db):
                selects = changed_inputs(db, baseline, experiment.change, trial)
            if not trial.rows:
                return trial
            runs = self.build(db, selects)
            if any(run.hooks for run in runs.values()) and self._is_undone(db, roots):
                return Trial("dbt", sql=trial.sql, note="a hook loaded the input again, which undid the fault")
            observer = Observer(db, baseline, roots, trial)
            for node in baseline.reach(roots):
                if run_by_dbt(node):
                    observer.see(node, runs[node.id])
                else:
                    observer.pass_through(node)
            for hook in PROJECT_HOOKS:
                if hook in runs and runs[hook].status == "error" != baseline.run_of(hook).status:
                    trial.runs[hook] = NodeRun("error", message=runs[hook].message)
            if experiment.samples:
                with self.clean_attached(db):
                    take_samples(db, baseline, roots, trial)
        return trial

    @contextmanager
    def opened(self) -> Iterator[Connection]:
        if self._stale is None:
            mirror(self.baseline.site.root, self._site.root)
            self._stale = set()
        try:
            yield self._dbt.connect()
        except BaseException:
            self._stale = None
            raise
        finally:
            self._dbt.disconnect()

    def distrust_site(self) -> None:
        """Another program has had the database, so the next experiment starts from a fresh copy."""
        self._stale = None

    def mirror_files(self) -> None:
        """Makes the working directory clean. The replay engine reads files from it too."""
        mirror(self.baseline.site.files, self._site.files)

    def clean_attached(self, db: Connection) -> AbstractContextManager[None]:
        return catalog.clean_attached(db, self.baseline.site, self.baseline.catalogs)

    def build(self, db: Connection, selects: dict[str, str], from_nothing: bool = True) -> dict[str, NodeRun]:
        """Replaces the inputs, and has dbt build and test what is below them."""
        baseline = self.baseline
        inputs = [baseline.scope.inputs[name] for name in selects]
        roots = {node_id for changed in inputs for node_id in changed.ids}
        reach = baseline.reach(roots)
        touched = roots | {node.id for node in reach}

        def inject() -> None:
            with self.clean_attached(db):
                for changed in inputs:
                    catalog.replace(db, changed.relation, selects[changed.name])

        def inject_again() -> None:
            # A hook at the start may be what loads the input.
            hooks = " ".join(baseline.run_of("on-run-start").hooks).lower()
            if any(changed.relation.name.lower() in hooks for changed in inputs):
                inject()

        with self.clean_attached(db):
            for node in baseline.project.in_order(
                (self._stale or set()) - (touched if is_all_rebuilt(reach) or not from_nothing else set())
            ):
                self._restore(db, node)
            for node in (node for node in reach if node.keeps_state and from_nothing):
                self._rewind(db, node)
        inject()
        runs = self._dbt.build({node.id for node in reach if run_by_dbt(node)}, inject_again)
        wrote_elsewhere = any(run.hooks or run.own_macro or _writes(db, run) for run in runs.values())
        self._stale = None if wrote_elsewhere or any(node.special for node in reach) else touched
        return runs

    def _restore(self, db: Connection, node: Node) -> None:
        definition = self.baseline.definition(node)
        if definition and definition.is_view:
            catalog.drop(db, definition.relation)
            catalog.define(db, definition)
        elif definition:
            catalog.replace(db, definition.relation, f"select * from {catalog.clean_name(definition.relation)}")

    def _rewind(self, db: Connection, node: Node) -> None:
        """A snapshot or incremental model would hide a fault behind the clean rows that it already has."""
        assert node.relation
        catalog.drop(db, node.relation)
        definition = self.baseline.definition(node)
        if definition and node.id in self.baseline.earlier:
            catalog.define(db, definition)
            db.execute(f"insert into {node.relation} by name from {self.baseline.earlier[node.id]}")

    def _is_undone(self, db: Connection, roots: set[str]) -> bool:
        node = self.baseline.project.nodes[min(roots)]
        return measure(db, str(node.relation)).is_exactly(self.baseline.contents[node.id])


def _writes(db: Connection, run: NodeRun) -> bool:
    return not all(catalog.only_reads(db, question) for question in run.questions)
