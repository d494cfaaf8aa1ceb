"""What a run graded and what it left out, as results.json has it."""

from pydantic import BaseModel


class LeftOut(BaseModel):
    name: str
    what: str
    reason: str
    below: list[str] = []
    broken: bool = False
    """Whether the user's own `dbt build` gets nothing from it either."""
    is_wanted: bool = False
    """Whether the user asked for it to be left out."""
    is_gone: bool = False
    """For a fault of an earlier run or plan: whether its input, column or rows no longer exist."""
    reads: list[str] = []
    """What it reads, with all that was left out because of it. Empty where dbt could not tell."""
    tests: list[str] = []
    """The tests that were left out because of it."""


class Graded(BaseModel):
    graded: int
    total: int


class Ungraded(BaseModel):
    """An input that reaches a served model, could not be graded, and is not under `ignore`."""

    name: str
    reason: str
    selector: str
    """What to write under `ignore` to set it aside."""


class Coverage(BaseModel):
    """How much of the project the score speaks for."""

    inputs: Graded
    models: Graded
    tests: Graded
    ungraded: list[Ungraded] = []
    without_faults: list[str] = []
    """The other inputs on which no fault has a verdict."""
    other_models: list[str] = []
    """Those that were not graded, though nothing is wrong with them."""
