"""What a worker has worked out about a clean build. Each part is measured when a change first needs it."""

from dataclasses import dataclass, field
from functools import cache

from dyetest.databases.content import Content
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.effects import Months, Shape


@dataclass
class Known:
    shapes: dict[str, Shape] = field(default_factory=dict)
    months: dict[str, Months] = field(default_factory=dict)
    projections: dict[tuple[str, frozenset[str]], Content] = field(default_factory=dict)
    """Digests of some columns of a node."""


@cache
def known(baseline: Baseline) -> Known:
    return Known()
