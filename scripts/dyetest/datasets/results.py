"""What the operations return. `--json` prints the same fields."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel


class ColumnProfile(BaseModel):
    name: str
    type: str
    nulls: int
    distinct: int
    min: int | float | str | None
    max: int | float | str | None
    mean: float | None
    stddev: float | None
    values: dict[str, int] | None = None
    """The rows of each value, for a column that has few."""


class Profile(BaseModel):
    format: Literal[1] = 1
    reader: int | None = None
    """The version of the file reader. None for a dataset of a project."""
    dataset: str
    rows: int
    columns: list[ColumnProfile]


class RecordRule(BaseModel):
    name: str
    pass_count: int
    fail_count: int
    pass_rate: float | None


class TableRule(BaseModel):
    name: str
    passed: bool


class Validation(BaseModel):
    dataset: str
    total_records: int
    passing_records: int | None
    """None where no rule judges single records."""
    failing_records: int | None
    quality_score: float
    rules: list[RecordRule]
    table_rules: list[TableRule]


class Drift(BaseModel):
    kind: Literal["schema", "volume", "distribution"]
    column: str | None
    metric: str
    baseline: float | str | None
    observed: float | str | None


class Point(BaseModel):
    group: str
    period: str
    value: float | None


class Anomaly(BaseModel):
    group: str
    period: str
    metric: str
    observed: float | None
    """None where a group that is usually there has no value."""
    expected_low: float
    expected_high: float
    score: float | None
    detected_at: datetime
    open_since: str | None = None
    """The period in which the incident began."""
