"""dyetest.yml: what it may hold, and one clear message when it holds something else."""

import shlex
from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, ValidationError, model_validator

from dyetest.errors import ConfigError, unknown
from dyetest.faults.kinds import BENIGN_CHANGES, KEY_FORMATS, KINDS
from dyetest.yaml_files import line_of, read_yaml

FORMAT = 1
ALL_TESTS = "all"
"""The suite of a config that names none."""
_OF_EVERY_KIND = ("name", "input", "kind", "where", "about", "repair_at")


Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_ONE_OR_MANY = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Names = Annotated[list[Name], _ONE_OR_MANY]
Texts = Annotated[list[str], _ONE_OR_MANY]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return {} if data is None else data
        for key, value in data.items():
            if key not in cls.model_fields:
                raise _AtKey(key, unknown("key", str(key), cls.model_fields))
            if key == "where" and value is None:
                raise _AtKey(key, "`where` is empty. Write a condition, or remove it to choose every row.")
        return {key: value for key, value in data.items() if value is not None}


_S = TypeVar("_S", bound=Section)


class _AtKey(ValueError):
    def __init__(self, key: object, message: str) -> None:
        super().__init__(message)
        self.key = key


class Hints(Section):
    """What an input's columns mean. What is not said is inferred."""

    key: Texts | None = None
    period: str | None = None
    entity: str | None = None
    categories: Texts | None = None
    measures: Texts | None = None
    references: dict[str, str] | None = None
    """Column to `input.column`."""
    skip_benign: Names | None = None
    skip_columns: Texts | None = None

    @model_validator(mode="after")
    def _known_changes(self) -> Self:
        for name in set(self.skip_benign or []) - set(BENIGN_CHANGES):
            raise _AtKey("skip_benign", unknown("benign change", name, BENIGN_CHANGES))
        return self


class Fault(Section):
    """One accident that befalls one input."""

    name: Name
    input: Name
    kind: Name
    column: str | None = None
    other: str | None = None
    period: str | None = None
    entity: str | None = None
    to: str | None = None
    value: str | None = None
    factor: float | None = None
    hours: float | None = None
    digits: int | None = None
    length: Annotated[int, Field(ge=0)] | None = None
    resend: bool | None = None
    sql: str | None = None
    where: Name | None = None
    about: str | None = None
    """Which rows `where` chooses, in words."""
    repair_at: Name | None = None
    """The model, seed or source at which the fault has to be mended."""

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if self.kind not in KINDS:
            raise _AtKey("kind", unknown("kind", self.kind, KINDS))
        kind = KINDS[self.kind]
        given = self.definition().keys()
        for argument in kind.required:
            if argument not in given:
                raise ValueError(f"The kind {self.kind} needs `{argument}`.")
        for argument in given - {*_OF_EVERY_KIND, *kind.required, *kind.optional}:
            raise _AtKey(argument, f"The kind {self.kind} takes no `{argument}`. Remove it.")
        if self.kind == "reformat_key" and self.to not in KEY_FORMATS:
            raise _AtKey("to", unknown("key format", str(self.to), KEY_FORMATS))
        if self.kind == "stale" and not (self.period or self.where):
            raise ValueError("The kind stale needs `period` (a column) or `where`.")
        return self

    def definition(self) -> dict[str, Any]:
        """The fault as dyetest.yml holds it."""
        given = self.model_dump(exclude_none=True)
        return {key: int(value) if _is_whole(value) else value for key, value in given.items()}

    def story(self) -> str:
        told = KINDS[self.kind].story.format(**self.definition())
        return told + (", beside the original" if self.resend else "") + (f" ({self.about})" if self.about else "")


def _is_whole(value: object) -> bool:
    return isinstance(value, float) and value.is_integer() and abs(value) < 1e15


class Checker(Section):
    """Checks outside dbt, graded as a suite of their own."""

    name: Name
    soda: Names | None = None
    """Soda Core contracts."""
    gx: dict[Name, Name] | None = None
    """Model to Great Expectations suite."""
    command: list[str] | None = None
    python: Name | None = None
    """The interpreter that has Soda or GX, if ours does not."""
    time_limit: Annotated[float, Field(gt=0)] = 300

    @model_validator(mode="before")
    @classmethod
    def _command_as_words(cls, data: Any) -> Any:
        if isinstance(data, dict) and isinstance(data.get("command"), str):
            return {**data, "command": shlex.split(data["command"])}
        return data

    @model_validator(mode="after")
    def _is_of_one_sort(self) -> Self:
        if sum(map(bool, [self.soda, self.gx, self.command])) != 1:
            raise ValueError("A checker needs exactly one of `soda`, `gx` and `command`.")
        if self.command and self.python:
            raise _AtKey("python", "`python` is for `soda` and `gx`. Put the interpreter into the command.")
        return self


class Config(Section):
    """The content of dyetest.yml."""

    format: int = FORMAT
    queries: int | None = None
    """In a plan for a server: how many queries it sends. A run does not read it."""
    suites: Names = []
    ignore: Names = []
    served: Names = []
    inputs: dict[Name, Hints] = {}
    checkers: list[Checker] = []
    faults: list[Fault] = []
    # The warehouse's commands read these. They may hold secrets, so they stay out of plans and results.
    load: Any = Field(default=None, exclude=True, repr=False)
    notify: Any = Field(default=None, exclude=True, repr=False)

    @model_validator(mode="after")
    def _names_once(self) -> Self:
        for name, times in Counter(fault.name for fault in self.faults).items():
            if times > 1:
                raise _AtKey("faults", f"{times} faults are named '{name}'. Give each a name of its own.")
        for name, times in Counter(
            [*(self.suites or [ALL_TESTS]), *(checker.name for checker in self.checkers)]
        ).items():
            if times > 1:
                raise _AtKey(
                    "checkers" if self.checkers else "suites", f"{times} suites or checkers are named '{name}'."
                )
        return self

    def as_written(self) -> dict[str, Any]:
        """The content of a dyetest.yml that says the same."""
        settings = self.model_dump(exclude={"format", "faults"}, exclude_defaults=True)
        return {"format": FORMAT, **settings, "faults": [fault.definition() for fault in self.faults]}


def load_config(path: Path) -> Config:
    return read_config(path, Config)


def read_config(path: Path, model: type[_S]) -> _S:
    data = read_yaml(path)
    if isinstance(data, dict) and str(data.get("format")).isdecimal() and int(data["format"]) > FORMAT:
        raise ConfigError(f"{path} has format {data['format']}, and this dyetest reads {FORMAT}. Upgrade dyetest.")
    try:
        return model.model_validate(data)
    except ValidationError as invalid:
        problem = invalid.errors()[0]
    cause = problem.get("ctx", {}).get("error")
    place = [*problem["loc"], *([cause.key] if isinstance(cause, _AtKey) else [])]
    subject = f"`{place[-1]}`" if place and isinstance(place[-1], str) else "This"
    if cause is not None:
        message = str(cause)
    elif problem["type"] == "missing":
        message = f"{subject} is missing."
    elif problem["type"] in ("model_type", "dict_type"):
        message = f"{subject} should be `key: value` lines. A space follows each colon."
    else:
        message = f"{subject} {problem['msg'].removeprefix('Input ').removeprefix('String ')}"
        is_shown = not isinstance(problem["input"], list | dict) and "notify" not in place
        message += f". Found: {problem['input']!r}." if is_shown else "."
    raise ConfigError(f"{path}, line {line_of(data, place)}: {message}")
