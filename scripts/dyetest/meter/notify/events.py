"""`dyetest notify`: each receiver gets the events that it has not had yet, at least once."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from dyetest.common.errors import ConfigError
from dyetest.common.options import DbtOptions
from dyetest.common.sql import quote
from dyetest.databases.base import Database
from dyetest.meter.database import open_database
from dyetest.meter.load.landing import now
from dyetest.meter.notify.receivers import Event, NotDelivered, receiver_at
from dyetest.meter.project import MeterProject, render
from dyetest.meter.settings import ReceiverSettings, read_settings

FORMAT = 1
_TEXTS = ("event_id", "kind", "check_name", "dataset", "action", "period", "group_value", "metric", "message", "owner")
_FIGURES = ("observed", "expected_low", "expected_high", "score")
_MARKS_AT_ONCE = 500


@dataclass
class Notified:
    receiver: str
    sent: int = 0
    waiting: int | None = None
    """None if the receiver is set up wrongly, so that nothing is known of it."""
    problem: str | None = None


def notify(options: DbtOptions, to: Sequence[str] = ()) -> list[Notified]:
    """Delivers to the addresses in `to`, or else to the receivers of dyetest.yml."""
    project = MeterProject(options)
    if not all(map(str.strip, to)):
        raise ConfigError("--to is empty. Is its environment variable set?")
    given = {f"--to #{number}": ReceiverSettings(to=address) for number, address in enumerate(to, 1)}
    receivers = given or read_settings(project).notify
    if not receivers:
        raise ConfigError(
            "There is nobody to notify. Use --to, or name a receiver in dyetest.yml: `notify: {log: events.jsonl}`."
        )
    with open_database(project) as db:
        if not db.table_columns(f"{db.schema}_dyetest", "event"):
            raise ConfigError(f"The target '{project.target['name']}' has no events yet. Run `dbt build` on it first.")
        db.fetch(
            f"create table if not exists {_table(db, 'event_sent')} "
            "(receiver text not null, event_id text not null, sent_at timestamp not null)"
        )
        folder = Path.cwd() if given else options.project_dir
        return [_deliver(db, folder, name, settings) for name, settings in receivers.items()]


def _table(db: Database, name: str) -> str:
    return f"{quote(db.schema + '_dyetest')}.{name}"


def _deliver(db: Database, folder: Path, name: str, settings: ReceiverSettings) -> Notified:
    result = Notified(name)
    try:
        receiver = receiver_at(str(render(settings.to, "dyetest.yml")).strip(), folder)
        owners = {owner.lower() for owner in settings.owners}
        unsent = _unsent(db, receiver.key)
        events = [event for event in unsent if not owners or (event["owner"] or "").lower() in owners]
        result.waiting = len(events)
        for batch in receiver.batches(events):
            receiver.send(batch)
            # Marked after it is sent: a crash in between repeats an event, and never loses one.
            _mark(db, receiver.key, batch)
            result.sent += len(batch)
            result.waiting -= len(batch)
    except (ConfigError, NotDelivered) as error:
        result.problem = str(error)
    return result


def _unsent(db: Database, key: str) -> list[Event]:
    rows = db.fetch(
        f"""
        select {", ".join(map(quote, (*_TEXTS, *_FIGURES)))}, cast(recorded_at as timestamp) as recorded_at
        from {_table(db, "event")} as event
        where not exists (
            select 1 from {_table(db, "event_sent")} as sent where sent.receiver = ? and sent.event_id = event.event_id
        )
        order by recorded_at, event_id
        """,
        [key],
    )
    events: dict[str, Event] = {}
    for row in (dict(zip((*_TEXTS, *_FIGURES, "recorded_at"), row, strict=True)) for row in rows):
        figures = {name: _finite(row[name]) for name in _FIGURES}
        moment = f"{row['recorded_at']:%Y-%m-%dT%H:%M:%SZ}"
        events.setdefault(row["event_id"], {"format": FORMAT, **row, **figures, "recorded_at": moment})
    return list(events.values())


def _finite(figure: float | None) -> float | None:
    """JSON has no infinity."""
    return float(figure) if figure is not None and math.isfinite(figure) else None


def _mark(db: Database, key: str, events: list[Event]) -> None:
    for start in range(0, len(events), _MARKS_AT_ONCE):
        marks = [(key, event["event_id"], now()) for event in events[start : start + _MARKS_AT_ONCE]]
        db.fetch(
            f"insert into {_table(db, 'event_sent')} values {', '.join(['(?, ?, ?)'] * len(marks))}",
            [value for mark in marks for value in mark],
        )
