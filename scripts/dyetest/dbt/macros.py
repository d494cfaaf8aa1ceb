"""Renders the dbt package's macros for an engine, so that the operations run the same SQL as the tests.

Starting dbt takes seconds and needs a project that has installed the package. The macros use so little of dbt that
plain Jinja can stand in for it.
"""

import datetime
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NoReturn

import jinja2
from jinja2.runtime import Macro

from dyetest.common.errors import ConfigError
from dyetest.common.package_files import project_files

_PARENTS = {"redshift": "postgres", "databricks": "spark"}
"""dbt gives these adapters the other's macros where they have none of their own."""
TEXT_TYPES = {
    **dict.fromkeys(["duckdb", "postgres", "redshift", "snowflake"], "text"),
    **dict.fromkeys(["bigquery", "databricks", "spark"], "string"),
    "trino": "varchar",
}
"""What `dbt.type_string()` gives on each adapter that the macros are written for."""


def forms_of(macro: str, adapter: str) -> list[str]:
    """The names that `adapter.dispatch` looks for, in its order."""
    return [f"{prefix}__{macro}" for prefix in (adapter, _PARENTS.get(adapter), "default") if prefix]


class _Returned(Exception):
    """How dbt's `return()` leaves a macro."""


def _return(value: object) -> NoReturn:
    raise _Returned(value)


def _refuse(message: str) -> NoReturn:
    raise ConfigError(message)


def _callable(macro: Macro) -> Callable[..., Any]:
    def call(*args: object, **kwargs: object) -> Any:
        try:
            return macro(*args, **kwargs)
        except _Returned as returned:
            return returned.args[0]

    return call


class _Macros(SimpleNamespace):
    """Compiles a file when one of its macros is first used. A project's other files may need the real dbt."""

    def __init__(self, folder: Path, environment: jinja2.Environment) -> None:
        texts = (path.read_text(encoding="utf-8-sig", errors="replace") for path in sorted(folder.rglob("*.sql")))
        self._texts = {name: text for text in texts for name in re.findall(r"{%-?\s*macro\s+(\w+)", text)}
        self._environment = environment

    def __getattr__(self, wanted: str) -> Any:
        for name, value in vars(self._environment.from_string(self._texts.get(wanted, "")).module).items():
            if isinstance(value, Macro):
                setattr(self, name, _callable(value))
        return object.__getattribute__(self, wanted)


@cache
def package(project: Path | None = None, engine: str = "duckdb") -> SimpleNamespace:
    """The macros by name, as `dyetest.name` reaches them in dbt. With a project, its own copy of them.

    For macros that read vars, set the attribute `var` to a function like dbt's.
    """
    environment = jinja2.Environment(extensions=["jinja2.ext.do"], undefined=jinja2.StrictUndefined)
    macros = _Macros((project or project_files()) / "macros", environment)
    text = TEXT_TYPES[engine]

    def dispatch(name: str, _package: str) -> Any:
        return next(getattr(macros, form) for form in forms_of(name, engine) if hasattr(macros, form))

    environment.globals.update(
        {
            "dyetest": macros,
            "return": _return,
            "var": lambda *args: macros.var(*args),
            "adapter": SimpleNamespace(dispatch=dispatch),
            "exceptions": SimpleNamespace(raise_compiler_error=_refuse),
            "modules": SimpleNamespace(re=re, datetime=datetime),
            "dbt": SimpleNamespace(type_string=lambda: text, escape_single_quotes=lambda s: s.replace("'", "''")),
        }
    )
    return macros
