"""What a sample saves, and whether its verdicts are those of the whole data. Run it alone."""

import runpy
import shutil
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import click
import duckdb
import psutil

from dyetest.harness.model.results import Results
from dyetest.harness.model.verdicts import Verdict
from dyetest.harness.scoring.gates import load_results
from speed import BIN, ENVIRONMENT

_TESTS = Path(__file__).parents[1] / "tests"
_ROWS_OF_A_CUSTOMER = 81
_RANKS = {"caught": 3, "warned": 2, "missed": 0, "unknown": 0, "timeout": 0}
"""How good an outcome looks. One that is not scored looks better than a miss."""


@dataclass
class Measured:
    results: Results
    folder: Path
    seconds: float
    cpu_seconds: float
    peak_bytes: int

    def __str__(self) -> str:
        outcomes = dict(Counter(fault.outcome for fault in self.results.faults))
        cost = f"{self.seconds:.0f} s ({self.cpu_seconds:.0f} s of CPU), peak memory {self.peak_bytes / 1e9:.1f} GB"
        sampled = self.results.sample.inputs if self.results.sample else []
        sizes = "".join(f"; {one.rows:,} of {one.whole_rows:,} rows of {one.name}" for one in sampled)
        return f"{cost}; {outcomes}{sizes}"


def measure(project: Path, name: str, *arguments: object) -> Measured:
    """Memory is the highest sum of resident memory over the command and its workers."""
    started, peak, folder = time.monotonic(), 0, project / "target" / name
    used: dict[int, float] = {}
    command = [str(BIN / "dyetest"), "run", "--no-cache", "--out", str(folder), *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as output:
        process = psutil.Popen(command, cwd=project, env=ENVIRONMENT, stdout=output, stderr=subprocess.STDOUT)
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(one.memory_info().rss for one in family))
                used |= {one.pid: sum(one.cpu_times()[:2]) for one in family}
            time.sleep(0.1)
        if process.returncode:
            output.seek(0)
            raise click.ClickException(output.read()[-4000:])
    return Measured(load_results(folder), folder, time.monotonic() - started, sum(used.values()), peak)


def compare(project: Path, sampled: Measured, *arguments: object) -> None:
    """Runs the same faults with --sample off. A verdict is its outcome, its detector and its lag."""
    whole = measure(project, "whole", "--config", sampled.folder / "plan.yml", "--sample", "off", *arguments)
    click.echo(f"--sample off: {whole}")
    real: dict[str, Verdict] = defaultdict(lambda: Verdict(outcome="unknown"))
    real |= {fault.name: fault for fault in whole.results.faults}
    differing = [fault for fault in sampled.results.faults if _told(fault) != _told(real[fault.name])]
    flattering = [fault for fault in differing if _looks(fault) > _looks(real[fault.name])]
    for fault in differing:
        click.echo(f"  {fault.name}: {_told(fault)} on the sample, {_told(real[fault.name])} on the whole data")
    total = len(sampled.results.faults)
    click.echo(f"{total - len(differing)} of {total} verdicts are equal, and {len(flattering)} others are flattering")
    for name, results in {"the sample": sampled.results, "the whole data": whole.results}.items():
        alarms = sum(bool(change.fired) for change in results.benign)
        click.echo(f"on {name}: damage noticed {results.score.damage_stopped or 0:.2f}, {alarms} false alarms")


def _told(verdict: Verdict) -> tuple[object, ...]:
    return verdict.outcome, verdict.detector, verdict.lag


def _looks(verdict: Verdict) -> tuple[int, int]:
    rank = _RANKS.get(verdict.outcome, 1)
    return rank, -(verdict.lag or 0) if rank > 1 else 0


@contextmanager
def many_orders(customers: int) -> Iterator[tuple[Path, str]]:
    """A copy of the fixture project, and the SQL that makes its sources. Its tests are told the size."""
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch) / "project"
        for layer in ("base", "many_orders"):
            shutil.copytree(_TESTS / "projects" / layer, project, dirs_exist_ok=True)
        with (project / "dbt_project.yml").open("a") as settings:
            settings.write(f"vars: {{customers: {customers}}}\n")
        yield project, (project / "setup.sql").read_text().replace("1000 as customers", f"{customers} as customers")


@click.group()
def main() -> None:
    pass


@main.command()
@click.option("--times", default=100, show_default=True, help="How much larger the second project is.")
@click.option(
    "--verdicts/--no-verdicts", default=True, help="Also run the larger one with --sample off, which is slow."
)
@click.option("--jobs", type=int, help="Default: that of `dyetest run`.")
def growth(times: int, verdicts: bool, jobs: int | None) -> None:
    """Customers, orders and items with default settings: 81,000 rows, and then more."""
    runs, arguments = [], ["--jobs", jobs] if jobs else []
    for customers in (1000, 1000 * times):
        with many_orders(customers) as (project, setup):
            with duckdb.connect(project / "fixture.duckdb") as db:
                db.execute(setup)
            runs.append(measure(project, "sampled", *arguments))
            click.echo(f"{customers * _ROWS_OF_A_CUSTOMER:,} rows: {runs[-1]}")
            if len(runs) == 2:
                small, large = runs
                cpu = large.cpu_seconds / small.cpu_seconds
                click.echo(f"{times}× the rows take {large.seconds / small.seconds:.1f}× as long ({cpu:.1f}× the CPU)")
                if verdicts:
                    compare(project, large, *arguments)


@main.command()
@click.argument("project", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--seed", default=0, show_default=True)
@click.option("--jobs", type=int, help="Default: that of `dyetest run`.")
def tenth(project: Path, seed: int, jobs: int | None) -> None:
    """A copy of PROJECT, with its largest input cut down to a tenth."""
    arguments = ["--jobs", jobs] if jobs else []
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(project, Path(scratch) / "project", symlinks=True)
        inputs = measure(copy, "sizes", "--sweep", "--max-faults", 1, *arguments).results.inputs
        rows = max(one.rows or 0 for one in inputs) // 10
        sampled = measure(copy, "sampled", "--sweep", "--seed", seed, "--sample", rows, *arguments)
        click.echo(f"--sample {rows}: {sampled}")
        compare(copy, sampled, *arguments)


@main.command()
@click.option("--rows", default=10_000_000, show_default=True, help="Of the largest table.")
@click.option("--faults", default=30, show_default=True)
@click.option("--verdicts", is_flag=True, help="Also run with --sample off, which is slow.")
@click.option("--jobs", type=int, help="Default: that of `dyetest run`.")
def postgres(rows: int, faults: int, verdicts: bool, jobs: int | None) -> None:
    """The generated project on a server that is thrown away afterwards, through a role that can only read it."""
    throwaway = runpy.run_path(str(_TESTS / "servers" / "throwaway.py"))
    arguments = ["--target", "postgres", *(["--jobs", jobs] if jobs else [])]
    with throwaway["running_postgres"]() as server, many_orders(rows // 50) as (project, setup):
        admin = server.new_database()
        throwaway["postgres_query"](admin, f"{setup}; analyze")
        ENVIRONMENT.update(throwaway["reader_of_raw"](admin))
        sampled = measure(project, "sampled", "--max-faults", faults, *arguments)
        click.echo(f"{rows:,} items: {sampled}")
        click.echo(f"scores by input: { ({name: score.share for name, score in sampled.results.by_input.items()}) }")
        if verdicts:
            compare(project, sampled, *arguments)


if __name__ == "__main__":
    main()
