"""The trials of earlier runs, in one SQLite file of the output folder. It also lets a run that stopped carry on."""

import sqlite3
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from dyetest.common.errors import ResourceError
from dyetest.common.values import Values
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.change import Experiment
from dyetest.harness.model.records import Trial
from dyetest.harness.reports.files import CACHE
from dyetest.harness.run.keys import Keys

MOST_BYTES = 50_000_000
_OPENNESS: dict[Values, int] = {"none": 0, "harmless": 1, "real": 2}
_UNFINISHED = "unfinished"
_TABLE = "create table if not exists entries (key text primary key, content blob, openness integer, used real)"
_TOO_OLD = """
    delete from entries where key in (
        select key from (select key, sum(length(content)) over (order by used desc, key) as bytes from entries)
        where bytes > ?
    )
"""
M = TypeVar("M", bound=BaseModel)


class Moment(BaseModel):
    """When a run began."""

    now: datetime
    today: str


class Cache:
    def __init__(self, folder: Path, values: Values, is_read: bool = True) -> None:
        self._file, self._openness, self.is_read = folder / CACHE, _OPENNESS[values], is_read

    def unfinished(self) -> Moment | None:
        return self.get(_UNFINISHED, Moment) if self._file.exists() else None

    def begin(self, moment: Moment) -> None:
        """What an earlier run was free to show, and this one is not, goes."""
        self._execute("delete from entries where openness > ?", self._openness)
        self._execute(_TOO_OLD, MOST_BYTES)
        self.put(_UNFINISHED, moment)

    def finish(self) -> None:
        self.put(_UNFINISHED, None)
        self._execute(_TOO_OLD, MOST_BYTES)

    def get(self, key: str, kind: type[M], fits: Callable[[M], bool] = lambda _: True) -> M | None:
        if self.is_read and (found := next((one for one in self.under(key, kind) if fits(one[1])), None)):
            self._execute("update entries set used = ? where key = ?", time.time(), found[0])
            return found[1]
        return None

    def under(self, key: str, kind: type[M]) -> Iterator[tuple[str, M]]:
        """The entry of that key, and those that add a space and a variant to it."""
        for name, content in self._execute(
            "select key, content from entries where key between ? and ?", key, f"{key}!"
        ):
            with suppress(ValidationError, zlib.error):
                yield name, kind.model_validate_json(zlib.decompress(content))

    def put(self, key: str, entry: BaseModel | None) -> None:
        if entry is None:
            self._execute("delete from entries where key = ?", key)
        else:
            content = zlib.compress(entry.model_dump_json().encode())
            self._execute("replace into entries values (?, ?, ?, ?)", key, content, self._openness, time.time())

    def _execute(self, sql: str, *parameters: object) -> list[tuple[str, bytes]]:
        try:
            with closing(sqlite3.connect(self._file, timeout=60, isolation_level=None)) as db:
                # Setting auto_vacuum writes to the file, and would wait for the disk unless synchronous comes first.
                db.executescript(
                    f"pragma synchronous = off; pragma auto_vacuum = full; pragma secure_delete = on; {_TABLE}"
                )
                return db.execute(sql, parameters).fetchall()
        except sqlite3.OperationalError as error:
            raise ResourceError(f"Can't write {self._file}: {error}. Free some space, or delete that file.") from None
        except sqlite3.DatabaseError:
            self._file.unlink(missing_ok=True)  # It is damaged, and only ever saves time.
            return []


class _Entry(BaseModel, ser_json_inf_nan="constants"):
    trial: Trial
    tests: str
    only_at: str | None
    """The run that it is valid in, if another might see something else."""


class KeptTrials:
    """Those of one clean build."""

    def __init__(self, cache: Cache, baseline: Baseline) -> None:
        self._cache, self._keys = cache, Keys(baseline)

    def find(self, experiment: Experiment) -> Trial | None:
        entry = self._cache.get(self._keys.of(experiment), _Entry, partial(self._holds, experiment))
        return entry.trial if entry else None

    def keep(self, experiment: Experiment, trial: Trial | None) -> None:
        """None takes back an earlier one. Those with other tests stay, as a review has two sets of them."""
        key = self._keys.of(experiment)
        for name in [name for name, entry in self._cache.under(key, _Entry) if self._holds(experiment, entry)]:
            self._cache.put(name, None)
        if trial:
            tests = self._keys.of_tests(experiment, trial)
            only_at = self._keys.moment if trial.ended or trial.doubt or trial.open_because else None
            self._cache.put(f"{key} {tests}", _Entry(trial=trial, tests=tests, only_at=only_at))

    def _holds(self, experiment: Experiment, entry: _Entry) -> bool:
        is_in_time = entry.only_at in (None, self._keys.moment)
        return is_in_time and entry.tests == self._keys.of_tests(experiment, entry.trial)
