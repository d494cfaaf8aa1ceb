"""A relation's digest, which tells whether its content changed."""

from dataclasses import dataclass, field

from dyetest.common.sql import NUMBERS, Columns, family


@dataclass(frozen=True)
class Content:
    rows: int | None
    """None for a view that raises an error when it is read."""
    columns: Columns
    digest: int | None
    """Of what a reader would notice: it ignores row order, float noise and a number's width."""
    exact: int | None
    """Of everything, row order too. Where this is unchanged, nothing below can change."""
    error: str | None = None
    own_types: Columns = field(default_factory=dict)
    """As the database names them. `columns` has DuckDB's names."""

    @property
    def shape(self) -> dict[str, str]:
        return {name.lower(): "number" if family(own) in NUMBERS else family(own) for name, own in self.columns.items()}

    def has_columns(self, own_types: Columns) -> bool:
        return list(self.own_types.items()) == list(own_types.items())

    def reads_like(self, other: "Content") -> bool:
        return (self.rows, self.digest, self.shape) == (other.rows, other.digest, other.shape)

    def is_exactly(self, other: "Content") -> bool:
        same = (self.rows, self.exact) == (other.rows, other.exact)
        return self.rows is not None and same and list(self.columns.items()) == list(other.columns.items())


def without_noise(double: str) -> str:
    """Keeps 31 bits (Veltkamp's split), since the order of a float sum moves the last ones."""
    return f"{double} * 4194305 - ({double} * 4194305 - {double}) + 0"
