"""`dyetest notify`: each receiver gets the events that it has not had yet, at least once."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from dyetest.common.errors import ConfigError
from dyetest.common.options import DbtOptions
from dyetest.common.project_text import ProjectText
from dyetest.common.values import ValueFilter
from dyetest.meter.database import open_database
from dyetest.meter.notify.digest import Event
from dyetest.meter.notify.receivers import NotDelivered, receiver_at
from dyetest.meter.notify.shareable import MONTH, shareable
from dyetest.meter.notify.store import EventStore
from dyetest.meter.project import MeterProject, render
from dyetest.meter.settings import ReceiverSettings, read_receivers


@dataclass
class Notified:
    receiver: str
    sent: int = 0
    waiting: int | None = None
    """None if the receiver is set up wrongly, so that nothing is known of it."""
    problem: str | None = None


class Outbox(Protocol):
    def unsent(self, receiver: str) -> list[Event]: ...

    def mark_sent(self, receiver: str, events: list[Event]) -> None: ...
    def file_names(self) -> list[str]: ...


class Receivers:
    """The addresses in `to`, or else the receivers of dyetest.yml."""

    def __init__(self, options: DbtOptions, to: Sequence[str], samples: bool) -> None:
        if not all(map(str.strip, to)):
            raise ConfigError("--to is empty. Is its environment variable set?")
        given = {f"--to #{number}": ReceiverSettings(to=address) for number, address in enumerate(to, 1)}
        self.by_name = given or read_receivers(MeterProject(options))
        self._folder = Path.cwd() if given else options.project_dir
        self._samples, self._project = samples, ProjectText(options.project_dir)

    def deliver(self, outbox: Outbox) -> list[Notified]:
        return [self._deliver(outbox, name, settings) for name, settings in self.by_name.items()]

    def _deliver(self, outbox: Outbox, name: str, settings: ReceiverSettings) -> Notified:
        result = Notified(name)
        try:
            receiver = receiver_at(str(render(settings.to, "dyetest.yml")).strip(), self._folder)
            owners = {owner.lower() for owner in settings.owners}
            events = [
                event
                for event in outbox.unsent(receiver.key)
                if not owners or (event["owner"] or "").lower() in owners or event["check_name"] == MONTH
            ]
            if events and not (self._samples or settings.samples):
                values = ValueFilter(self._project, outbox.file_names())
                events = [shareable(event, values) for event in events]
            result.waiting = len(events)
            for batch in receiver.deliver(events):
                # Marked after it is sent: a crash in between repeats an event, and never loses one.
                outbox.mark_sent(receiver.key, batch)
                result.sent += len(batch)
                result.waiting -= len(batch)
        except (ConfigError, NotDelivered) as error:
            result.problem = str(error)
        return result


def notify(options: DbtOptions, to: Sequence[str] = (), samples: bool = False) -> list[Notified]:
    project, receivers = MeterProject(options), Receivers(options, to, samples)
    if not receivers.by_name:
        raise ConfigError(
            "There is nobody to notify. Use --to, or name a receiver in dyetest.yml: `notify: {log: events.jsonl}`."
        )
    with open_database(project) as db:
        store = EventStore(db)
        if store.is_empty():
            raise ConfigError(f"The target '{project.target['name']}' has no events yet. Run `dbt build` on it first.")
        return receivers.deliver(store)


def exit_status(results: list[Notified]) -> int:
    return max((2 if result.waiting is None else 1 for result in results if result.problem), default=0)
