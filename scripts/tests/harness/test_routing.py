"""Who receives a finding, on graphs that the warehouse does not have. test_lag_table.py has the real run."""

import pytest

from dyetest import ConfigError, Fault
from dyetest.dbt.graph import Node, Owner, Project
from dyetest.harness.model.scope import check_repair_places
from dyetest.harness.scoring.routing import route, unowned_checks

INTAKE = Owner("intake", frozenset({"raw"}))
FINANCE, SALES = Owner("finance", None), Owner("sales", frozenset())
GRAPH = [
    Node("raw", "raw", "source", set()),
    Node("apart", "apart", "seed", set()),
    Node("staged", "staged", "model", {"raw"}, owner=INTAKE),
    Node("joined", "joined", "model", {"staged"}),
    Node("leads", "leads", "model", {"joined"}, owner=SALES),
    Node("revenue", "revenue", "model", {"joined", "raw"}, owner=FINANCE),
    Node("export", "export", "model", {"revenue"}),
    Node("on_raw", "on_raw", "test", {"raw"}),
    Node("on_joined", "on_joined", "test", {"joined"}),
    Node("on_export", "on_export", "test", {"export"}),
    Node("on_both", "on_both", "test", {"staged", "leads", "apart"}),
    Node("adopted", "adopted", "test", {"staged"}, owner=SALES),
]
PROJECT = Project("shop", {node.id: node for node in GRAPH}, set(), False)


@pytest.mark.parametrize(
    ("detector", "repair_at", "expected"),
    [
        pytest.param("on_raw", "raw", ("intake", 1, False, True), id="the first owner downstream"),
        pytest.param("on_joined", "raw", ("finance", 3, False, None), id="of two as near, the first by name"),
        pytest.param("on_export", "raw", (None, None, False, False), id="nobody downstream"),
        pytest.param("on_both", "leads", ("sales", 0, True, False), id="the furthest model that it reads"),
        pytest.param("adopted", "staged", ("sales", 0, False, False), id="the test's own group"),
        pytest.param("leads", "revenue", ("sales", 2, False, False), id="a model's error, mended on another branch"),
        pytest.param("on_both", "apart", ("sales", None, False, False), id="a test is no way between two places"),
        pytest.param(None, "raw", (None, None, False, False), id="a miss"),
    ],
)
def test_a_finding_goes_to(detector, repair_at, expected):
    routing = route(PROJECT, PROJECT.nodes.get(detector), PROJECT.lags(["raw"]), PROJECT.nodes[repair_at])
    assert (routing.recipient, routing.distance, routing.authority, routing.access) == expected


def test_checks_without_an_owner_are_listed_only_where_there_are_groups():
    assert unowned_checks(PROJECT, PROJECT.of_kind("test")) == ["on_export", "on_joined", "on_raw"]
    plain = Project("shop", {name: PROJECT.nodes[name] for name in ("raw", "on_raw")}, set(), False)
    assert unowned_checks(plain, {"on_raw"}) == []


def test_a_misspelt_place_is_refused():
    fault = Fault(name="lost", input="raw", kind="drop_rows", repair_at="stagd")
    with pytest.raises(ConfigError, match=r"`repair_at` of the fault lost: .* Did you mean 'staged'"):
        check_repair_places(PROJECT, [fault])
