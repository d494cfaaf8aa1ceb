"""A suggested test, as results.json has it."""

from pydantic import BaseModel


class Paste(BaseModel):
    """Lines to put into a file by hand."""

    file: str
    is_new: bool
    after_line: int
    replaced: int
    """How many lines after that one they take the place of."""
    text: str


class Suggestion(BaseModel):
    """A test that passed on clean data, on each later period, and on every benign change. Or a unit test."""

    name: str
    input: str
    column: str | None
    says: str
    yaml: str
    """Empty for a test that is a file of SQL."""
    pastes: list[Paste] = []
    """What adds this test alone to the project as it is."""
    only_warns: bool = False
    catches: list[str]
    """The missed faults that it notices, and that no suggestion before it does."""
    earlier: list[str] = []
    """With --max-lag, the faults that were noticed already, and that it notices sooner."""
    file: str | None = None
    lag: int = 0
    """Above 0 where it stands on a staging model."""
    periods_tried: int = 0
    is_learned: bool = False
    """Whether it has limits that come from the data."""
    damage_stopped: float | None = None
    """With it and those before it, on faults that took no part in choosing them."""
    damage_blocked: float | None = None
