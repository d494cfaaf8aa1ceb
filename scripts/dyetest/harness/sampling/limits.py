"""Which models and tests of a project the sample can speak for."""

import re
from dataclasses import replace

from sqlglot import exp

from dyetest.databases.names import guessed_tables
from dyetest.dbt.graph import Node, Rule
from dyetest.harness.model.baseline import Baseline, Draft
from dyetest.harness.model.sample import Sample
from dyetest.harness.planning.lineage import Lineage
from dyetest.harness.sampling.locality import Locality, Mixes, Part
from dyetest.harness.workspaces.clean_build import drop_unread_inputs

_PROVEN_BY_THEIR_ROWS = ("not_null", "unique", "accepted_values", "unique_combination_of_columns")
"""The rows that fail one of these are just as bad among more rows."""
_ASKS_FOR_COLUMNS = re.compile(r"\b(describe|information_schema|pg_catalog|limit\s+0|where\s+false|1\s*=\s*0)\b", re.I)
_LONGEST_SQL = 60_000


def start_from(whole: Draft, sample: Sample) -> Draft:
    """The sample's baseline before it is built. The two share their project and scope."""
    sample.inputs = {name: drawn for name, drawn in sample.inputs.items() if name in whole.scope.inputs}
    roots = whole.ids_of(sample.inputs)
    sample.cut = roots | whole.project.below(roots)
    draft = replace(whole.draft(), scope=whole.scope, sample=sample, sample_of=whole)
    return replace(draft, variations={}, earlier={}, with_history=set(), first_runs={})


def note_failures(baseline: Draft) -> None:
    """After a clean build of the sample. What fails only there is no fault of the project's."""
    sample, whole, project = baseline.sample, baseline.whole, baseline.project
    assert sample
    built = set(baseline.scope.nodes)
    for node in project.in_order(sample.cut & built):
        run, real = baseline.run_of(node.id), whole.run_of(node.id)
        if node.id not in baseline.scope.nodes or run.status == real.status:
            continue
        if node.kind == "test" and not (node.relation and run.status == "error"):
            sample.red.add(node.id)
            run.status = real.status
        else:
            reason = f"it fails on the sample, though not on the whole data: {run.message}. Try --sample off"
            baseline.scope.leave_out(project, {node.id}, reason)
    drop_unread_inputs(baseline, built)


def find_limits(baseline: Draft) -> None:
    """Fills in which nodes are `mixed`, and which of those are `sized`."""
    sample, project = baseline.sample, baseline.project
    assert sample
    parts = _Parts(baseline)
    for node in project.in_order(sample.cut & baseline.scope.nodes):
        if node.parents & sample.pivoted or parts.is_compiled_from_rows(node) or _makes_columns(baseline, node):
            sample.pivoted.add(node.id)
        try:
            parts.add(node)
            if _has_a_limit(node):
                sample.tolerant.update(
                    [node.id] if _only_tolerates(node) and not baseline.run_of(node.id).compile_queries else []
                )
                raise Mixes
        except Mixes:
            sample.mixed.add(node.id)
            if _may_be_blind(baseline, node):
                sample.sized.add(node.id)


class _Parts:
    def __init__(self, baseline: Baseline) -> None:
        assert baseline.sample
        self._baseline, self._sample = baseline, baseline.sample
        self._lineage = Lineage(baseline, _LONGEST_SQL)
        self._parts: dict[str, Part | None] = {}
        self._by_table: dict[tuple[str, ...], Node] = {
            node.relation.key[1:]: node for node in reversed(baseline.project.nodes.values()) if node.relation
        }
        for name in self._sample.inputs.keys() & baseline.scope.inputs.keys():
            drawn = self._sample.inputs[name]
            bound, refers = ({key.lower(): end for key, end in side.items()} for side in (drawn.bound, drawn.refers))
            self._parts |= dict.fromkeys(baseline.scope.inputs[name].ids, Part(bound, refers))

    def add(self, node: Node) -> None:
        """Parents first. Raises Mixes."""
        if node.id in self._parts or node.materialized == "ephemeral":
            return
        run, nodes = self._baseline.run_of(node.id), self._baseline.project.nodes
        if node.parents & self._sample.mixed or node.id in self._sample.red or node.freshness:
            raise Mixes
        if node.kind == "source" and any(nodes[parent].relation == node.relation for parent in node.parents):
            return
        if node.kind == "source" or node.python or node.checker or run.hooks or self.is_compiled_from_rows(node):
            raise Mixes
        if _is_plain(node, *_PROVEN_BY_THEIR_ROWS) and not self._baseline.ephemerals_in(node):
            return
        scope = self._lineage.scope(node.id)
        if scope is None:
            raise Mixes
        self._parts[node.id] = Locality(self._part_of).of(scope.expression, {})

    def is_compiled_from_rows(self, node: Node) -> bool:
        asking = [self._baseline.run_of(one) for one in [node.id, *self._baseline.ephemerals_in(node)]]
        queries = [query for run in asking for query in run.compile_queries if not _ASKS_FOR_COLUMNS.search(query)]
        read = (self._by_table.get(tuple(name[-2:])) for query in queries for name in guessed_tables(query))
        return any(found and found.id in self._sample.cut for found in read)

    def _part_of(self, table: exp.Table) -> Part | None:
        node = self._by_table.get((table.db, table.name))
        if node is None or (node.id in self._sample.cut and node.id not in self._parts):
            raise Mixes
        return self._parts.get(node.id)


def _makes_columns(baseline: Baseline, node: Node) -> bool:
    return node.python or bool(re.search(r"\bpivot\b", baseline.run_of(node.id).sql, re.I))


def _may_be_blind(baseline: Baseline, node: Node) -> bool:
    """Thin groups make a NULL total or a lost key likelier, never rarer, as long as the sample has most groups."""
    sample, whole = baseline.sample, baseline.whole
    assert sample
    if node.kind != "test":
        rows, real = (one.contents[node.id].rows or 0 if node.id in one.contents else 0 for one in (baseline, whole))
        return rows < real / 2
    if node.id in sample.red | sample.pivoted or node.parents & sample.sized or _has_a_limit(node):
        return True
    return not (node.freshness or _is_plain(node, *_PROVEN_BY_THEIR_ROWS, "relationships"))


def _is_plain(node: Node, *generics: str) -> bool:
    return bool(node.rule and node.rule.generic in generics and "select" not in (node.rule.where or "").lower())


def _only_tolerates(test: Node) -> bool:
    assert test.rule
    limits = (test.rule.warn_if, test.rule.error_if)
    return _counts_rows(test.rule) and all(re.fullmatch(r"\s*(>=?\s*[1-9]\d*|(>|!=|<>)\s*0)\s*", one) for one in limits)


def _counts_rows(rule: Rule) -> bool:
    return rule.fail_calc.replace(" ", "").lower() == "count(*)"


def _has_a_limit(node: Node) -> bool:
    """Whether it takes more to fire the test than one failing row."""
    if node.rule is None:
        return False
    limits = {re.sub(r"\s", "", limit) for limit in (node.rule.warn_if, node.rule.error_if)}
    return bool(limits - {"!=0", "<>0", ">0", ">=1"}) or not _counts_rows(node.rule)
