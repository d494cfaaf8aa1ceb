"""The output folder: every file that a run leaves."""

import csv
import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from dyetest.common.errors import ConfigError, ResourceError, is_full_disk
from dyetest.common.output_files import check_replaceable, write_atomically
from dyetest.common.text import code_span, for_markdown, for_spreadsheet
from dyetest.common.yaml_files import dump_yaml
from dyetest.harness.model.config import Config
from dyetest.harness.model.results import Results
from dyetest.harness.reports.html import report_page
from dyetest.harness.reports.junit import junit_xml
from dyetest.harness.reports.pull_request import pull_request_summary
from dyetest.harness.reports.review import annotations
from dyetest.harness.reports.text import coverage_text, damage_text, names_in, suite_text

CACHE = "dyetest-cache.sqlite"
_FILES = (
    "plan.yml",
    "lag_table.csv",
    "lag_table.md",
    "summary.md",
    "annotations.txt",
    "junit.xml",
    "report.html",
    "suggestions.json",
    "suggestions.diff",
)
_START_OF_OURS = re.compile(rb'\{\s*"format":\s*\d+,\s*"score":')


@contextmanager
def claimed_folder(folder: Path) -> Iterator[None]:
    """Finds out before the run whether its results can be saved, and keeps other runs out until it ends."""
    places = [folder.resolve(), *folder.resolve().parents]
    existing = next(place for place in places if place.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise ConfigError(f"Can't write results to {folder}: {existing} is not a writable folder. Name one with --out.")
    lock = FileLock(folder / ".lock", timeout=0)
    try:
        with writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
            with suppress(Timeout):
                lock.acquire()
        if not lock.is_locked:
            raise ConfigError(f"Another run is writing to {folder}. Wait for it, or name another folder with --out.")
        _check_is_ours(folder)
        yield
    finally:
        # A run that wrote nothing leaves nothing behind.
        with suppress(OSError):
            if lock.is_locked:
                os.unlink(lock.lock_file)
            for made in places[: places.index(existing)]:
                made.rmdir()
        lock.release()


def _check_is_ours(folder: Path) -> None:
    """Every run leaves results.json or its cache, by which the files beside them are known."""
    others = [] if (folder / CACHE).is_file() else [folder / name for name in _FILES]
    for file in [folder / "results.json"] if (folder / "results.json").is_file() else others:
        try:
            check_replaceable(file, "", lambda start: bool(_START_OF_OURS.match(start)))
        except ConfigError:
            raise ConfigError(
                f"{file} is not from an earlier run, and this one would replace it. Name another folder with --out."
            ) from None


def write_plan(folder: Path, plan: Config) -> None:
    write_whole(folder / "plan.yml", dump_yaml(plan.as_written()))


def write_results(folder: Path, results: Results) -> None:
    write_whole(folder / "results.json", results.model_dump_json(indent=1) + "\n")
    if results.incremental is None and results.mutants is None:
        write_whole(folder / "lag_table.csv", _lag_csv(results))
        write_whole(folder / "lag_table.md", _lag_markdown(results))
    if results.review:
        write_whole(folder / "annotations.txt", annotations(results, results.review))
    write_whole(folder / "summary.md", pull_request_summary(results))
    write_whole(folder / "junit.xml", junit_xml(results))
    write_whole(folder / "report.html", report_page(results))


def _lag_csv(results: Results) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    header = [f"{suite}_{part}" for suite in results.suites for part in ("detector", "lag")]
    rows: list[list[object]] = [["fault", "rows", "served", *header, *(f"{suite}_outcome" for suite in results.suites)]]
    for fault in results.faults:
        verdicts = fault.suites.values()
        cells = [cell for verdict in verdicts for cell in (verdict.detector, verdict.lag)]
        rows.append([fault.name, fault.rows, fault.served, *cells, *(verdict.outcome for verdict in verdicts)])
    writer.writerows([for_spreadsheet(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return text.getvalue()


def _lag_markdown(results: Results) -> str:
    lines, names = [f"# Lag table of {code_span(results.project)}"], names_in(results)
    for name in results.suites:
        score = f"Score {suite_text(results, name)}. {coverage_text(results)}"
        lines += ["", f"## {code_span(name)}", "", score, ""]
        lines += ["| fault | rows | outcome | detector | lag | served | damage |", "|---|--:|---|---|--:|---|---|"]
        for fault in results.faults:
            verdict = fault.suites[name]
            damage = for_markdown(damage_text(fault), names, in_table=True) if verdict.outcome == "missed" else ""
            own, detector = (code_span(text or "", in_table=True) for text in (fault.name, verdict.detector))
            cells = [own, fault.rows, verdict.outcome, detector, verdict.lag, fault.served, damage]
            lines.append("| " + " | ".join("" if cell is None else str(cell) for cell in cells) + " |")
    return "\n".join(lines) + "\n"


def write_whole(file: Path, text: str) -> None:
    """Whole or not at all, so that a killed run leaves the last results readable."""
    with writing(file):
        write_atomically(file, text.encode())


@contextmanager
def writing(file: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if is_full_disk(error):
            raise ResourceError(f"Can't write {file}: the disk is full ({error.strerror}). Free some space.") from None
        raise ConfigError(f"Can't write {file}: {error.strerror}. Name another folder with --out.") from None
