"""How a model differs between two clean builds. Only a change within that is in doubt."""

from dataclasses import dataclass, field

from dyetest.databases.base import Surplus


@dataclass(frozen=True)
class VaryingColumn:
    rows: Surplus | None
    """The rows in which the builds differ, read with the steady columns. None where that is most of them."""
    filled: tuple[int, int]
    """How many rows have a value, in each build."""
    sums: tuple[float, float] | None


@dataclass
class Variation:
    row_counts: tuple[int, int]
    by_chance: bool
    """Whether it or a model upstream draws random numbers, so that rows may agree by luck."""
    columns: dict[str, VaryingColumn] = field(default_factory=dict)
    stamps: frozenset[str] = frozenset()
    """The columns that vary and read no data, such as a run's id. No fault can change them."""
    steady_digest: int | None = None
    """Of the other columns. None where the rows themselves vary."""
    is_comparable: bool = True
    """Not so where the first build's rows were not kept, or the builds have different columns."""

    @property
    def is_only_stamps(self) -> bool:
        return self.steady_digest is not None and not self.columns

    @property
    def noisy_columns(self) -> frozenset[str]:
        """Those that differ in most rows, and would hide a fault's own changes in a sample."""
        noisy = {name for name, column in self.columns.items() if column.rows is None}
        return self.stamps | noisy if self.steady_digest is not None else self.stamps
