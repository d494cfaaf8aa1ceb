"""A sample of the large inputs, and what is known of its limits."""

from dataclasses import dataclass, field
from typing import Literal

SampleSize = int | Literal["auto", "off"]
Domain = tuple[str, str]
"""An input and its column, whose values other columns hold too."""


@dataclass(frozen=True)
class Drawn:
    """How one input was sampled."""

    by: str
    """The entity that is kept or left with all its rows, as `input.column`."""
    share: float
    """Of the entities, those that their hash chooses."""
    bound: dict[str, Domain]
    """The columns of which the sample has all rows with a value, or none."""
    refers: dict[str, Domain]
    """The columns whose parent row, in another sampled input, is sure to be in the sample."""


@dataclass
class Sample:
    rows: int
    """What an input was to be cut down to."""
    inputs: dict[str, Drawn]
    held: set[str] = field(default_factory=set)
    """The faults of which it has every chosen row."""
    unreferred: set[str] = field(default_factory=set)
    """The inputs with rows that only rows outside the sample refer to."""
    is_whole_at_hand: bool = True
    """Whether the rest of the data is on this machine too, where reading it costs nothing."""
    cut: set[str] = field(default_factory=set)
    """The sampled inputs, and every node downstream."""
    mixed: set[str] = field(default_factory=set)
    """The nodes that combine rows of several entities, so that their rows in the sample are not the real ones."""
    sized: set[str] = field(default_factory=set)
    """The mixed nodes whose silence on the sample proves nothing either."""
    tolerant: set[str] = field(default_factory=set)
    """The sized tests that only allow a number of failing rows. With none in the sample, they are silent."""
    pivoted: set[str] = field(default_factory=set)
    """The nodes whose columns or SQL may depend on the values in rows, and all downstream."""
    red: set[str] = field(default_factory=set)
    """The tests that pass on the whole data, and not on the clean sample."""
