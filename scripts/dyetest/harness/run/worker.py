"""A worker process: answers the calls that arrive on standard input, and dies with its parent."""

import gc
import os
import pickle
import queue
import shutil
import signal
import sys
import threading
import traceback
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO

from dyetest.common.errors import DyetestError
from dyetest.harness.run.shortages import shortage_in


def serve(scratch: Path) -> None:
    # Macros and Python models may print, which must not land among the answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    calls: queue.Queue[bytes] = queue.Queue()
    threading.Thread(target=_listen, args=(os.fdopen(os.dup(0), "rb"), calls, scratch), daemon=True).start()

    # Importing dbt makes a million objects that live forever, and collecting among them is a tenth of the start.
    gc.disable()
    from dyetest.harness.driver.listener import skipping_idle_work
    from dyetest.harness.run.session import Session

    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
    for_life = ExitStack()
    for_life.enter_context(skipping_idle_work())
    session: Session | None = None
    while True:
        method, arguments = pickle.loads(calls.get())
        answer: Any = None
        try:
            if session is None:
                session = Session(*arguments)
            else:
                answer = getattr(session, method)(*arguments)
        except DyetestError as error:
            answer = error
        except Exception:
            answer = RuntimeError(f"A worker failed.\n{traceback.format_exc()}")
        # dbt makes a refused or cancelled query a node's error, which would be blamed on the fault.
        refusal = session and (session.budget.refusal or session.disturbance())
        answer = refusal or shortage_in(answer, scratch) or answer
        experiment = arguments[0] if method == "run" else None
        pickle.dump(session.redactor.shown(answer, experiment) if session else answer, answers)
        answers.flush()


def _listen(source: BinaryIO, calls: queue.Queue[bytes], scratch: Path) -> None:
    # Calls stay pickled here: opening one imports modules, which would race with the import of dbt.
    try:
        while True:
            calls.put(pickle.load(source))
    except (EOFError, pickle.UnpicklingError):
        # The parent was killed, so nobody else will clean up.
        shutil.rmtree(scratch, ignore_errors=True)
        if hasattr(os, "killpg"):
            os.killpg(0, signal.SIGKILL)
        os._exit(1)


if __name__ == "__main__":
    serve(Path(sys.argv[1]))
