"""`dyetest month`: load, build, notify and status in one command, for a scheduler."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from dyetest.cli.shared import file_options, json_option, print_json, to_option
from dyetest.cli.status import read_status, status_lines
from dyetest.common.errors import BuildError, DyetestError, ResourceError
from dyetest.common.options import DbtOptions, dbt_options
from dyetest.common.text import say

_FAILED = ("error", "fail", "partial success")


class _Month:
    """A step that fails does not stop the later ones."""

    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json
        self.results: dict[str, Any] = dict.fromkeys(("load", "build", "notify", "status"))
        self.errors: dict[str, str] = {}
        self.exit_status = 0

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        try:
            yield
        except DyetestError as error:
            self.errors[name] = str(error)
            is_the_build = name == "build" and not isinstance(error, ResourceError)
            self.fail(BuildError.exit_status if is_the_build else error.exit_status)
            say(f"Error: {error}".splitlines(), err=True)
        except Exception as error:
            # Its text may hold a secret, so the receivers only get its kind.
            self.errors[name] = f"The {name} stopped with {type(error).__name__}. See the output of `dyetest month`."
            raise

    def fail(self, exit_status: int) -> None:
        self.exit_status = self.exit_status or exit_status

    def show(self, name: str, result: Any, lines: Callable[[Any], Iterable[str]]) -> None:
        self.results[name] = result
        say([] if self.as_json else lines(result))


@click.command()
@click.argument("files", metavar="[FILE...]", nargs=-1)
@file_options
@to_option
@json_option
def month(files: tuple[str, ...], to: tuple[str, ...], samples: bool, as_json: bool, **place: Any) -> None:
    """Load files, run dbt build, notify and show the status.

    A step that fails does not stop the later ones, and the receivers are told of it. The first one that fails sets the
    exit status: 2 if a file was refused, 3 if the build failed, 1 if a receiver was down, 2 if one is set up
    wrongly, and 1 if the month can't be published.
    """
    from dyetest.dbt.commands import DbtCommands
    from dyetest.meter import views
    from dyetest.meter.load.loading import load
    from dyetest.meter.notify.events import exit_status
    from dyetest.meter.notify.steps import Steps, notify_of
    from dyetest.meter.originals import check_upgraded

    flags = {name: place.pop(name) for name in ("decimal", "dates", "sheet", "encoding")}
    options, run, steps = dbt_options(**place), _Month(as_json), Steps()
    try:
        check_upgraded(options.project_dir)
        if files:
            steps.errors["load"] = None
            with run.step("load"):
                run.show("load", load(options, files, **flags), views.load_lines)
        steps.errors["build"] = None
        with run.step("build"):
            nodes = DbtCommands(options).build()
            run.show(
                "build", [{"name": name, "status": one[0], "message": one[1]} for name, one in nodes.items()], _built
            )
            steps.failed_nodes = {name: message for name, (status, message) in nodes.items() if status in _FAILED}
            run.fail(BuildError.exit_status if steps.failed_nodes else 0)
    except Exception as error:
        refusal = {"build": str(error)} if isinstance(error, DyetestError) else {}
        with run.step("notify"):
            notify_of(Steps({**run.errors, **refusal}), options, to, samples)
        raise
    steps.errors |= run.errors
    with run.step("notify"):
        run.show("notify", notify_of(steps, options, to, samples), lambda results: map(views.notified_line, results))
        run.fail(exit_status(run.results["notify"]))
    # After a build that died, the ledger describes an earlier one.
    if "build" not in run.errors:
        with run.step("status"):
            _status(run, options, place)
    if as_json:
        print_json(run.results | {"errors": run.errors, "exit_status": run.exit_status})
    elif "load" in run.errors:
        say(["The files were not loaded, so nothing above includes them."])
    raise SystemExit(run.exit_status)


def _built(nodes: list[dict[str, str]]) -> Iterator[str]:
    counts = Counter(node["status"] for node in nodes)
    yield "dbt build: " + ", ".join(f"{count} {status}" for status, count in counts.most_common()) + "."
    yield from (f"  {node['name']}: {node['message'] or node['status']}" for node in nodes if node["status"] in _FAILED)


def _status(run: _Month, options: DbtOptions, place: dict[str, Any]) -> None:
    from dyetest.common.answer import Answer, Finding

    found = read_status(options)
    # The ledger knows nothing of a file that was refused, or of a model that it leaves out.
    failures = {"load": "load" in run.errors, "build": any(node["status"] in _FAILED for node in run.results["build"])}
    if found.answer.can_publish and (step := next((name for name in failures if failures[name]), None)):
        doubt = Finding(f"{step}_failed", run.errors.get(step, "dbt's messages are above."))
        found.answer = Answer(False, f"The new figures can't be published: the {step} failed.", [doubt])
    run.show("status", found.as_json(), lambda _: ["", *status_lines(found.answer, place)])
    run.fail(0 if found.answer.can_publish else 1)
