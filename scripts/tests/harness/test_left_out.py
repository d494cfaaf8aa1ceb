"""A fault that only something left out could have shown is no plain miss, and is never inert."""

import pytest

from dyetest.dbt.graph import Node, Project
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.records import Trial
from dyetest.harness.model.scope import DraftScope
from dyetest.harness.scoring.doubts import silent_verdict

GRAPH = {"raw": [], "other": [], "staged": ["raw"], "mart": ["staged"], "test_mart": ["mart"], "test_other": ["other"]}


def verdict(left_out, altered, is_broken, suite=("test_mart", "test_other")):
    nodes = {name: Node(name, name, "test" if "test" in name else "model", set(GRAPH[name])) for name in GRAPH}
    project, scope = Project("shop", nodes, set(), False), DraftScope(nodes=set(nodes))
    scope.leave_out(project, {left_out}, "of a reason")
    scope.left_out[0].broken = is_broken
    trial = Trial("dbt", altered=set(altered))
    return silent_verdict(Baseline(project, scope, None), trial, set(suite), len(altered) > 1)


@pytest.mark.parametrize(
    ("left_out", "altered", "is_broken", "outcome", "named"),
    [
        ("test_mart", ["raw", "staged", "mart"], True, "missed", ["test_mart"]),
        ("test_mart", ["raw", "staged", "mart"], False, "unknown", ["test_mart"]),
        ("mart", ["raw", "staged"], True, "missed", ["mart"]),
        ("mart", ["raw", "staged"], False, "unknown", ["mart"]),
        ("staged", ["raw"], True, "unknown", ["staged"]),
        ("test_other", ["raw", "staged"], False, "missed", []),
        ("mart", ["raw"], False, "inert", []),
    ],
)
def test_the_verdict_names_what_was_left_out(left_out, altered, is_broken, outcome, named):
    found = verdict(left_out, altered, is_broken)
    assert (found.outcome, found.left_out) == (outcome, named)
    assert ("of a reason" in (found.doubt or "")) == bool(named)


def test_a_test_of_another_suite_raises_no_doubt():
    assert verdict("test_mart", ["raw", "staged", "mart"], False, suite=["test_other"]).outcome == "missed"
