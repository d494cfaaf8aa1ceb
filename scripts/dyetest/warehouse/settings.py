"""The sections `load` and `notify` of dyetest.yml."""

from typing import Annotated, Literal

from pydantic import BeforeValidator

from dyetest.config import Config, Name, Names, Section, read_config
from dyetest.warehouse.project import WarehouseProject

_OR_JUST_ITS_ADDRESS = BeforeValidator(lambda value: {"to": value} if isinstance(value, str) else value)


class LoadSettings(Section):
    columns: dict[Name, Names] = {}  # noqa: RUF012
    """A contract's column to the other headings that it comes under."""
    constants: dict[Name, Name] = {}  # noqa: RUF012
    decimal: Literal["point", "comma"] | None = None
    dates: Literal["day-first", "month-first"] | None = None
    sheet: Name | None = None
    encoding: Name | None = None


class ReceiverSettings(Section):
    to: Name
    owners: Names = []  # noqa: RUF012
    """Whose events it gets. Empty means everybody's."""


class Settings(Config):
    load: LoadSettings = LoadSettings()
    notify: dict[Name, Annotated[ReceiverSettings, _OR_JUST_ITS_ADDRESS]] = {}  # noqa: RUF012


def read_settings(project: WarehouseProject) -> Settings:
    file = project.options.project_dir / "dyetest.yml"
    return read_config(file, Settings) if file.exists() else Settings()
