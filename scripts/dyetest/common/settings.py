"""Reading dyetest.yml, of which each product has its own sections, with one clear message for a mistake."""

from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, StringConstraints, ValidationError, model_validator

from dyetest.common.errors import ConfigError, unknown
from dyetest.common.yaml_files import line_of, read_yaml

FORMAT = 1
KEYS = (
    "format",
    "queries",
    "suites",
    "ignore",
    "served",
    "importance",
    "waivers",
    "inputs",
    "incremental",
    "checkers",
    "faults",
    "load",
    "notify",
)
"""At the top of the file, whichever product reads them."""
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_ONE_OR_MANY = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Names = Annotated[list[Name], _ONE_OR_MANY]
Texts = Annotated[list[str], _ONE_OR_MANY]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)

    other_keys: ClassVar[tuple[str, ...]] = ()
    """Keys that are allowed here and are not read."""

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return {} if data is None else data
        for key, value in data.items():
            if key not in (known := {*cls.model_fields, *cls.other_keys}):
                raise AtKey(key, unknown("key", str(key), known))
            if key == "where" and value is None:
                raise AtKey(key, "`where` is empty. Write a condition, or remove it to choose every row.")
        return {key: value for key, value in data.items() if value is not None}


_S = TypeVar("_S", bound=Section)


class AtKey(ValueError):
    def __init__(self, key: object, message: str) -> None:
        super().__init__(message)
        self.key = key


def read_config(path: Path, model: type[_S]) -> _S:
    data = read_yaml(path)
    if isinstance(data, dict) and str(data.get("format")).isdecimal() and int(data["format"]) > FORMAT:
        raise ConfigError(f"{path} has format {data['format']}, and this dyetest reads {FORMAT}. Upgrade dyetest.")
    try:
        return model.model_validate(data)
    except ValidationError as invalid:
        problem = invalid.errors()[0]
    cause = problem.get("ctx", {}).get("error")
    place = [*problem["loc"], *([cause.key] if isinstance(cause, AtKey) else [])]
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
