"""Makes the README's picture: the top of the report of a sweep of the meter project's `standard` suite."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click
from playwright.sync_api import Browser, sync_playwright

import dyetest
from speed import standard_warehouse

_OFFLINE = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"


def chromium() -> str | None:
    return next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)


@contextmanager
def open_browser() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium(), args=_OFFLINE.split())


@click.command()
@click.argument("picture", default="docs/report.png")
def main(picture: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        standard_warehouse(Path(scratch))
        dyetest.run(scratch, sweep=True)
        with open_browser() as browser:
            page = browser.new_page(viewport={"width": 1280, "height": 800})
            page.goto((Path(scratch) / "target" / "dyetest" / "report.html").as_uri())
            page.screenshot(path=picture)


if __name__ == "__main__":
    main()
