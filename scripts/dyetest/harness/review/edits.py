"""What differs between two versions of a project: first by their code, and once both are built, by their SQL."""

import difflib
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from sqlglot.errors import SqlglotError

from dyetest.common.digests import digest
from dyetest.databases.statements import statements
from dyetest.dbt.graph import Node, Project
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.novelty import former_names

_QUOTED = re.compile("IDENTIFIER|STRING")
_SCRATCH = re.compile(r"dyetest_[0-9a-f]{12}_\d{5}_\d+", re.I)


def suspects(old: Project, new: Project) -> set[str]:
    """The nodes that may differ. A unit test stands for its model."""
    both = old.unused_macros.keys() & new.unused_macros.keys()
    if old.shared_code != new.shared_code or any(old.unused_macros[name] != new.unused_macros[name] for name in both):
        return {*old.nodes, *new.nodes}
    found = {
        node
        for node in old.nodes.keys() | new.nodes.keys()
        if node not in old.nodes
        or node not in new.nodes
        or _as_written(old.nodes[node]) != _as_written(new.nodes[node])
    }
    return found | {test.model for test in {*old.unit_tests.values()} - {*new.unit_tests.values()}}


def _as_written(node: Node) -> str:
    return digest([node.code, _beside_sql(node)])


def _beside_sql(node: Node) -> str:
    place = node.origin or (node.kind == "source" and str(node.stands_for or node.relation))
    rule = node.freshness and (node.freshness.warn_after, node.freshness.error_after)
    query = node.freshness and _SCRATCH.sub("", node.freshness.query)
    is_its_file = node.kind in ("seed", "function") or node.python
    return digest([_SCRATCH.sub("", node.settings), node.parents, place, rule, query, is_its_file and node.code])


@dataclass
class Edits:
    old: Baseline
    new: Baseline
    suspects: set[str]

    @cached_property
    def former(self) -> dict[str, str]:
        """The id that each node had. A model that takes the place of another with the same columns was renamed."""
        then, now = (
            {
                node: frozenset(map(str.lower, own.contents[node].columns))
                for node in own.project.of_kind("model") & own.contents.keys() - other.project.nodes.keys()
            }
            for own, other in [(self.old, self.new), (self.new, self.old)]
        )
        return {node: node for node in self.new.project.nodes if node in self.old.project.nodes} | former_names(
            then, now
        )

    @cached_property
    def edited(self) -> list[Node]:
        """Those whose compiled SQL, config or file of rows is another, if only in its layout."""
        kept = self.new.project.in_order(self.suspects & self.former.keys())
        return [
            node
            for node in kept
            if len({self._text(*side) for side in self._sides(node)}) > 1 or self._is_set_otherwise(node)
        ]

    @cached_property
    def rewritten(self) -> list[Node]:
        """Those of them in which more than spaces and comments changed."""
        return [
            node
            for node in self.edited
            if self._is_set_otherwise(node) or len({self._tokens(*side) for side in self._sides(node)}) > 1
        ]

    @property
    def changed_tests(self) -> list[Node]:
        """Not those whose SQL only follows a model to its new name."""
        then, now = self.old.project.nodes, self.new.project.nodes
        names = {then[was].name.lower(): now[node].name.lower() for node, was in self.former.items() if node != was}

        def only_follows(test: Node) -> bool:
            before, after = (re.findall(r"\w+|\S", self._text(*side).lower()) for side in self._sides(test))
            is_set_alike = len({_SCRATCH.sub("", one.settings) for one in (test, then[test.id])}) == 1
            is_moved = test.parents != then[test.id].parents and is_set_alike
            return is_moved and [names.get(word, word) for word in before] == after

        return [node for node in self.rewritten if node.kind == "test" and not only_follows(node)]

    def added(self, *kinds: str) -> list[Node]:
        return self.new.project.in_order(self.new.project.of_kind(*kinds) - self.former.keys())

    def removed(self, *kinds: str) -> list[Node]:
        return self.old.project.in_order(self.old.project.of_kind(*kinds) - {*self.former.values()})

    def untested(self) -> list[Node]:
        project = self.new.project
        tested = {parent for test in project.of_kind("test") for parent in project.nodes[test].parents}
        tested |= {test.model for test in project.unit_tests.values()}
        return [node for node in self.added("model") if node.id not in tested]

    def columns(self, are_new: bool) -> Iterator[tuple[Node, str]]:
        """Those that came, or those that went."""
        for node in self.new.project.in_order(self.former.keys() & self.new.contents.keys()):
            if before := self.old.contents.get(self.former[node.id]):
                one, other = (self.new.contents[node.id].columns, before.columns)[:: 1 if are_new else -1]
                yield from ((node, name) for name in one if name not in other and other)

    @cached_property
    def lines(self) -> Mapping[str, tuple[list[str], list[str]]]:
        """Of each edited or new model's file, before and after."""
        models = [node for node in [*self.edited, *self.added("model")] if node.kind == "model"]
        return {node.id: (_lines(self.old, self.former.get(node.id)), _lines(self.new, node.id)) for node in models}

    def first_line(self, model: str) -> int:
        before, after = self.lines[model]
        changes = (one for one in difflib.SequenceMatcher(None, before, after).get_opcodes() if one[0] != "equal")
        return next((min(start + 1, len(after)) for _, _, _, start, _ in changes), 1)

    def words_changed(self, node: Node) -> frozenset[str]:
        """Those on the lines of its compiled SQL that came or went."""
        before, after = ({line.strip() for line in self._text(*side).lower().split("\n")} for side in self._sides(node))
        return frozenset(re.findall(r"\w+", " ".join(before ^ after)))

    def words_of(self, test: Node) -> frozenset[str]:
        """Of one that the base has."""
        sql = test.freshness.query if test.freshness else self._text(self.old, test.id)
        return frozenset(re.findall(r"\w+", sql.lower()))

    def _sides(self, node: Node) -> list[tuple[Baseline, str]]:
        return [(self.old, self.former[node.id]), (self.new, node.id)]

    def _is_set_otherwise(self, node: Node) -> bool:
        then, now = self.old.project.nodes[self.former[node.id]], self.new.project.nodes[node.id]
        # Without compiled SQL on both sides, its file is all there is to go by.
        is_compiled = all(side.run_of(own).sql for side, own in self._sides(node))
        return _beside_sql(then) != _beside_sql(now) or (then.code != now.code and not is_compiled)

    @staticmethod
    def _text(side: Baseline, node: str) -> str:
        sql = "\n;\n".join(run.steady_sql for run in (side.first_runs.get(node), side.runs.get(node)) if run)
        return _SCRATCH.sub("", sql)

    def _tokens(self, side: Baseline, node: str) -> object:
        text = self._text(side, node)
        with suppress(SqlglotError):
            tokens = (token for statement in statements(text, side.dialect) for token in statement)
            return tuple(
                (one.token_type, one.text if _QUOTED.search(one.token_type.name) else one.text.lower())
                for one in tokens
            )
        return text


def _lines(side: Baseline, node: str | None) -> list[str]:
    if node is None or not (file := side.project.nodes[node].file):
        return []
    return (side.code_dir / file).read_text(encoding="utf-8", errors="replace").split("\n")
