"""Digests of all that a trial depends on. What can't be known gets the run's own time, so no other run matches it."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from hashlib import sha256
from importlib.metadata import distributions
from pathlib import Path

import duckdb

from dyetest.common.digests import digest
from dyetest.databases.names import uncommon_functions
from dyetest.dbt.graph import Node
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.change import Experiment
from dyetest.harness.model.disclosure import reads_only_its_parents
from dyetest.harness.model.records import PROJECT_HOOKS, Trial
from dyetest.harness.run.lifetime import Lifetimes

_LIBRARIES = re.compile(r"dbt.*|duckdb|sqlglot", re.I)
_PLAIN_TESTS = ("unique", "not_null", "accepted_values", "relationships")


class Keys:
    def __init__(self, baseline: Baseline) -> None:
        self._baseline, self._project = baseline, baseline.project
        self._seals: dict[str, str] = {}
        self.moment = baseline.clock.stamp
        self._lifetimes = Lifetimes(baseline)
        hooks = [baseline.run_of(hook).hooks for hook in PROJECT_HOOKS]
        self._defined = set(
            re.findall(r"\w+", " ".join([*hooks[0], *self._project.names(self._project.of_kind("function"))]).lower())
        )
        self._shared = self._digest(
            _programs(),
            baseline.target,
            self._project.shared_code,
            self._project.warnings_are_errors,
            baseline.values,
            baseline.importance,
            baseline.sample,
            sorted(baseline.scope.suites),
            # A hook at the start may bring in rows from anywhere.
            any(re.search(r"(?i)\b(from|attach)\b", hook) for hook in hooks[0]) and self.moment,
        )

    def of(self, experiment: Experiment) -> str:
        """Of all but the data tests, as those matter only where the trial changed something."""
        baseline, change = self._baseline, experiment.change
        reached = [node.id for node in baseline.reach(change) if node.kind != "test" or node.relation or node.checker]
        # A fault may choose its rows by another input.
        text = repr(change).lower()
        named = [name for name, table in baseline.tables.items() if change.inputs and table.name.lower() in text]
        others = baseline.ids_of(name for name in named if name in baseline.scope.inputs)
        return self._digest(self._shared, experiment, self.of_nodes({*baseline.roots_of(change), *others, *reached}))

    def of_tests(self, experiment: Experiment, trial: Trial) -> str:
        baseline, read = self._baseline, trial.altered
        if baseline.sample or baseline.earlier or trial.ended:
            # The trial may be one of several builds, in which other nodes changed.
            read = baseline.roots_of(experiment.change) | {node.id for node in baseline.reach(experiment.change)}
        tests = {child for node in read for child in self._project.children.get(node, ())}
        return self.of_nodes(test for test in tests if self._project.nodes[test].kind == "test")

    def of_nodes(self, ids: Iterable[str]) -> str:
        wanted = set(ids)
        for node in self._project.in_order((wanted | self._project.above(wanted)) - self._seals.keys()):
            self._seals[node.id] = self._seal(node)
        return self._digest(self._shared, sorted(self._seals[node] for node in wanted))

    def _seal(self, node: Node) -> str:
        """It takes in all that is upstream."""
        baseline, scope = self._baseline, self._baseline.scope
        runs = [run for run in (baseline.runs.get(node.id), baseline.first_runs.get(node.id)) if run]
        contents = [one.contents.get(node.id) for one in (baseline, baseline.whole)]
        # A model's own rows may hold a stamp, and follow from its parents' anyway.
        rows = [
            one and (list(one.columns.items()), one.own_types, one.rows, node.kind != "model" and one.digest)
            for one in contents
        ]
        order = node.kind != "model" and baseline.dialect == "duckdb" and [one and one.exact for one in contents]
        variation = baseline.variations.get(node.id)
        return self._digest(
            replace(node, declaration=None, file="", owner=None),
            sorted(self._seals[parent] for parent in node.parents),
            [(run.status, run.steady_sql.replace(self.moment, "")) for run in runs],
            sorted(self._lifetimes.of(node)),
            rows,
            order,
            variation and (sorted(variation.columns), variation.stamps, variation.is_comparable),
            [node.id in nodes for nodes in (scope.nodes, scope.served, *scope.suites.values())],
            node.id in baseline.earlier and [self._first_load(node), node.is_microbatch and baseline.clock.event_times],
            not self._is_known(node) and self.moment,
        )

    def _first_load(self, node: Node) -> dict[str, str]:
        inputs, above = self._baseline.scope.inputs, self._project.above([node.id])
        loaded = self._baseline.first_load
        return {name: loaded[name] for name in loaded.keys() & inputs.keys() if inputs[name].ids & above}

    def _is_known(self, node: Node) -> bool:
        baseline, run = self._baseline, self._baseline.run_of(node.id)
        # What a model names without ref() may lie outside the scope.
        if node.kind == "source" or node.id not in baseline.scope.nodes:
            return node.id in baseline.contents or not self._project.children[node.id] & baseline.scope.nodes
        # What Jinja makes of the time stands in the SQL, unless a trial renders that anew.
        is_rendered = node.has_jinja_clock and (run.compile_queries or baseline.earlier)
        if node.checker or is_rendered:
            return False
        if node.rule and node.rule.generic in _PLAIN_TESTS and not node.rule.where:
            return True
        # The database may have a function of the user's own, which can change or read any table.
        called = uncommon_functions(run.sql, baseline.dialect) - self._defined
        return reads_only_its_parents(baseline, node) and not (called and called - _built_in_functions())

    def _digest(self, *parts: object) -> str:
        return digest(parts, without=self._baseline.schema_prefix)


@cache
def _programs() -> str:
    versions = {(name, one.version) for one in distributions() if _LIBRARIES.fullmatch(name := one.name)}
    files = sorted(Path(__file__).parents[2].rglob("*.py"))
    return digest([versions, sha256(b"".join(file.read_bytes() for file in files)).hexdigest()])


@cache
def _built_in_functions() -> set[str]:
    with duckdb.connect() as db:
        return {name for (name,) in db.execute("select distinct function_name from duckdb_functions()").fetchall()}
