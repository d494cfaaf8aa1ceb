"""suggestions.json: what the last `suggest` proved, so that --write need not prove it again."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from dyetest.harness.model.results import Results
from dyetest.harness.reports.files import write_whole
from dyetest.harness.run.grading import Job
from dyetest.harness.suggest import fingerprint
from dyetest.harness.suggest.edits import Edits
from dyetest.harness.suggest.proposals import Wishes

_DATA_FILES = (".csv", ".tsv", ".gz", ".json", ".jsonl", ".parquet", ".duckdb", ".db", ".wal")


class Saved(BaseModel):
    format: Literal[1] = 1
    state: fingerprint.Fingerprint
    edits: Edits
    results: Results


def state_of(job: Job, wishes: Wishes) -> fingerprint.Fingerprint:
    """Data outside the project's folder can't be seen without a run, so a proof also ends with its day."""
    limits = ("max_lag", "fail_under", "min_damage_stopped", "min_damage_blocked", "max_false_alarms")
    gates = {name: job.options.get(name) for name in limits}
    state = fingerprint.of_call(job.dbt, job.request, job.options.get("fault_time_limit"))
    state |= {"the day": job.today, "an option": repr([wishes, job.request.only_inputs, gates])}
    return state | dict(_data_files(job.dbt.project_dir))


def as_written(job: Job, wishes: Wishes, saved: Saved) -> Saved:
    """For the project with the tests in it."""
    return Saved(state=state_of(job, wishes), edits=Edits(before={}, after={}), results=saved.results)


def save(job: Job, saved: Saved) -> None:
    write_whole(job.folder / "suggestions.json", saved.model_dump_json())


def load(job: Job) -> Saved | None:
    try:
        return Saved.model_validate_json((job.folder / "suggestions.json").read_bytes())
    except (OSError, ValueError):
        return None


def _data_files(project: Path) -> Iterator[tuple[str, str]]:
    for name in fingerprint.project_files(project, _DATA_FILES, with_top=True):
        if (project / name).is_file():
            status = (project / name).stat()
            yield f"the file {name}", f"{status.st_size} {status.st_mtime_ns}"
