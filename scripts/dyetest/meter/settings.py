"""The sections `load` and `notify` of dyetest.yml."""

import unicodedata
from typing import Annotated, Self

from pydantic import BeforeValidator, model_validator

from dyetest.common.settings import KEYS, AtKey, Name, Names, Section, read_config
from dyetest.files.layout import ReadOptions
from dyetest.meter.project import MeterProject

_OR_JUST_ITS_ADDRESS = BeforeValidator(lambda value: {"to": value} if isinstance(value, str) else value)


def plain_word(read_type: str) -> str:
    """As the build compares read types."""
    return unicodedata.normalize("NFC", read_type).lower().strip().replace("_", " ").replace("-", " ")


class ReadTypes(Section):
    """A supplier's words for each type of read."""

    actual: Names = []
    estimated: Names = []
    no_access: Names = []

    @model_validator(mode="after")
    def _one_meaning_each(self) -> Self:
        meanings: dict[str, str] = {}
        for kind, words in self:
            for word in words:
                if (other := meanings.setdefault(plain_word(word), kind)) != kind:
                    raise AtKey(kind, f"The read type '{word}' is under both `{other}` and `{kind}`. Keep one.")
        return self

    def meanings(self) -> dict[str, str]:
        return {plain_word(word): plain_word(kind) for kind, words in self for word in words}


class LoadSettings(ReadOptions):
    columns: dict[Name, Names] = {}
    """A contract's column to the other headings that it comes under."""
    constants: dict[Name, Name] = {}
    read_types: ReadTypes = ReadTypes()


class ReceiverSettings(Section):
    to: Name
    owners: Names = []
    """Whose events it gets. Empty means everybody's."""
    samples: bool = False
    """Whether it may see real values from rows."""


class _Alerts(Section):
    """Other sections are passed over here, so that a mistake in one of them does not stop an alert."""

    other_keys = KEYS

    notify: dict[Name, Annotated[ReceiverSettings, _OR_JUST_ITS_ADDRESS]] = {}


class Settings(_Alerts):
    load: LoadSettings = LoadSettings()


def read_settings(project: MeterProject) -> Settings:
    file = project.options.project_dir / "dyetest.yml"
    return read_config(file, Settings) if file.exists() else Settings()


def read_receivers(project: MeterProject) -> dict[str, ReceiverSettings]:
    file = project.options.project_dir / "dyetest.yml"
    return read_config(file, _Alerts).notify if file.exists() else {}
