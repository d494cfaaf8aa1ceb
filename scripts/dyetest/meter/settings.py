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
