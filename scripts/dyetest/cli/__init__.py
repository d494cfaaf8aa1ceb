"""Every command line, and nothing else. What is slow to import is imported when a command runs."""

import os
import signal
import sys
import traceback
from typing import Any

import click

from dyetest.cli import datasets, harness, ledger, meter
from dyetest.cli.month import month
from dyetest.cli.shared import project_options, refusing_old_models, saying_where_dbt_differs, saying_which_dbt_it_needs
from dyetest.common.errors import DyetestError, ResourceError, is_full_disk
from dyetest.common.text import printable

_STATUS_OF_A_BUG = 5
_JOBS = {
    "Grade your tests": harness.COMMANDS,
    "Look at a dataset": datasets.COMMANDS,
    "Run the meter project": (meter.init, month, *meter.COMMANDS, *ledger.COMMANDS),
}


class _Commands(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for job, commands in _JOBS.items():
            with formatter.section(job):
                formatter.write("".join(f"  {one.name:<12}{one.get_short_help_str(200)}\n" for one in commands))

    def invoke(self, ctx: click.Context) -> Any:
        # A CI job that is cancelled should keep its results and clean up, as after Ctrl-C.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            return super().invoke(ctx)
        except DyetestError as error:
            click.echo("Error: " + "\n".join(map(printable, str(error).splitlines())), err=True)
            sys.exit(error.exit_status)
        except KeyboardInterrupt:
            click.echo("Stopped.", err=True)
            sys.exit(130)
        except (click.ClickException, click.Abort, click.exceptions.Exit):
            raise
        # Python and click would exit 1 on the rest, which CI takes for a failed gate.
        except BrokenPipeError:
            _discard_output()
            sys.exit(141)
        except Exception as error:
            if isinstance(error, OSError) and is_full_disk(error):
                click.echo(f"Error: The disk is full ({error.strerror}). Free some space and run again.", err=True)
                sys.exit(ResourceError.exit_status)
            click.echo(f"{traceback.format_exc()}Error: This is a bug in dyetest. Please report it.", err=True)
            sys.exit(_STATUS_OF_A_BUG)


def _discard_output() -> None:
    """Python flushes standard output as it exits, which would fail again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="dyetest")
def main() -> None:
    """Corrupts a copy of a dbt project's input and reports which test noticed. Start with `dyetest run`."""


main.add_command(meter.init)
for command in (*datasets.COMMANDS, month, *meter.COMMANDS, *ledger.COMMANDS):
    project_options(command)
# `month` checks for itself, since its receivers must hear of it.
for command in (*meter.COMMANDS, *ledger.COMMANDS):
    assert command.callback
    command.callback = refusing_old_models(command.callback)
for command in (*harness.COMMANDS, *datasets.COMMANDS, month, *meter.COMMANDS, *ledger.COMMANDS):
    assert command.callback
    command.callback = saying_which_dbt_it_needs(saying_where_dbt_differs(command.callback))
    main.add_command(command)
