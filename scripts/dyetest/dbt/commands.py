"""dbt's own commands on the user's real target, in this process and with one parse for all of them."""

from collections.abc import Callable, Mapping
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from dbt.adapters.factory import get_adapter
from dbt_common.exceptions import CompilationError

from dyetest.common.errors import ConfigError, gist
from dyetest.common.options import DbtOptions
from dyetest.common.secrets import masked, masking
from dyetest.dbt import patches
from dyetest.dbt.invocation import check_parsed, invoke, release_duckdb, save_manifest
from dyetest.dbt.profile import read_target
from dyetest.dbt.warehouse import Warehouse

_T = TypeVar("_T")


class DbtCommands:
    def __init__(self, options: DbtOptions, artifacts: Path | None = None) -> None:
        """`artifacts` takes dbt's files in the place of the project's folder."""
        target = read_target(options)
        self._options, self._artifacts, self._secrets = options, artifacts, target.secrets()
        self._manifest = b""
        parsed = self._invoke(["parse"], {})
        with masking(self._secrets):
            check_parsed(parsed, target.profile)
        self._manifest, self._macros = save_manifest(parsed.result), set(parsed.result.macros)

    def call(self, macro: str, **arguments: Any) -> Any:
        """What one of the package's macros returns."""
        return self.read(lambda warehouse: warehouse.call(macro, **arguments), macro)

    def read(self, function: Callable[[Warehouse], _T], macro: str = "fetch") -> _T:
        """What the function returns, on one connection. It runs in the place of the macro, which must exist."""
        returned, errors = [], []

        def run(_original: Any, task: Any, *_: object) -> None:
            adapter = get_adapter(task.config)
            try:
                with adapter.connection_named(macro):
                    adapter.clear_transaction()
                    returned.append(function(Warehouse(adapter, task.manifest)))
            except Exception as error:  # Each adapter's driver has errors of its own.
                errors.append(error)

        if f"macro.dyetest.{macro}" not in self._macros:
            raise ConfigError("This project is not the meter warehouse, and has not installed the dyetest package.")
        with patches.RUN_OPERATION.around(run):
            outcome = self._invoke(["run-operation", f"dyetest.{macro}"], {})
        if not returned:
            raise ConfigError(self._cause(errors[0] if errors else outcome.exception))
        return returned[0]

    def build(self, *arguments: str, vars: Mapping[str, Any] | None = None) -> dict[str, tuple[str, str]]:
        """Each node's status and message, by its name. `vars` may only be such as parsing does not depend on."""
        outcome = self._invoke(["build", *arguments], vars or {})
        if outcome.exception:
            raise ConfigError(f"dbt stopped: {self._cause(outcome.exception)}")
        return {one.node.name: (one.status.value, self._cause(one.message or "")) for one in outcome.result.results}

    def _invoke(self, command: list[str], more_vars: Mapping[str, Any]) -> Any:
        options = replace(self._options, vars={**self._options.vars, **more_vars})
        try:
            # A DuckDB profile's path counts from the current folder.
            with chdir(options.project_dir):
                return invoke(command, options, self._artifacts, self._manifest)
        finally:
            release_duckdb()

    def _cause(self, error: object) -> str:
        """A macro's own message, without dbt's list of the macros that called it."""
        if isinstance(wrapped := getattr(error, "__context__", None), CompilationError):
            error = wrapped  # As dbt-spark does with every error.
        return gist(masked(str(getattr(error, "msg", None) or error), self._secrets))
