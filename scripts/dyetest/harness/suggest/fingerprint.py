"""Digests of a call's options and of the project's files, each under the words that name it to a user."""

import os
import re
from collections.abc import Iterator
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

from dyetest.common.digests import digest
from dyetest.common.options import DbtOptions
from dyetest.harness.model.plans import Request

Fingerprint = dict[str, str]

_NOT_SOURCE = {"target", "logs", "node_modules", "__pycache__"}
_MARKS_OF_OTHER_FOLDERS = ("pyvenv.cfg", "results.json", "run_results.json")
_ENV_VAR = re.compile(rb"""env_var\(\s*['"](?!DBT_ENV_SECRET)(\w+)""")


def of_call(dbt: DbtOptions, request: Request, fault_time_limit: float | None) -> Fingerprint:
    """What is known before anything is built."""
    flags: dict[str, object] = {
        "--target": [dbt.profile, dbt.target],
        "--vars": dbt.vars,
        "--sweep": request.sweep,
        "--seed": request.seed,
        "--max-faults": request.max_faults,
        "--select": request.select,
        "--state": request.state,
        "--next-batch": request.next_batch,
        "--engine": request.engine,
        "--only": request.only,
        "--samples or --no-samples": request.values,
        "--fault-time-limit": fault_time_limit and float(fault_time_limit),
        "--against": [fault.definition() for fault in request.old_faults],
    }
    if request.mutation:
        flags["--max-mutants"] = [request.mutation.most, request.mutation.old_names]
    if request.sample != "auto":
        flags["--sample"] = request.sample
    found = {f"the version of {name}": version(name) for name in ("dyetest", "dbt-core")}
    found["the configuration"] = digest(request.config.as_written())
    found |= {f"the option {flag}": digest(value) for flag, value in flags.items()}
    checks = [name for one in request.config.checkers for name in [*(one.soda or []), *(one.gx or {}).values()]]
    for name in [
        "dbt_project.yml",
        "selectors.yml",
        *checks,
        *project_files(dbt.project_dir, (".sql", ".yml", ".yaml", ".py")),
    ]:
        if (file := dbt.project_dir / name).is_file() and os.access(file, os.R_OK):
            content = file.read_bytes()
            found[f"the file {name}"] = sha256(content).hexdigest()
            for variable in map(bytes.decode, _ENV_VAR.findall(content)):
                # One digest for all, so that no single value can be guessed from it.
                found["the environment"] = digest([found.get("the environment"), os.environ.get(variable)])
    return found


def project_files(project: Path, suffixes: tuple[str, ...], with_top: bool = False) -> Iterator[str]:
    """In the project's folders and its packages. A folder that is linked twice is read once."""
    seen = {project}
    for folder, subfolders, names in os.walk(project, followlinks=True):
        here = Path(folder)
        subfolders[:] = sorted(name for name in subfolders if _may_hold_source(here / name, seen))
        seen.update((here / name).resolve() for name in subfolders)
        if with_top or here != project:
            sources = (name for name in sorted(names) if name.endswith(suffixes))
            yield from ((here / name).relative_to(project).as_posix() for name in sources if name != "plan.yml")


def _may_hold_source(folder: Path, seen: set[Path]) -> bool:
    if folder.name in _NOT_SOURCE or folder.name.startswith(".") or folder.resolve() in seen:
        return False
    return not any(os.path.exists(folder / mark) for mark in _MARKS_OF_OTHER_FOLDERS)
