"""dbt's own commands on the user's real target, in this process and with one parse for all of them."""

import json
import sys
from collections.abc import Mapping
from contextlib import chdir
from pathlib import Path
from typing import Any
from unittest.mock import patch

from dbt.adapters.factory import get_adapter
from dbt.cli.main import dbtRunner
from dbt.task.run_operation import RunOperationTask

from dyetest.dbt_api.saved import load_manifest, save_manifest
from dyetest.errors import ConfigError, gist
from dyetest.options import DbtOptions

_FLAGS = "--no-send-anonymous-usage-stats --log-level none --log-level-file none --no-write-json"


class DbtCommands:
    def __init__(self, options: DbtOptions, artifacts: Path | None = None) -> None:
        """`artifacts` takes the place of the project's target folder."""
        self._options, self._artifacts = options, artifacts
        self._manifest = b""
        parsed = self._invoke(["parse"], {})
        if parsed.exception:
            raise ConfigError(f"dbt can't parse the project: {_cause(parsed.exception)}")
        self._manifest = save_manifest(parsed.result)

    def call(self, macro: str, **arguments: Any) -> Any:
        """What one of the package's macros returns. `dbt run-operation` throws that away, and only logs an error."""
        returned, errors = [], []

        def run(task: Any, *_: object) -> None:
            adapter = get_adapter(task.config)
            try:
                with adapter.connection_named(macro):
                    adapter.clear_transaction()
                    returned.append(adapter.execute_macro(macro, task.manifest, project="dyetest", kwargs=arguments))
            except Exception as error:  # Each adapter's driver has errors of its own.
                errors.append(error)

        if f"macro.dyetest.{macro}" not in load_manifest(self._manifest).macros:
            raise ConfigError("This project is not the meter warehouse, and has not installed the dyetest package.")
        with patch.object(RunOperationTask, "_run_unsafe", run):
            outcome = self._invoke(["run-operation", f"dyetest.{macro}"], {})
        if not returned:
            raise ConfigError(_cause(errors[0] if errors else outcome.exception))
        return returned[0]

    def build(self, *arguments: str, vars: Mapping[str, Any] | None = None) -> dict[str, tuple[str, str]]:
        """Each node's status and message, by its name. `vars` may only be such as parsing does not depend on."""
        outcome = self._invoke(["build", *arguments], vars or {})
        if outcome.exception:
            raise ConfigError(f"dbt stopped: {_cause(outcome.exception)}")
        return {one.node.name: (one.status.value, gist(one.message or "")) for one in outcome.result.results}

    def _invoke(self, command: list[str], more_vars: Mapping[str, Any]) -> Any:
        options = self._options
        given = {
            "--project-dir": options.project_dir,
            "--profiles-dir": options.profiles_dir,
            "--profile": options.profile,
            "--target": options.target,
            "--target-path": self._artifacts,
            "--vars": json.dumps({**options.vars, **more_vars}, default=str),
        }
        flags = [str(part) for flag, value in given.items() if value for part in (flag, value)]
        try:
            # A DuckDB profile's path counts from the current folder.
            with chdir(options.project_dir):
                manifest = load_manifest(self._manifest) if self._manifest else None
                return dbtRunner(manifest=manifest).invoke([*command, *_FLAGS.split(), *flags])
        finally:
            _release_duckdb()


def _cause(error: object) -> str:
    """A macro's own message, without dbt's list of the macros that called it."""
    return gist(getattr(error, "msg", None) or error)


def _release_duckdb() -> None:
    """dbt-duckdb keeps its file locked until the process ends."""
    module = sys.modules.get("dbt.adapters.duckdb.connections")
    if module and (environment := module.DuckDBConnectionManager._ENV):
        environment.close()
        module.DuckDBConnectionManager._ENV = None
