"""The time as a project's Jinja sees it."""

import datetime as times
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from dyetest.dbt import patches


@contextmanager
def jinja_time_held_at(instant: times.datetime) -> Iterator[None]:
    local = instant.astimezone().replace(tzinfo=None)
    held = {
        "now": staticmethod(lambda tz=None: instant.astimezone(tz) if tz else local),
        "utcnow": staticmethod(lambda: instant.replace(tzinfo=None)),
        "today": staticmethod(lambda: local),
    }
    classes = {
        "datetime": type("datetime", (times.datetime,), held),
        "date": type("date", (times.date,), {"today": staticmethod(local.date)}),
    }

    def start(original: Any, user: Any, *rest: Any) -> None:
        original(user, *rest)
        user.run_started_at = instant

    with patches.JINJA_DATETIME.around(lambda original: original() | classes), patches.RUN_STARTED_AT.around(start):
        yield
