"""The worker processes of a run. A fault that hangs or blows up costs one worker, which is replaced."""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from itertools import count
from pathlib import Path
from typing import Any

from dyetest.common.errors import BuildError, Disturbed, OutOfMemory
from dyetest.common.options import DbtOptions
from dyetest.databases.budget import QueryBudget
from dyetest.databases.scratch_names import WorkerId, new_run
from dyetest.dbt.target import Limits
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.change import Experiment
from dyetest.harness.model.records import Trial
from dyetest.harness.model.setup import Setup
from dyetest.harness.run.shortages import MORE_MEMORY

# These would change what dbt selects, or where it writes.
_DROPPED_VARIABLES = (
    "STATE",
    "DEFER_STATE",
    "RESOURCE_TYPES",
    "EXCLUDE_RESOURCE_TYPES",
    "SAMPLE",
    "RECORDER_MODE",
    "FULL_REFRESH",
    "EVENT_TIME_START",
    "EVENT_TIME_END",
)

_TRIES = 2
_DISTURBED = "Its queries were stopped each time, and not by its data. Run again when the warehouse is less busy."
DIED = f"A worker process died, most likely because the system killed it for lack of memory. {MORE_MEMORY}"


class WorkerLost(Exception):
    def __init__(self, timed_out: bool, last_words: str) -> None:
        self.timed_out, self.last_words = timed_out, last_words


class Worker:
    def __init__(self, setup: Setup) -> None:
        folder = setup.folder
        folder.mkdir()
        dropped = {f"{prefix}{name}" for prefix in ("DBT_", "DBT_ENGINE_") for name in _DROPPED_VARIABLES}
        environment = {name: value for name, value in os.environ.items() if name not in dropped}
        environment |= dict.fromkeys(["TMPDIR", "TEMP", "TMP"], str(folder)) | {"DO_NOT_TRACK": "1"}
        self._log = folder / "worker.log"
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "dyetest.harness.run.worker", str(setup.scratch)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=environment,
                # Ctrl-C is for the parent, which saves what it has and then stops the workers.
                start_new_session=True,
            )
        self._start: Setup | None = setup
        self.baseline: Baseline | None = None
        self.is_called = False
        """Whether a call has had no answer yet."""

    def call(self, method: str, *arguments: Any, deadline: float | None = None) -> Any:
        if start := self._start:
            self._start = None
            self.call("start", start, deadline=deadline)
        assert self._process.stdin and self._process.stdout
        alarm = threading.Timer(deadline - time.monotonic(), self.kill) if deadline else None
        try:
            self.is_called = True
            if alarm:
                alarm.start()
            pickle.dump(pickle.dumps((method, arguments)), self._process.stdin)
            self._process.stdin.flush()
            answer = pickle.load(self._process.stdout)
            self.is_called = False
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            # Only what it said before it read the profile is sure to hold no secret.
            last_words = self._log.read_text(errors="replace").strip().splitlines()[-1:] if method == "start" else []
            raise WorkerLost(deadline is not None and time.monotonic() >= deadline, "".join(last_words)) from None
        finally:
            if alarm:
                alarm.cancel()
        if isinstance(answer, Exception):
            raise answer
        return answer

    def kill(self) -> None:
        if hasattr(os, "killpg") and self._process.poll() is None:
            with suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)  # With the checker that it may be waiting for.
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        self.kill()
        for pipe in filter(None, [self._process.stdin, self._process.stdout]):
            with suppress(OSError):
                pipe.close()


class Pool:
    def __init__(self, options: DbtOptions, scratch: Path, jobs: int, budget: QueryBudget, memory_bytes: int) -> None:
        self._options, self._scratch, self._budget = options, scratch, budget
        self._memory_bytes = memory_bytes
        self._run, self._numbers = new_run(), count(1)
        self._lock = threading.Lock()
        self._closed = self._is_running = False
        self.manifest = b""
        self.workers = [self._spawn(slot) for slot in range(jobs)]

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for worker in self.workers:
                worker.close()

    def keep_one(self) -> None:
        for worker in self.workers[1:]:
            worker.close()
        del self.workers[1:]

    def call_last(self, method: str, *arguments: Any, seconds: float) -> None:
        """Stops the work at hand, makes one more call, and closes. A worker that may be busy is replaced for it."""
        with self._lock:
            is_idle = not (self._closed or self._is_running or self.workers[0].is_called)
            self._closed = True
            for worker in self.workers[is_idle:]:
                worker.close()
        with closing(self.workers[0] if is_idle else self._spawn(0)) as last:
            last.call(method, *arguments, deadline=time.monotonic() + seconds)

    def prepared(self, slot: int, baseline: Baseline) -> Worker:
        worker = self.workers[slot]
        if worker.baseline is not baseline:
            try:
                worker.call("adopt", baseline, self.manifest)
            except WorkerLost:
                raise OutOfMemory(DIED) from None
            worker.baseline = baseline
        return worker

    def revived(self, slot: int, baseline: Baseline) -> Worker:
        """A worker for one more call, even after the deadline has stopped them all."""
        if self._closed:
            self.workers[slot] = self._spawn(slot)
        return self.prepared(slot, baseline)

    def run_all(
        self, baseline: Baseline, experiments: Sequence[Experiment], seconds_each: float, deadline: float | None
    ) -> Iterator[tuple[int, Trial]]:
        """Starts the experiments in order, and yields each one's position and trial as it ends, until the deadline."""
        if self._closed or not experiments:
            return
        self._is_running = True
        pending = iter(enumerate(experiments))
        finished: queue.Queue[tuple[int, Trial] | BaseException] = queue.Queue()

        def work(slot: int) -> None:
            try:
                while not self._closed:
                    self.prepared(slot, baseline)
                    with self._lock:
                        position, experiment = next(pending, (0, None))
                    if experiment is None:
                        return
                    finished.put((position, self._run_one(slot, baseline, experiment, seconds_each)))
            except BaseException as error:
                finished.put(error)

        threads = [threading.Thread(target=work, args=(slot,), daemon=True) for slot in range(len(self.workers))]
        for thread in threads:
            thread.start()
        for _ in experiments:
            try:
                answer = finished.get(timeout=deadline and max(deadline - time.monotonic(), 0))
            except queue.Empty:
                self.close()
                return
            if isinstance(answer, BaseException):
                raise answer
            yield answer
        for thread in threads:
            thread.join()
        self._is_running = False

    def _run_one(self, slot: int, baseline: Baseline, experiment: Experiment, seconds: float) -> Trial:
        """After anything but an answer, it is not known what the worker has left, so it is replaced."""
        for _ in range(_TRIES):
            worker = self.prepared(slot, baseline)
            try:
                trial: Trial = worker.call("run", experiment, deadline=time.monotonic() + seconds)
                return trial
            except Disturbed as error:
                trial = Trial("dbt", doubt=_DISTURBED, note=str(error))
            except (BuildError, OutOfMemory) as error:
                trial = Trial("dbt", ended="died", note=str(error))
            except WorkerLost as lost:
                note = f"stopped after {seconds:.0f} s" if lost.timed_out else DIED
                trial = Trial("dbt", ended="timeout" if lost.timed_out else "died", note=note)
            with self._lock:
                if not self._closed:
                    self.workers[slot].close()
                    self.workers[slot] = self._spawn(slot)
            if trial.ended or self._closed:
                break
        return trial

    def _spawn(self, slot: int) -> Worker:
        worker_id = WorkerId(self._run, os.getpid(), slot, next(self._numbers))
        folder = self._scratch / f"worker-{worker_id.number}"
        limits = Limits(self._memory_bytes, folder / "spill")
        return Worker(Setup(self._options, self._scratch, folder, limits, worker_id, self._budget))
