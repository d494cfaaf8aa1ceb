"""A relation's digest, which tells whether its content changed."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from dyetest.common.sql import NUMBERS, Columns, family


@dataclass(frozen=True)
class Content:
    rows: int | None
    """None for a view that raises an error when it is read."""
    columns: Columns
    digest: int | None
    """Of what a reader would notice: it ignores row order, unstable columns, float noise and a number's width."""
    exact: int | None
    """Of everything, row order too. Where this is unchanged, nothing below can change."""
    error: str | None = None

    def reads_like(self, other: "Content") -> bool:
        return (self.rows, self.digest, _shape(self.columns)) == (other.rows, other.digest, _shape(other.columns))

    def is_exactly(self, other: "Content") -> bool:
        same = (self.rows, self.exact) == (other.rows, other.exact)
        return self.rows is not None and same and list(self.columns.items()) == list(other.columns.items())


def unstable_columns(columns: Columns, agree: Callable[[Collection[str]], bool]) -> frozenset[str]:
    """The columns to ignore so that two clean builds of a model, with the same number of rows, `agree`."""
    stable = [name for name in columns if agree([name])]
    if not agree(stable):
        # Such as a row number: the same values, given to other rows.
        lone = next((name for name in stable if agree(set(stable) - {name})), None)
        kept = [name for name in stable if name != lone] if lone else []
        for name in [] if lone else reversed(stable):
            kept += [name] if agree([*kept, name]) else []
        stable = kept
    return frozenset(columns.keys() - set(stable))


def _shape(columns: Columns) -> dict[str, str]:
    return {name.lower(): "number" if family(own) in NUMBERS else family(own) for name, own in columns.items()}


def without_noise(double: str) -> str:
    """Keeps 31 bits (Veltkamp's split), since the order of a float sum moves the last ones."""
    return f"{double} * 4194305 - ({double} * 4194305 - {double}) + 0"
