"""Progress on standard error: a bar with the time left, and each new gap as it is found."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console

from dyetest.common.text import printable
from dyetest.harness.model.plans import Progress
from dyetest.harness.reports.text import damage_text, what_happened
from dyetest.harness.scoring.damage import COSMETIC


@contextmanager
def showing_progress(with_misses: bool = True) -> Iterator[Callable[[Progress], None]]:
    console = Console(stderr=True, markup=False, highlight=False, emoji=False)
    columns = bars.SpinnerColumn(), bars.TextColumn("{task.description}"), bars.BarColumn(), bars.TimeRemainingColumn()
    gaps: set[object] = set()
    with bars.Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal, refresh_per_second=4
    ) as bar:
        task = bar.add_task("Starting dbt", total=None)

        def show(progress: Progress) -> None:
            if progress.is_notice:
                console.print(progress.step, soft_wrap=True)
                return
            label = progress.step + (f" {progress.done}/{progress.total}" if progress.total else "")
            if progress.total and not progress.done:
                bar.reset(task, total=progress.total)
            bar.update(task, description=label, completed=progress.done)
            # A log gets a line at each step and each quarter, where a terminal has the bar.
            if not console.is_terminal and (not progress.done or progress.done % max(progress.total // 4, 25) == 0):
                console.print(label)
            fault = progress.fault if with_misses else None
            if (
                fault
                and fault.outcome == "missed"
                and not fault.waived
                and (fault.damage is None or fault.damage >= COSMETIC)
                and (gap := (fault.input, fault.column or fault.gap)) not in gaps
            ):
                gaps.add(gap)
                console.print(
                    printable(f"missed: {fault.input}: {what_happened(fault)} {damage_text(fault)}."),
                    style="dim",
                    soft_wrap=True,
                )

        yield show
