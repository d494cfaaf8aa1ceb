"""The time as a project's Jinja sees it."""

import datetime as times
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from dbt import tracking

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

    if tracking.active_user:  # A node that is compiled between two invocations sees that of the last.
        tracking.active_user.run_started_at = instant
    with patches.JINJA_DATETIME.around(lambda original: original() | classes), patches.RUN_STARTED_AT.around(start):
        yield


@contextmanager
def batches_between(previous: times.datetime | None, until: times.datetime | None) -> Iterator[None]:
    """Microbatch models build what a run at `until` would, and anything since the `previous` load."""

    def end(original: Any, builder: Any) -> Any:
        return builder.ceiling_timestamp(until, builder.model.config.batch_size) if until else original(builder)

    def start(original: Any, builder: Any, checkpoint: Any) -> Any:
        usual = original(builder, checkpoint)
        if not (previous and builder.is_incremental):
            return usual
        return min(usual, builder.truncate_timestamp(previous, builder.model.config.batch_size))

    with patches.BATCHES_END.around(end), patches.BATCHES_START.around(start):
        yield
