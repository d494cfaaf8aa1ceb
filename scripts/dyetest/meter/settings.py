"""The sections `load` and `notify` of dyetest.yml."""

from typing import Annotated

from pydantic import BeforeValidator

from dyetest.common.settings import KEYS, Name, Names, Section, read_config
from dyetest.files.layout import ReadOptions
from dyetest.meter.project import MeterProject

_OR_JUST_ITS_ADDRESS = BeforeValidator(lambda value: {"to": value} if isinstance(value, str) else value)


class LoadSettings(ReadOptions):
    columns: dict[Name, Names] = {}
    """A contract's column to the other headings that it comes under."""
    constants: dict[Name, Name] = {}


class ReceiverSettings(Section):
    to: Name
    owners: Names = []
    """Whose events it gets. Empty means everybody's."""


class Settings(Section):
    """The harness's sections are passed over here, so that a mistake in one of them does not stop a load."""

    other_keys = KEYS

    load: LoadSettings = LoadSettings()
    notify: dict[Name, Annotated[ReceiverSettings, _OR_JUST_ITS_ADDRESS]] = {}


def read_settings(project: MeterProject) -> Settings:
    file = project.options.project_dir / "dyetest.yml"
    return read_config(file, Settings) if file.exists() else Settings()
