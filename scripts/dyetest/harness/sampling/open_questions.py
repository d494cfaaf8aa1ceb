"""What a trial on the sample leaves open, so that the whole data must answer it."""

import re
from contextlib import suppress
from functools import lru_cache

import duckdb

from dyetest.databases.base import Database
from dyetest.dbt.graph import Node
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.change import Change
from dyetest.harness.model.reading import may_read_unnamed_columns
from dyetest.harness.model.records import Trial
from dyetest.harness.observe.known import known

_FEW_ROWS = 30
_SAME_FOR_EVERY_ROW = ("not_null", "relationships", "unique")
_AT_ANY_SIZE = re.compile(
    r"(Binder|Catalog|Conversion) Error|does not exist|invalid input syntax|UNRESOLVED_|CAST_INVALID_INPUT|_MISMATCH"
)
_NO_NUMBER = re.compile(r"\b(nan|inf(inity)?)\b", re.I)


class OpenQuestions:
    """Needs the change in place, and the clean copies."""

    def __init__(self, db: Database, baseline: Baseline, change: Change, trial: Trial) -> None:
        assert baseline.sample
        self._db, self._baseline, self._sample, self._change, self._trial = db, baseline, baseline.sample, change, trial
        self._roots = baseline.roots_of(change)
        self._reach = baseline.reach(change)
        self._input = next(iter(change.inputs), "")
        self._differs: dict[tuple[str, frozenset[str]], bool] = {}

    def note(self) -> None:
        """Moves into `trial.open` all that the sample can't vouch for."""
        trial, sample = self._trial, self._sample
        runnable = [node for node in self._reach if node.id in sample.cut and not self._is_skipped(node)]
        tests, models = ([node for node in runnable if (node.kind == "test") == wanted] for wanted in (True, False))
        for test in (test for test in tests if self._is_doubted(test)):
            run = trial.runs.pop(test.id, None)
            if (run and test.id not in sample.red) or (self._may_be_blind(test) and self._reads_a_change(test)):
                trial.open[test.id] = run.status if run else "ok"
        footprint = self._change.footprint
        if footprint.may_invent_keys and (footprint.columns or footprint.is_any_sql):
            # The new value may be that of a row outside the sample.
            for test in (test for test in tests if test.rule and "unique" in (test.rule.generic or "")):
                if test.id not in trial.runs.keys() | trial.open.keys() and self._reads_a_change(test):
                    trial.open[test.id] = "ok"
        if any(model.id in trial.runs and self._is_doubted(model) for model in models):
            self._open_all()  # It may have divided by a group that the sample lacks.
        served = self._baseline.scope.served
        # That no reader would be harmed is good news, which a model that combines entities can't give on a sample.
        unproven = served & (sample.sized if served & trial.changed else sample.mixed)
        for model in (model for model in models if model.id in unproven - trial.changed - trial.runs.keys()):
            if self._reads_a_change(model):
                trial.unsure.add(model.id)
                if self._change.footprint.is_harmful and sample.is_whole_at_hand:
                    self._open_all()  # Only the damage is in doubt, which is not worth a build on a server.
        is_missed = any(suite.isdisjoint(trial.runs) for suite in self._baseline.scope.suites.values())
        is_missed &= not trial.failed_unit_tests
        if self._change.footprint.is_harmful and is_missed and not any(model.id in trial.runs for model in models):
            self._note_for_a_miss(tests, models)

    def _note_for_a_miss(self, tests: list[Node], models: list[Node]) -> None:
        trial, sample, name, footprint = self._trial, self._sample, self._input, self._change.footprint
        is_all_here, is_few = is_held(self._baseline, self._change), trial.rows < _FEW_ROWS
        is_exact = is_all_here and name in sample.inputs and sample.mixed.isdisjoint(model.id for model in models)
        # A row outside the sample may be the one that a filter lets through, or that refers to the faulty one.
        may_pass = not (trial.changed or is_exact) and any(
            model.is_stored_model and self._reads_a_change(model) for model in models
        )
        # Other SQL treats every row otherwise, and those outside the sample may be the ones that show it.
        may_pass |= bool(self._change.models and (models or tests))
        if may_pass or (name in sample.unreferred and is_few) or (footprint.is_any_sql and not is_all_here):
            self._open_all()
        elif is_few and not is_all_here:
            # Among more faulty rows, one may be far enough out for a range, or be the last item of its order.
            for test in (test for test in tests if test.rule and test.id not in trial.open | trial.runs):
                is_moot = test.rule and test.rule.generic in (_SAME_FOR_EVERY_ROW if footprint.columns else ["unique"])
                if not is_moot and self._reads_a_change(test):
                    trial.open[test.id] = "ok"

    def _open_all(self) -> None:
        self._trial.open[min(self._roots)] = "ok"

    def _is_doubted(self, node: Node) -> bool:
        run = self._trial.runs.get(node.id)
        if node.id in self._sample.red or (node.id in self._sample.pivoted and node.id in self._sample.mixed):
            return True
        if run and run.status == "error" and _AT_ANY_SIZE.search(run.message) and not _NO_NUMBER.search(run.message):
            return False
        return node.id in self._sample.mixed or self._points_outside()

    def _may_be_blind(self, test: Node) -> bool:
        if self._points_outside():
            return True
        if test.id in self._sample.tolerant:
            with suppress(duckdb.Error):
                rows = f"(\n{self._baseline.run_of(test.id).sql}\n) as dyetest_test"
                return bool(self._db.fetch(f"select count(*) from {rows}")[0][0])
        return test.id in self._sample.sized

    def _is_skipped(self, node: Node) -> bool:
        return node.id in self._trial.runs and self._trial.runs[node.id].status == "skipped"

    def _points_outside(self) -> bool:
        """Whether the fault may give a key the value of an entity that is real, but not in the sample."""
        footprint, drawn = self._change.footprint, self._sample.inputs.get(self._input)
        if not (drawn and footprint.may_invent_keys):
            return False
        keys = {name.lower() for name in [*drawn.bound, *drawn.refers]}
        return footprint.is_any_sql or any(name.lower() in keys for name in footprint.columns)

    def _reads_a_change(self, node: Node) -> bool:
        """Looks past mixed models, which may hide a change on the sample, to the nearest relations that can't."""
        project, between, read = self._baseline.project, [node], set()
        for one in between:
            for parent in (project.nodes[parent] for parent in one.parents):
                is_faithful = parent.id in self._baseline.contents and parent.id not in self._sample.mixed
                if is_faithful or parent.id in self._roots:
                    read.add(parent.id)
                elif parent not in between:
                    between.append(parent)
        runs = [self._baseline.run_of(one.id) for one in between]
        queries = [text for run in runs for text in (run.sql, *run.hooks)]
        queries += [one.freshness.query for one in between if one.freshness]
        texts = [f"{one.rule.fail_calc} {one.rule.warn_if} {one.rule.error_if}" for one in between if one.rule]
        is_opaque = any(one.python or (one.kind == "source" and one.parents) for one in between)
        if node.kind == "model":
            texts += self._baseline.contents[node.id].columns if node.id in self._baseline.contents else []
            is_opaque |= node.id not in self._baseline.contents
        is_opaque |= any(run.compile_queries for run in runs)
        words = None if is_opaque else _words(tuple(queries), tuple(texts), self._baseline.dialect)
        return any(self._has_changed(parent, words) for parent in sorted(read & self._trial.altered))

    def _has_changed(self, node_id: str, words: frozenset[str] | None) -> bool:
        baseline, projections = self._baseline, known(self._baseline).projections
        if words is None or node_id in self._sample.mixed or node_id not in baseline.copies:
            return True
        clean, relation = baseline.contents[node_id], str(baseline.project.nodes[node_id].relation)
        read = frozenset(name for name in clean.columns if set(re.findall(r"\w+", name.lower())) <= words)
        if (node_id, read) not in self._differs:
            unread = frozenset({*clean.columns, *self._db.columns(relation)} - read)
            if (node_id, read) not in projections:
                projections[node_id, read] = self._db.measure(baseline.copies[node_id], clean, unread)
            before, now = projections[node_id, read], self._db.measure(relation, clean, unread)
            is_retyped = any(now.columns.get(name) != before.columns.get(name) for name in read)
            self._differs[node_id, read] = is_retyped or (now.rows, now.digest) != (before.rows, before.digest)
        return self._differs[node_id, read]


def is_held(baseline: Baseline, change: Change) -> bool:
    """Whether it strikes no more rows of the whole data than of the sample."""
    assert baseline.sample
    is_whole = baseline.sample.cut.isdisjoint(baseline.ids_of(change.inputs[:1]) or change.models)
    return is_whole or change.name in baseline.sample.held or change.footprint.is_one_row


@lru_cache(maxsize=4096)
def _words(queries: tuple[str, ...], texts: tuple[str, ...], dialect: str) -> frozenset[str] | None:
    """None if the SQL may read columns that it does not name."""
    if any(may_read_unnamed_columns(sql, dialect) for sql in queries):
        return None
    return frozenset(re.findall(r"\w+", " ".join([*queries, *texts]).lower()))
