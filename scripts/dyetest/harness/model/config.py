"""The harness's sections of dyetest.yml."""

import re
import shlex
from collections import Counter
from datetime import date
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

from pydantic import Field, PrivateAttr, field_validator, model_validator

from dyetest.common.errors import listed, unknown
from dyetest.common.settings import FORMAT, AtKey, Name, Names, Section, Texts, read_config
from dyetest.harness.model.kinds import BENIGN_CHANGES, KEY_FORMATS, KINDS, LATE, LOST, OUTAGE, TIME_FORMATS, Gap

ALL_TESTS = "all"
"""The suite of a config that names none."""
_OF_EVERY_KIND = ("name", "input", "kind", "where", "about", "repair_at")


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
            raise AtKey("skip_benign", unknown("benign change", name, BENIGN_CHANGES))
        return self


class Link(NamedTuple):
    """A column of one input that refers to the key of another."""

    child: str
    column: str
    parent: str
    key: str


class Fault(Section):
    """One accident that befalls one input."""

    name: Name
    input: Name
    kind: Name
    column: str | None = None
    also: Texts | None = None
    """Further columns that change in the same way."""
    other: str | None = None
    period: str | None = None
    entity: str | None = None
    to: str | None = None
    value: str | None = None
    factor: float | None = None
    hours: float | None = None
    days: Annotated[int, Field(ge=-1_000_000, le=1_000_000)] | None = None
    digits: int | None = None
    length: Annotated[int, Field(ge=0)] | None = None
    resend: bool | None = None
    cascade: bool | list[Name] | None = None
    """Whether the rows that refer to lost rows are lost too, or in which inputs."""
    sql: str | None = None
    where: Name | None = None
    about: str | None = None
    """Which rows `where` chooses, in words."""
    repair_at: Name | None = None
    """The model, seed or source at which the fault has to be fixed."""
    _links: list[Link] = PrivateAttr(default_factory=list)
    _fix: str = PrivateAttr(default="")
    _is_on_a_feed: bool = PrivateAttr(default=True)

    @field_validator("cascade", mode="before")
    @classmethod
    def _yes_no_or_inputs(cls, value: Any) -> Any:
        if isinstance(value, str):
            return {"true": True, "yes": True, "false": False, "no": False}.get(value.lower(), [value])
        return value

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if self.kind not in KINDS:
            raise AtKey("kind", unknown("kind", self.kind, KINDS))
        kind = KINDS[self.kind]
        given = self.definition().keys()
        for argument in kind.required:
            if argument not in given:
                raise ValueError(f"The kind {self.kind} needs `{argument}`.")
        for argument in given - {*_OF_EVERY_KIND, *kind.required, *kind.optional}:
            raise AtKey(argument, f"The kind {self.kind} takes no `{argument}`. Remove it.")
        if self.kind == "reformat_key" and self.to not in KEY_FORMATS:
            raise AtKey("to", unknown("key format", str(self.to), KEY_FORMATS))
        if self.kind == "reformat_time" and self.to not in TIME_FORMATS:
            raise AtKey("to", unknown("date format", str(self.to), TIME_FORMATS))
        if self.kind == "stale" and not (self.period or self.where):
            raise ValueError("The kind stale needs `period` (a column) or `where`.")
        return self

    def definition(self) -> dict[str, Any]:
        """The fault as dyetest.yml holds it."""
        given = self.model_dump(exclude_none=True)
        return {key: int(value) if _is_whole(value) else value for key, value in given.items()}

    @property
    def columns(self) -> list[str]:
        """Those whose values it changes or takes."""
        return [name for name in (self.column, *(self.also or []), self.other) if name]

    @property
    def is_swept(self) -> bool:
        """Whether a sweep made it, as far as its name tells."""
        return bool(self.about) and self.name.startswith(re.sub(r"[^\w.]+", "_", self.input) + ".")

    @property
    def links(self) -> list[Link]:
        """The references that `cascade` follows, parents first. The planner finds them anew for each run."""
        return self._links

    @property
    def children(self) -> list[str]:
        return list(dict.fromkeys(link.child for link in self._links))

    @property
    def gap(self) -> Gap:
        """Late rows and one group's need tests of their own only where events arrive by themselves."""
        own = KINDS[self.kind].gap
        return LOST if own in (LATE, OUTAGE) and not self._is_on_a_feed else own

    def placed(self, links: list[Link], is_on_a_feed: bool) -> Self:
        """With what the planner knows of its input."""
        known = self.model_copy()
        known._links, known._is_on_a_feed = links, is_on_a_feed
        return known

    @property
    def fix(self) -> str:
        """The same for faults that the same test would catch. The planner knows."""
        return self._fix

    def closed_by(self, fix: str) -> Self:
        known = self.model_copy()
        known._fix = fix
        return known

    def story(self) -> str:
        story, arguments = KINDS[self.kind].story, self.definition()
        if self.also:
            *first, last = self.columns
            story, arguments["column"] = story.replace(" was ", " were "), f"{', '.join(first)} and {last}"
        told = story.format(**arguments)
        told += f", along with the related rows of {listed(self.children)}" if self.children else ""
        return told + (", keeping the original" if self.resend else "") + (f" ({self.about})" if self.about else "")


def _is_whole(value: object) -> bool:
    return isinstance(value, float) and value.is_integer() and abs(value) < 1e15


class Waiver(Section):
    """Faults, mutants, or a model's difference from a full refresh, that the team has decided to live with."""

    input: Name | None = None
    model: Name | None = None
    mutant: Name | None = None
    """A name, in which * stands for any text."""
    column: Name | None = None
    kind: Names = []
    reason: Name
    until: date | None = None
    """Its last day."""

    @model_validator(mode="before")
    @classmethod
    def _is_filled_in(cls, data: Any) -> Any:
        given = data if isinstance(data, dict) else {}
        for key in (key for key in ("column", "kind", "until") if given.get(key, "absent") in (None, "", [])):
            raise AtKey(key, f"`{key}` is empty, which would widen the waiver. Fill it in, or remove the key.")
        if given.get("reason") == "WHY":
            raise AtKey("reason", "Replace WHY with the reason for this waiver.")
        if "until" in given:
            try:
                return given | {"until": date.fromisoformat(str(given["until"]))}
            except ValueError:
                raise AtKey(
                    "until", f"`until` must be a day, written as YYYY-MM-DD. '{given['until']}' is not one."
                ) from None
        return data

    @model_validator(mode="after")
    def _known_kinds(self) -> Self:
        if sum(map(bool, [self.input, self.model, self.mutant])) != 1:
            raise ValueError("A waiver needs one of `input`, `model` and `mutant`.")
        if not self.input and (self.column or self.kind):
            key = "model" if self.model else "mutant"
            raise AtKey(key, f"The waiver of a {key} takes no `column` or `kind`. Remove it.")
        for kind in (kind for kind in self.kind if kind not in KINDS):
            raise AtKey("kind", unknown("kind", kind, KINDS))
        return self


class Promise(Section):
    """What an incremental model must cope with, though today's data gives no sign of it."""

    late_days: Annotated[int, Field(ge=1, le=3660)] | None = None
    updates: bool = False
    deletes: bool = False
    null_keys: bool = False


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
            raise AtKey("python", "`python` is for `soda` and `gx`. Put the interpreter into the command.")
        return self


class Config(Section):
    """The content of dyetest.yml."""

    format: int = FORMAT
    queries: int | None = None
    """In a plan for a server: how many queries it sends. A run does not read it."""
    suites: Names = []
    ignore: Names = []
    served: Names = []
    importance: dict[Name, Annotated[float, Field(ge=0)]] = {}
    waivers: list[Waiver] = []
    inputs: dict[Name, Hints] = {}
    incremental: dict[Name, Promise] = {}
    checkers: list[Checker] = []
    faults: list[Fault] = []
    # The meter project's commands read these. They may hold secrets, so they stay out of plans and results.
    load: Any = Field(default=None, exclude=True, repr=False)
    notify: Any = Field(default=None, exclude=True, repr=False)

    @model_validator(mode="after")
    def _names_once(self) -> Self:
        for name, times in Counter(fault.name for fault in self.faults).items():
            if times > 1:
                raise AtKey("faults", f"{times} faults are named '{name}'. Give each a name of its own.")
        for name, times in Counter(
            [*(self.suites or [ALL_TESTS]), *(checker.name for checker in self.checkers)]
        ).items():
            if times > 1:
                raise AtKey(
                    "checkers" if self.checkers else "suites", f"{times} suites or checkers are named '{name}'."
                )
        return self

    def as_written(self) -> dict[str, Any]:
        """The content of a dyetest.yml that says the same."""
        settings = self.model_dump(mode="json", exclude={"format", "faults"}, exclude_defaults=True)
        return {"format": FORMAT, **settings, "faults": [fault.definition() for fault in self.faults]}


def load_config(path: Path) -> Config:
    return read_config(path, Config)
