"""The cost of one fault in a sweep, against one new `dbt build` of the same models and tests. Run it alone."""

import json
import os
import runpy
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from statistics import median

import click

from dyetest.common.yaml_files import dump_yaml
from dyetest.harness.model.config import load_config
from dyetest.meter.scaffold import write_project

BIN = Path(sys.executable).parent
ENVIRONMENT = os.environ | {"DO_NOT_TRACK": "1"}


def seconds(folder: Path, program: str, *arguments: object) -> float:
    started = time.monotonic()
    done = subprocess.run(
        [BIN / program, *map(str, arguments)], cwd=folder, env=ENVIRONMENT, capture_output=True, text=True
    )
    if done.returncode:
        raise click.ClickException(f"{program} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return time.monotonic() - started


@contextmanager
def throwaway_postgres() -> Iterator[None]:
    """Points every command at the server that the tests use."""
    running_postgres = runpy.run_path(str(Path(__file__).parents[1] / "tests/servers/throwaway.py"))["running_postgres"]
    with running_postgres() as server:
        ENVIRONMENT.update(server.new_database(), DBT_TARGET="postgres")
        yield


def standard_warehouse(folder: Path) -> None:
    write_project(folder)
    config = load_config(folder / "dyetest.yml").model_copy(update={"suites": ["standard"]})
    (folder / "dyetest.yml").write_text(dump_yaml(config.as_written()))


@click.command()
@click.argument("project", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--inside", default=".", help="The dbt project's folder within PROJECT, if it uses files around it.")
@click.option("--faults", default=500, show_default=True)
@click.option("--builds", default=3, show_default=True, help="How many builds the baseline is the median of.")
@click.option("--postgres", is_flag=True, help="Use the target `postgres`, on a server that is thrown away afterwards.")
def main(project: Path | None, inside: str, faults: int, builds: int, postgres: bool) -> None:
    """Measure a copy of PROJECT, or the meter warehouse with its `standard` suite."""
    with tempfile.TemporaryDirectory() as scratch, throwaway_postgres() if postgres else nullcontext():
        copy = Path(scratch) / "project"
        build = ["build", "--exclude-resource-type", "unit_test"]
        if project:
            shutil.copytree(project, copy, symlinks=True)
        else:
            standard_warehouse(copy)
            # The stages, their seeds and the suite: no ledger, no stored failures and no bookkeeping.
            build += ["--vars", "{dyetest_sandbox: true}", "--indirect-selection", "empty"]
            build += ["-s", "+rpt_region_mean", "resource_type:seed", "tag:standard"]
        folder = copy / inside
        sweep = seconds(folder, "dyetest", "run", "--sweep", "--no-cache", "--max-faults", faults)
        results = json.loads((folder / "target" / "dyetest" / "results.json").read_text())
        # This also leaves dbt its parse cache, so the baseline is the faster kind of build.
        seconds(folder, "dbt", *(["seed"] if project else build))
        baseline = median(seconds(folder, "dbt", *build) for _ in range(builds))
    count, replayed = len(results["faults"]), sum(fault["engine"] == "replay" for fault in results["faults"])
    click.echo(f"dbt build {baseline:.1f} s; {count} faults ({replayed} replayed) in {sweep:.1f} s")
    click.echo(f"{baseline / (sweep / count):.0f}× the baseline; score {results['score']}")


if __name__ == "__main__":
    main()
