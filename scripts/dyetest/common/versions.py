"""What the installed dbt and DuckDB can't do."""

from importlib.metadata import PackageNotFoundError, version

from dyetest.common.errors import ConfigError


def check_dbt() -> None:
    found = _installed("dbt-core")
    if not found.startswith("1."):
        raise ConfigError(
            f"dyetest drives dbt as a Python library, so it needs dbt-core 1.10, 1.11 or 1.12, and finds {found}. "
            "Install dyetest in a virtual environment of its own, where it brings one. "
            "The tests of its dbt package also run under dbt 2."
        )


def meter_project_needs() -> str | None:
    """Before version 2, DuckDB has no time limit on a statement, which the meter project sets."""
    found = _installed("duckdb")
    if not found.startswith("1."):
        return None
    return f"The meter project needs DuckDB 2, and this is {found}. Run `pip install 'duckdb>=2'`."


def _installed(package: str) -> str:
    try:
        return version(package)
    except PackageNotFoundError:
        return "none"
