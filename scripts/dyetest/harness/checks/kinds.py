"""Which check a node is."""

from dyetest.dbt.graph import Node
from dyetest.harness.checks.check import Check
from dyetest.harness.checks.data_tests import DataTest
from dyetest.harness.checks.freshness import FreshnessRule


def check_of(node: Node) -> Check | None:
    """None for a check outside dbt too, since one command evaluates all of those."""
    return DataTest(node) if node.rule else FreshnessRule(node) if node.freshness else None
