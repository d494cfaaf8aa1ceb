"""Runs each dbt command in a new process. They are forked from one that has loaded dbt, and opens no database."""

import gc
import json
import os
import signal
import subprocess
import sys
import traceback
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import SimpleNamespace

SECONDS_FOR_A_COMMAND = 600


@contextmanager
def forked_dbt():
    """Yields `dbt(folder, *arguments)`, which returns what dbt printed."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("DBT_")}
    environment |= {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, __file__], env=environment, text=True, **pipes) as server:
        yield partial(_ask, server)


def _ask(server, folder, *arguments):
    log = folder / "target" / "printed.txt"
    log.parent.mkdir(exist_ok=True)
    print(json.dumps([str(folder), str(log), arguments]), file=server.stdin, flush=True)
    if (status := int(server.stdout.readline())) < 0:
        raise RuntimeError(f"`dbt {' '.join(arguments)}` was ended by signal {-status}.")
    return log.read_text(encoding="utf-8")


def _serve():
    import dbt.task.build
    import dbt.task.freshness  # noqa: F401
    from dbt_common.clients.jinja import template_cache

    answers = open(os.dup(1), "w")  # noqa: SIM115
    for number, request in enumerate(sys.stdin):
        folder, log, arguments = json.loads(request)
        if number == 0 and arguments[0] == "parse":
            # dbt generates much of its own code on first use: for a full parse, and again for a partial one.
            # The static parser would start threads, which a forked process would lack and wait for.
            for _ in range(2):
                _run(folder, log, [*arguments, "--no-static-parser"])
        reading, writing = os.pipe()
        gc.freeze()
        if not (child := os.fork()):
            known = set(template_cache.file_cache)
            signal.alarm(SECONDS_FOR_A_COMMAND)
            gc.disable()
            _run(folder, log, arguments)
            with open(writing, "w") as pipe:
                json.dump(list(template_cache.file_cache.keys() - known), pipe)
            os._exit(0)
        os.close(writing)
        # Compiling a macro's text is much of a short command, and gives the same template every time.
        with open(reading) as pipe:
            for text in json.loads(pipe.read() or "[]"):
                template_cache.get_node_template(SimpleNamespace(macro_sql=text))
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), file=answers, flush=True)


def _run(folder, log, arguments):
    from dbt.cli.main import cli

    os.chdir(folder)
    with Path(log).open("w") as printed:
        os.dup2(printed.fileno(), 1)
        os.dup2(printed.fileno(), 2)
    try:
        cli(arguments, prog_name="dbt")
    except SystemExit:
        pass
    except Exception:
        traceback.print_exc()
    sys.stdout.flush()


if __name__ == "__main__":
    _serve()
