"""The events of `dyetest month` itself, for a load or a build that failed where dbt's hook could not record it."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from dyetest.common.errors import DyetestError, listed
from dyetest.common.options import DbtOptions
from dyetest.meter.database import open_database
from dyetest.meter.load.landing import now
from dyetest.meter.notify.digest import Event
from dyetest.meter.notify.events import Notified, Receivers
from dyetest.meter.notify.shareable import MONTH
from dyetest.meter.notify.store import EventStore, as_event
from dyetest.meter.project import MeterProject


@dataclass
class Steps:
    errors: dict[str, str | None] = field(default_factory=dict)
    """For `load` and `build`, if they were tried: why it stopped, or None."""
    failed_nodes: Mapping[str, str] = field(default_factory=dict)
    """dbt's message for each."""


def notify_of(steps: Steps, options: DbtOptions, to: Sequence[str], samples: bool) -> list[Notified]:
    """Records the steps, and delivers all new events. A warehouse that can't be opened is an event too."""
    try:
        with open_database(MeterProject(options)) as db:
            store = EventStore(db)
            for step, error in _errors(steps, store.names_that_failed()).items():
                _record(store, step, error)
            return Receivers(options, to, samples).deliver(store) if not store.is_empty() else []
    except DyetestError as unreadable:
        # If the error was about the receivers, this raises it again.
        receivers = Receivers(options, to, samples)
        errors = {step: error for step, error in _errors(steps, set()).items() if error}
        errors = errors or {"notify": f"The events can't be read: {unreadable}"}
        results = receivers.deliver(_Unrecorded([as_event(_event(*one)) for one in errors.items()]))
        lost = [f"{result.receiver} was not told: {result.problem}" for result in results if result.problem]
        told = (
            [f"Told of this run: {listed(names)}."] if (names := [one.receiver for one in results if one.sent]) else []
        )
        raise DyetestError("\n".join([f"The events can't be read. {unreadable}", *told, *lost])) from None


def _errors(steps: Steps, recorded: set[str]) -> dict[str, str | None]:
    others = sorted(steps.failed_nodes.keys() - recorded)
    build = {"build": f"dbt build failed at {listed(others)}: {steps.failed_nodes[others[0]]}"} if others else {}
    return steps.errors | build


def _record(store: EventStore, step: str, error: str | None) -> None:
    last = store.last_of_step(step)
    is_open = last is not None and last["kind"] == "error"
    if error and not (last and is_open and last["message"] == error):
        store.add_of_step(_event(step, error))
    elif not error and last and is_open:
        end = {"kind": "resolved", "action": None, "resolves": last["event_id"]}
        store.add_of_step(_event(step, f"The {step} runs again.") | end)


def _event(step: str, message: str) -> dict[str, Any]:
    facts = {"kind": "error", "check_name": MONTH, "action": "halt", "cause": step, "message": message}
    return {"event_id": secrets.token_hex(16), **facts, "recorded_at": now()}


@dataclass
class _Unrecorded:
    events: list[Event]

    def unsent(self, receiver: str) -> list[Event]:
        return self.events

    def mark_sent(self, receiver: str, events: list[Event]) -> None:
        """There is nowhere to keep that, so each run sends its own."""

    def file_names(self) -> list[str]:
        return []
