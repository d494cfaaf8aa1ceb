"""Where events go: a file, a webhook, or a channel that people read. An address is a secret, and is in no message."""

import hashlib
import json
import os
import re
from abc import ABC, abstractmethod
from collections import defaultdict
from pathlib import Path
from typing import Any

from dyetest.common.errors import ConfigError
from dyetest.common.text import counted, printable

Event = dict[str, Any]

_SECONDS_TO_ANSWER = 10
_EVENTS_IN_A_REQUEST = 100
_CHECKS_IN_A_DIGEST = 15
_EVENTS_OF_A_CHECK = 3


class NotDelivered(Exception):
    """The receiver may not have the events."""


class Receiver(ABC):
    def __init__(self, address: str) -> None:
        self._address = address
        # A slow hash, since the address may hold a password and the key is stored in the warehouse.
        self.key = hashlib.pbkdf2_hmac("sha256", os.fsencode(address), b"dyetest", 50_000).hex()[:32]

    def batches(self, events: list[Event]) -> list[list[Event]]:
        return [events] if events else []

    @abstractmethod
    def send(self, events: list[Event]) -> None: ...


def receiver_at(address: str, folder: Path) -> Receiver:
    """A file's path starts from the folder."""
    if re.match(r"https?://(?!hooks\.slack(-gov)?\.com/)", address, re.I):
        return _Webhook(address)
    if "://" in address:
        return _Channel(address)
    if address.lower().endswith((".jsonl", ".ndjson")):
        return _File(str((folder / Path(address).expanduser()).resolve()))
    raise ConfigError("Its address is neither a URL, such as https://... or mailtos://..., nor a .jsonl file.")


class _File(Receiver):
    def send(self, events: list[Event]) -> None:
        try:
            Path(self._address).parent.mkdir(parents=True, exist_ok=True)
            with open(self._address, "a+b") as file:
                # A write that was cut off must not spoil the next event too.
                file.seek(max(file.tell() - 1, 0))
                start = "" if file.read(1) in (b"", b"\n") else "\n"
                file.write((start + "".join(json.dumps(event) + "\n" for event in events)).encode())
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise NotDelivered(f"The file can't be written: {error.strerror}.") from None


class _Webhook(Receiver):
    def batches(self, events: list[Event]) -> list[list[Event]]:
        return [events[start : start + _EVENTS_IN_A_REQUEST] for start in range(0, len(events), _EVENTS_IN_A_REQUEST)]

    def send(self, events: list[Event]) -> None:
        import requests

        try:
            # A redirect would turn the POST into a GET, which succeeds and delivers nothing.
            with requests.post(
                self._address, json={"events": events}, timeout=_SECONDS_TO_ANSWER, allow_redirects=False, stream=True
            ) as answer:
                status = answer.status_code
        except requests.Timeout:
            raise NotDelivered(f"It did not answer within {_SECONDS_TO_ANSWER} seconds.") from None
        except requests.exceptions.SSLError:
            raise NotDelivered("No secure connection could be made. Check its certificate.") from None
        except ValueError:
            raise NotDelivered("Its URL is not valid.") from None
        except OSError:
            raise NotDelivered("It can't be reached.") from None
        if not 200 <= status < 300:
            raise NotDelivered(f"It answered with the status {status}.")


class _Channel(Receiver):
    def __init__(self, address: str) -> None:
        import apprise

        super().__init__(address)
        self._apprise = apprise.Apprise(asset=apprise.AppriseAsset(app_id="dyetest", app_desc="dyetest"))
        if not self._apprise.add(address):
            raise ConfigError("Apprise does not accept its URL. Compare it with Apprise's page for that service.")

    def send(self, events: list[Event]) -> None:
        title = f"dyetest: {counted(len(events), 'new event')}"
        is_grave = any(map(_is_grave, events))
        # As text, so that no value in the data can become a link or a mention.
        if not self._apprise.notify(digest(events), title, "failure" if is_grave else "warning", body_format="text"):
            raise NotDelivered("It can't be reached, or refused the message. `apprise -vv -b test URL` shows why.")


def _is_grave(event: Event) -> bool:
    return bool(event["action"] == "halt" or event["kind"] == "error")


def digest(events: list[Event]) -> str:
    """One message, by check, with what halted the build first."""
    by_check: dict[tuple[str, str], list[Event]] = defaultdict(list)
    for event in sorted(events, key=lambda event: (not _is_grave(event), -abs(event["score"] or 0))):
        by_check[event["check_name"], event["dataset"]].append(event)
    lines = []
    for (check, dataset), found in list(by_check.items())[:_CHECKS_IN_A_DIGEST]:
        first = found[0]
        facts = [counted(len(found), "event"), first["action"], first["owner"] and f"owner {first['owner']}"]
        lines.append(f"{' on '.join(filter(None, [check, dataset]))}: {', '.join(filter(None, facts))}")
        lines += [f"- {_told(event)}" for event in found[:_EVENTS_OF_A_CHECK]]
        lines += [f"- and {len(found) - _EVENTS_OF_A_CHECK:,} more"] if len(found) > _EVENTS_OF_A_CHECK else []
    if len(by_check) > _CHECKS_IN_A_DIGEST:
        lines.append(f"And {counted(len(by_check) - _CHECKS_IN_A_DIGEST, 'more test')}.")
    return "\n".join(map(printable, lines))


def _told(event: Event) -> str:
    figures = [
        f"{label} {event[name]:,.10g}"
        for name, label in {"observed": "observed", "expected_low": "expected from", "expected_high": "up to"}.items()
        if event[name] is not None
    ]
    parts = [event["period"], event["group_value"], (event["message"] or event["metric"] or event["kind"])[:200]]
    return ", ".join([*filter(None, parts), *figures]) + f" [{event['event_id']}]"
