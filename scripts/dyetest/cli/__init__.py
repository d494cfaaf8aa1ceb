"""Every command line, and nothing else. What is slow to import is imported when a command runs."""

import signal
import sys
from typing import Any

import click

from dyetest.cli import datasets, harness, ledger, meter
from dyetest.cli.shared import project_options
from dyetest.common.errors import DyetestError


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        # A CI job that is cancelled should keep its results and clean up, as after Ctrl-C.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            return super().invoke(ctx)
        except DyetestError as error:
            from dyetest.common.text import printable

            click.echo("Error: " + "\n".join(map(printable, str(error).splitlines())), err=True)
            sys.exit(error.exit_status)
        except KeyboardInterrupt:
            click.echo("Stopped.", err=True)
            sys.exit(130)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="dyetest")
def main() -> None:
    """Corrupts a copy of a dbt project's input, and reports which test noticed and how late."""


for command in (*harness.COMMANDS, meter.init):
    main.add_command(command)
for command in (*datasets.COMMANDS, *meter.COMMANDS, *ledger.COMMANDS):
    project_options(command)
    main.add_command(command)
