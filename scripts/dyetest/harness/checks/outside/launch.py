"""Starting a checker, and reading what it prints."""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from dyetest.common.errors import ConfigError
from dyetest.common.sql import Relation
from dyetest.harness.model.baseline import SandboxDir
from dyetest.harness.model.config import Checker

_NO_TELEMETRY = {"DO_NOT_TRACK": "1", "SODA_CORE_TELEMETRY_ENABLED": "false", "GX_ANALYTICS_ENABLED": "false"}
_MAX_OUTPUT_BYTES = 20_000_000


class Answer(BaseModel):
    name: str
    model: str
    status: Literal["pass", "warn", "fail", "error"]
    failures: int = 0
    message: str = ""


class _Output(BaseModel):
    format: Literal[1] = 1
    checks: list[Answer]


class CheckerFailed(Exception):
    def __init__(self, message: str, timed_out: bool = False) -> None:
        super().__init__(message)
        self.timed_out = timed_out


@dataclass(frozen=True)
class Launcher:
    project_dir: Path
    sandbox: SandboxDir
    catalog: str

    def run(self, checker: Checker, relations: dict[str, Relation]) -> list[Answer]:
        """Raises CheckerFailed unless it ends in time with readable verdicts. Its exit status does not count."""
        database = str(self.sandbox.database(self.catalog))
        names = self.sandbox.root.parent / "relations.json"
        names.write_text(json.dumps({name: str(relation) for name, relation in relations.items()}), encoding="utf-8")
        environment = os.environ | _NO_TELEMETRY | {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONIOENCODING": "utf-8"}
        environment |= {
            "DYETEST_DATABASE": database,
            "DYETEST_RELATIONS": str(names),
            "DYETEST_PROJECT_DIR": str(self.project_dir),
        }
        command = self._command(checker, database)
        # Files and not pipes, which a child of the checker could hold open past its time limit.
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
            try:
                cwd = self.project_dir if checker.command else self.sandbox.cwd
                status = subprocess.run(
                    command,
                    cwd=cwd,
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=errors,
                    timeout=checker.time_limit,
                ).returncode
            except subprocess.TimeoutExpired:
                raise CheckerFailed(
                    f"the checker {checker.name} exceeded its time limit of {checker.time_limit:g} s", True
                ) from None
            except OSError as error:
                raise ConfigError(f"Can't start the checker {checker.name} ({command[0]}): {error.strerror}.") from None
            output.seek(0)
            errors.seek(max(errors.seek(0, os.SEEK_END) - 2000, 0))
            printed, complaints = (
                output.read(_MAX_OUTPUT_BYTES),
                errors.read().decode(errors="replace").strip().splitlines(),
            )
        try:
            return _Output.model_validate_json(printed.decode("utf-8-sig", errors="replace")).checks
        except ValidationError as invalid:
            problem = invalid.errors()[0]
            why = complaints[-1] if status and complaints else " ".join([*map(str, problem["loc"]), problem["msg"]])
            raise CheckerFailed(
                f"the checker {checker.name} printed no results (exit status {status}): {why[:300]}"
            ) from None

    def _command(self, checker: Checker, database: str) -> list[str]:
        if checker.command:
            if any("{database}" in word for word in checker.command):
                return [word.replace("{database}", database) for word in checker.command]
            return [*checker.command, database]
        python = checker.python or sys.executable
        python = str(self.project_dir / Path(python).expanduser()) if "/" in python or os.sep in python else python
        files = checker.soda or list((checker.gx or {}).values())
        for file in (file for file in files if not (self.project_dir / file).is_file()):
            raise ConfigError(f"The checker {checker.name} needs {self.project_dir / file}, which does not exist.")
        paths = [str(self.project_dir / file) for file in files]
        arguments = (
            paths if checker.soda else [word for pair in zip(checker.gx or {}, paths, strict=True) for word in pair]
        )
        return [
            python,
            "-B",
            str(Path(__file__).parent / "adapters" / ("run_soda.py" if checker.soda else "run_gx.py")),
            *arguments,
        ]
