"""Following a change down the graph, as every executor does."""

import re
from collections.abc import Callable, Iterable, Mapping

from dyetest.databases.base import Database
from dyetest.databases.content import Content
from dyetest.dbt.graph import Node
from dyetest.harness.checks.check import Bench
from dyetest.harness.checks.kinds import check_of
from dyetest.harness.model.baseline import Baseline, run_by_dbt
from dyetest.harness.model.change import Change, Experiment
from dyetest.harness.model.comparison import Likeness
from dyetest.harness.model.reading import may_read_unnamed_columns
from dyetest.harness.model.records import NodeRun, Trial
from dyetest.harness.observe.doubt import compare
from dyetest.harness.observe.impact import measure_impact
from dyetest.harness.observe.samples import sample_a_miss, take_samples

_LEAVES_OUT_ROWS = re.compile(r"\b(where|join|having|qualify)\b", re.I)

Watcher = Callable[[Database, Baseline, Change, Trial], None]
"""Looks at a trial while its change is still in place, and the clean copies can be read."""


class Observer:
    """Is told of the nodes that a change reaches, parents first."""

    def __init__(self, db: Database, baseline: Baseline, change: Change, trial: Trial) -> None:
        roots, self._change = baseline.ids_of(change.inputs), change
        self._db, self._baseline, self._trial = db, baseline, trial
        self._stained = set(roots)
        """Differs from the clean build in any way, if only in row order."""
        self._altered = trial.altered = set(roots)
        """Differs, or may differ, in a way that a reader would notice."""
        self._unbuilt: set[str] = set()
        self.saw_other_columns = False
        """Whether a model so far has other names or types than in the clean build."""
        for node in baseline.project.in_order(roots):
            if node.is_stored_model:
                content = db.measure(str(node.relation))
                trial.row_counts[node.id], trial.columns[node.id] = content.rows, content.columns

    def is_reached(self, node: Node) -> bool:
        return node.id in self._change.models or not node.parents.isdisjoint(self._stained)

    def is_blocked(self, node: Node) -> bool:
        return not node.parents.isdisjoint(self._unbuilt)

    def pass_through(self, node: Node) -> None:
        """For a node that dbt does not run."""
        if self.is_blocked(node):
            self.see(node, NodeRun("skipped"))
        elif node.checker:
            return
        elif check := check_of(node):
            self.see(node, check.evaluate(Bench(self._db, self._baseline)))
        elif self.is_reached(node):
            self._stained.add(node.id)
            if self._is_touched(node):
                self._altered.add(node.id)

    def see(self, node: Node, run: NodeRun) -> None:
        if node.kind == "test" and run.status != "skipped" and not node.parents.isdisjoint(self._altered):
            self._trial.reached_tests.add(node.id)
        # A test that warns on clean data has noticed nothing until it fails.
        if run.status not in ("ok", self._baseline.run_of(node.id).status):
            self._trial.runs[node.id] = NodeRun(run.status, run.failures, run.message, run.sql)
        if run.status in ("error", "skipped"):
            self._unbuilt.add(node.id)
            if node.is_stored_model:
                self._trial.row_counts[node.id] = None
        elif self.is_reached(node) and node.id in self._baseline.contents:
            self._compare(node, run)
        elif self.is_reached(node):
            self._stained.add(node.id)

    def see_all(self, runs: Mapping[str, NodeRun]) -> None:
        """After a build of all that the change reaches."""
        for node in self._baseline.reach(self._change):
            if run_by_dbt(node):
                self.see(node, runs[node.id])
            else:
                self.pass_through(node)

    def _compare(self, node: Node, run: NodeRun) -> None:
        clean = self._baseline.contents[node.id]
        content = self._db.measure(str(node.relation), clean)
        self._trial.row_counts[node.id] = content.rows
        self.saw_other_columns |= bool(content.error) or not clean.has_columns(content.own_types)
        if content.error and not clean.error:
            self._trial.note = self._trial.note or f"dbt builds {node.name}, but reading it fails: {content.error}"
        if run.hooks or not content.is_exactly(clean) or self._may_hide_an_error(node):
            self._stained.add(node.id)
        change = self._change_in(node, content)
        if change != "same":
            (self._trial.changed if change == "changed" else self._trial.unsure).add(node.id)
            self._altered.add(node.id)
        if change == "changed":
            self._trial.columns[node.id] = content.columns

    def _may_hide_an_error(self, node: Node) -> bool:
        """A database may apply a reader's filter before a view's own, and fail on a row that the view leaves out."""
        is_a_filter = node.materialized == "view" and _LEAVES_OUT_ROWS.search(self._baseline.run_of(node.id).sql)
        return bool(is_a_filter) and not self._never_reads(node)

    def finish(self, experiment: Experiment, watchers: Iterable[Watcher]) -> None:
        """Needs the clean copies."""
        db, baseline, trial, change = self._db, self._baseline, self._trial, self._change
        for watch in watchers:
            watch(db, baseline, change, trial)
        if experiment.verdict_only:
            return
        if change.footprint.is_harmful:
            measure_impact(db, baseline, trial)
        if experiment.samples:
            take_samples(db, baseline, baseline.roots_of(change), trial)
        elif change.footprint.is_harmful and baseline.values != "none":
            sample_a_miss(db, baseline, baseline.ids_of(change.inputs[:1]), trial)

    def _is_touched(self, node: Node) -> bool:
        return node.id in self._change.models or not node.parents.isdisjoint(self._altered)

    def _change_in(self, node: Node, content: Content) -> Likeness:
        baseline = self._baseline
        clean, variation = baseline.contents[node.id], baseline.variations.get(node.id)
        if variation is None:
            return "same" if content.reads_like(clean) else "changed"
        if content.reads_like(clean):
            # A random sample may have passed over the faulty rows this time, and take them the next.
            is_a_sample = variation.by_chance and variation.steady_digest is None
            change: Likeness = "unknown" if is_a_sample else "same"
        else:
            change = compare(self._db, str(node.relation), content, baseline.copies.get(node.id), clean, variation)
        is_out_of_reach = change == "unknown" and (not self._is_touched(node) or self._never_reads(node))
        return "same" if is_out_of_reach else change

    def _never_reads(self, node: Node) -> bool:
        """Whether the fault only edits a column that neither this model nor one upstream names or passes on."""
        columns, baseline = self._change.footprint.confined_to, self._baseline
        if not columns:
            return False
        upstream = baseline.project.in_order((baseline.project.above([node.id]) & self._stained) | {node.id})
        queries = [baseline.run_of(one.id).sql for one in upstream]
        text = " ".join([*queries, *baseline.contents[node.id].columns]).lower()
        is_read = any(one.python for one in upstream) or any(name.lower() in text for name in columns)
        return not (is_read or any(may_read_unnamed_columns(sql, baseline.dialect) for sql in queries))
