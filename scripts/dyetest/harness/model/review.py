"""What differs from an earlier run or from the base of a pull request, as results.json has it."""

from typing import Literal

from pydantic import BaseModel

from dyetest.harness.model.verdicts import Difference


class NewRisk(BaseModel):
    """Damage that no test notices, and that the run of --against did not have."""

    kind: Literal[
        "damage_grew",
        "new_input",
        "new_column",
        "new_model",
        "new_sql",
        "noticed_less",
        "untested_model",
        "removed_test",
        "new_difference",
        "broken",
    ]
    """Only a review finds the last five."""
    name: str
    """The input, `input.column` or served model."""
    says: str
    faults: list[str]
    """The missed faults that show it, worst first."""
    file: str | None = None
    """The YAML file in which a test for it would go."""


class NewExemption(BaseModel):
    """An entry of dyetest.yml that the run of --against did not have, and that keeps something from the gates."""

    setting: Literal["waivers", "importance", "served", "ignore"]
    says: str


class ChangedRows(BaseModel):
    """Of a served model, between the base and the pull request."""

    model: str
    caused_by: list[str]
    rows_before: int | None
    rows_after: int | None
    """None if the model is gone."""
    rows_added: int = 0
    rows_lost: int = 0
    rows_changed: int = 0
    lost_columns: list[str] = []
    moved_most: str | None = None
    """A sentence about the month or group."""
    difference: Difference | None = None


class Review(BaseModel):
    base: str
    commit: str
    compared: list[str] = []
    """The served models that an edit may reach, and whose rows were compared."""
    changed_rows: list[ChangedRows] = []
    unproven: dict[str, str] = {}
    """Why it can't be told whether each of these served models changed."""
    renamed_models: dict[str, str] = {}
    """With the name that each had."""
    untested_models: list[str] = []
    edited_elsewhere: list[str] = []
    """The changed models whose own file is the same."""
    changed_inputs: list[str] = []
    new_columns: list[str] = []
    removed_columns: list[str] = []
    new_tests: list[str] = []
    changed_tests: list[str] = []
    only_noticed_by: dict[str, str] = {}
    """For each removed test, a sentence."""
    places: dict[str, tuple[str, int]] = {}
    """For each edited or new model, its file and its first changed line."""
    reused_on_the_base: int = 0
    folder: str = ""
    """The project's, from the root of the repository."""
