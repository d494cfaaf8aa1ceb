"""Inputs of one shape that are only unioned. They are one input, with several shards."""

import re
from collections.abc import Mapping
from functools import cache

from dyetest.harness.model.baseline import Baseline

_UNION = re.compile(r"\bunion\b", re.I)


@cache
def shards_of(baseline: Baseline) -> Mapping[str, list[str]]:
    """For every input, all the shards of what it is one of."""
    project, inputs = baseline.project, baseline.scope.inputs
    shapes: dict[frozenset[tuple[str, str]], list[str]] = {}
    for name in inputs:
        shapes.setdefault(frozenset(baseline.tables[name].columns.items()), []).append(name)
    shards = {name: [name] for name in inputs}
    for alike in (names for names in shapes.values() if len(names) > 1):
        models = {
            name: project.below(inputs[name].ids) & project.of_kind("model") & baseline.scope.nodes for name in alike
        }
        unions: dict[str, list[str]] = {}
        for name in alike:
            shared = models[name] & set[str]().union(*(models[other] for other in alike if other != name))
            for meeting in project.in_order(shared)[:1]:
                on_the_way = {meeting.id} | project.above([meeting.id]) | project.below([meeting.id])
                if _UNION.search(baseline.run_of(meeting.id).sql) and models[name] <= on_the_way:
                    shards[name] = unions.setdefault(meeting.id, [])
                    shards[name].append(name)
    return shards
