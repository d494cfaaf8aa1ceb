"""The cost of one mutant in a cold `dyetest mutate`, against one `dbt build` with its unit tests. Run it alone."""

import json
import shlex
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

import click

from dyetest.meter.scaffold import write_project
from speed import ENVIRONMENT, seconds


@click.command()
@click.argument("project", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--select", help="What to mutate, such as package:stripe.")
@click.option("--mutants", default=150, show_default=True)
@click.option("--builds", default=3, show_default=True, help="How many builds the baseline is the median of.")
@click.option("--beside", help="Another tool's command, to time in the same copy of the project.")
def main(project: Path | None, select: str | None, mutants: int, builds: int, beside: str | None) -> None:
    """Measure a copy of PROJECT, or the meter project."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch) / "project"
        shutil.copytree(project, copy, symlinks=True) if project else write_project(copy)
        # This also leaves dbt its parse cache, so the baseline is the faster kind of build.
        seconds(copy, "dbt", "seed")
        baseline = median(seconds(copy, "dbt", "build") for _ in range(builds))
        command = ["mutate", "--no-cache", *(["--select", select] if select else []), "--max-mutants"]
        start, whole = (seconds(copy, "dyetest", *command, number) for number in (2, mutants))
        outcomes = json.loads((copy / "target/dyetest/results.json").read_text())["suites"]["all"]["outcomes"]
        count = sum(outcomes.values())
        click.echo(f"dbt build {baseline:.1f} s; {count} mutants in {whole:.1f} s: {outcomes}")
        click.echo(f"A mutant costs 1/{baseline / (whole / count):.0f} of a build, with its share of the start.")
        click.echo(f"Each further mutant costs 1/{baseline * (count - 2) / (whole - start):.0f}.")
        if beside:
            started = time.monotonic()
            subprocess.run(shlex.split(beside), cwd=copy, env=ENVIRONMENT, capture_output=True, check=True)
            click.echo(f"The other tool takes {time.monotonic() - started:.1f} s.")


if __name__ == "__main__":
    main()
