"""The events in the warehouse, and which receiver has had which."""

import math
from typing import Any

from dyetest.common.sql import quote
from dyetest.databases.base import Database
from dyetest.meter.load.landing import now
from dyetest.meter.notify.digest import Event

FORMAT = 1
_TEXTS = ("event_id", "kind", "check_name", "dataset", "action", "period", "group_value", "metric", "message", "owner")
_FIGURES = ("observed", "expected_low", "expected_high", "score")
_DETAILS = ("cause", "row_count", "examples", "resolves")
_OF_A_STEP = ("event_id", "kind", "check_name", "action", "cause", "message", "resolves")
_MARKS_AT_ONCE = 500


def as_event(row: dict[str, Any]) -> Event:
    """What a receiver gets. A field that the row lacks is null."""
    return {
        "format": FORMAT,
        **{name: row.get(name) for name in _TEXTS},
        **{name: _finite(row.get(name)) for name in _FIGURES},
        "recorded_at": f"{row['recorded_at']:%Y-%m-%dT%H:%M:%SZ}",
        "cause": row.get("cause"),
        "count": row.get("row_count"),
        "examples": list(dict.fromkeys(filter(None, (row.get("examples") or "").split("\n")))),
        "resolves": row.get("resolves"),
    }


def _finite(figure: float | None) -> float | None:
    """JSON has no infinity."""
    return float(figure) if figure is not None and math.isfinite(figure) else None


class EventStore:
    """dbt's hook writes `event` and `event_detail`. `month_event` has what went wrong where no hook could run."""

    def __init__(self, db: Database) -> None:
        self._db, self._schema = db, f"{db.schema}_dyetest"

    def is_empty(self) -> bool:
        return not (self._has("event_detail") or self._has("month_event"))

    def unsent(self, receiver: str) -> list[Event]:
        self._create("event_sent", "receiver text not null, event_id text not null, sent_at timestamp not null")
        rows = []
        if self._has("event_detail"):
            detailed = f"{self._table('event')} as event left join {self._table('event_detail')} using (event_id)"
            rows += self._unsent(detailed, (*_TEXTS, *_FIGURES, *_DETAILS), receiver)
        if self._has("month_event"):
            rows += self._unsent(f"{self._table('month_event')} as event", _OF_A_STEP, receiver)
        rows.sort(key=lambda row: (row["recorded_at"], row["event_id"]))
        return list({row["event_id"]: as_event(row) for row in rows}.values())

    def mark_sent(self, receiver: str, events: list[Event]) -> None:
        for start in range(0, len(events), _MARKS_AT_ONCE):
            marks = [(receiver, event["event_id"], now()) for event in events[start : start + _MARKS_AT_ONCE]]
            self._db.fetch(
                f"insert into {self._table('event_sent')} values {', '.join(['(?, ?, ?)'] * len(marks))}",
                [value for mark in marks for value in mark],
            )

    def file_names(self) -> list[str]:
        """Of the deliveries. They are no values from rows, and tell a reader where to look."""
        has_any = "source_file" in self._db.table_columns("landing", "deliveries")
        return [name for (name,) in self._db.fetch("select source_file from landing.deliveries")] if has_any else []

    def names_that_failed(self) -> set[str]:
        """The tests and datasets whose present failure the hook has recorded, as far as the ledger can tell."""
        query = f"select distinct coalesce(check_name, dataset) from {self._table('cause')} where is_open"
        return {name for (name,) in self._db.fetch(query)} if self._has("cause") else set()

    def last_of_step(self, step: str) -> dict[str, Any] | None:
        query = f"select {', '.join(_OF_A_STEP)} from {self._table('month_event')} where cause = ?"
        rows = self._db.fetch(f"{query} order by recorded_at desc limit 1", [step]) if self._has("month_event") else []
        return dict(zip(_OF_A_STEP, rows[0], strict=True)) if rows else None

    def add_of_step(self, row: dict[str, Any]) -> None:
        self._create("month_event", ", ".join(f"{name} text" for name in _OF_A_STEP) + ", recorded_at timestamp")
        values = [row.get(name) for name in (*_OF_A_STEP, "recorded_at")]
        self._db.fetch(f"insert into {self._table('month_event')} values ({', '.join('?' * len(values))})", values)

    def _unsent(self, source: str, names: tuple[str, ...], receiver: str) -> list[dict[str, Any]]:
        sent = f"select 1 from {self._table('event_sent')} as sent"
        rows = self._db.fetch(
            f"select {', '.join(map(quote, names))}, cast(recorded_at as timestamp) from {source} "
            f"where not exists ({sent} where sent.receiver = ? and sent.event_id = event.event_id)",
            [receiver],
        )
        return [dict(zip((*names, "recorded_at"), row, strict=True)) for row in rows]

    def _create(self, name: str, columns: str) -> None:
        # PostgreSQL asks for the right to create a schema even if it is there.
        if self.is_empty():
            self._db.fetch(f"create schema if not exists {quote(self._schema)}")
        self._db.fetch(f"create table if not exists {self._table(name)} ({columns})")

    def _has(self, name: str) -> bool:
        return bool(self._db.table_columns(self._schema, name))

    def _table(self, name: str) -> str:
        return f"{quote(self._schema)}.{name}"
