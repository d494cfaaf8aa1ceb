"""Time and peak memory of the six faults as the readings grow. Run it alone."""

import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import click
import psutil

from readings import write_readings
from speed import BIN, ENVIRONMENT, standard_warehouse


def measure(folder: Path) -> tuple[float, int]:
    """Seconds, and the highest sum of resident memory over the command and its workers."""
    started, peak = time.monotonic(), 0
    command = [str(BIN / "dyetest"), "run", "--no-cache", "--vars", "{meter_source: landing}"]
    with (folder / "output.txt").open("w") as output:
        process = psutil.Popen(command, cwd=folder, env=ENVIRONMENT, stdout=output, stderr=subprocess.STDOUT)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(one.memory_info().rss for one in [process, *process.children(recursive=True)]))
            time.sleep(0.1)
    if process.returncode:
        raise click.ClickException((folder / "output.txt").read_text())
    return time.monotonic() - started, peak


@click.command()
@click.argument("sizes", nargs=-1, type=int)
def main(sizes: tuple[int, ...]) -> None:
    """Measure at each of SIZES rows. Default: 240,000, 2.4 million and 24 million."""
    before = None
    for rows in sizes or (240_000, 2_400_000, 24_000_000):
        with tempfile.TemporaryDirectory() as scratch:
            standard_warehouse(Path(scratch))
            write_readings(Path(scratch) / "warehouse.duckdb", rows)
            seconds, peak = measure(Path(scratch))
        growth = f", {seconds / before:.1f}× the size before" if before else ""
        click.echo(f"{rows:>12,} readings: {seconds:.0f} s{growth}; peak memory {peak / 1e9:.1f} GB")
        before = seconds


if __name__ == "__main__":
    main()
