"""Where events go: a file, a webhook, or a channel that people read. An address is a secret, and is in no message."""

import hashlib
import json
import os
import re
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dyetest.common.errors import ConfigError
from dyetest.common.text import counted
from dyetest.meter.notify.digest import Event, digest, is_grave

_SECONDS_TO_ANSWER = 10
_SECONDS_TO_WAIT = 60
_RETRIES = 3
_EVENTS_IN_A_REQUEST = 100
_REFUSALS_IN_A_ROW = 20
_MAY_BE_THE_CONTENT = (400, 403, 406, 409, 413, 422, 500)
# These can't read our JSON, and Teams answers 2xx all the same.
_CHAT_SERVICE = re.compile(
    r"https?://([\w-]+\.)*(hooks\.slack(-gov)?\.com|discord(app)?\.com|chat\.googleapis\.com"
    r"|(webhook|outlook)\.office(365)?\.com|api\.powerplatform\.com)(:\d+)?/",
    re.I,
)


class NotDelivered(Exception):
    """The receiver may not have the events."""


class _Refused(NotDelivered):
    """It may take other events than these."""


class Receiver(ABC):
    def __init__(self, address: str) -> None:
        self._address = address
        # A slow hash, since the address may hold a password and the key is stored in the warehouse.
        self.key = hashlib.pbkdf2_hmac("sha256", os.fsencode(address), b"dyetest", 50_000).hex()[:32]

    def deliver(self, events: list[Event]) -> Iterator[list[Event]]:
        """Yields the events as they are accepted, and raises NotDelivered if any are left."""
        if events:
            self._send(events)
            yield events

    @abstractmethod
    def _send(self, events: list[Event]) -> None: ...


def receiver_at(address: str, folder: Path) -> Receiver:
    """A file's path starts from the folder."""
    if "://" not in address:
        if address.lower().endswith((".jsonl", ".ndjson")):
            return File(str((folder / Path(address).expanduser()).resolve()))
        raise ConfigError("Its address is neither a URL, such as https://... or mailtos://..., nor a .jsonl file.")
    import apprise

    # A redirect would turn the POST into a GET, which succeeds and delivers nothing.
    services = apprise.Apprise(asset=apprise.AppriseAsset(app_id="dyetest", app_desc="dyetest", http_redirects=False))
    if services.add(address):
        return Channel(address, services)
    if re.match("https?://", address, re.I) and not _CHAT_SERVICE.match(address):
        return Webhook(address)
    raise ConfigError(
        "Apprise does not accept its URL. Compare it with Apprise's page for that service."
        + (" For Teams, use a Workflows webhook." if ".office" in address.lower() else "")
    )


class File(Receiver):
    def _send(self, events: list[Event]) -> None:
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


class Webhook(Receiver):
    _waited = 0.0

    def deliver(self, events: list[Event]) -> Iterator[list[Event]]:
        """A batch that is refused is halved, until only the events that it can't take are left."""
        batches = deque(events[at : at + _EVENTS_IN_A_REQUEST] for at in range(0, len(events), _EVENTS_IN_A_REQUEST))
        refusal, in_a_row = None, 0
        while batches and in_a_row < 2 * _REFUSALS_IN_A_ROW:
            # Oldest first, unless so many are refused that the newest would never have their turn.
            from_the_end = in_a_row >= _REFUSALS_IN_A_ROW
            batch = batches.pop() if from_the_end else batches.popleft()
            try:
                self._send(batch)
            except _Refused as error:
                in_a_row += 1
                if half := len(batch) // 2:
                    halves = [batch[:half], batch[half:]]
                    batches.extend(halves) if from_the_end else batches.extendleft(reversed(halves))
                else:
                    refusal = refusal or NotDelivered(
                        f"{error} The first event that it refuses is {batch[0]['event_id']}."
                    )
            else:
                in_a_row = _REFUSALS_IN_A_ROW if from_the_end else 0
                yield batch
        if refusal:
            raise refusal

    def _send(self, events: list[Event]) -> None:
        status, pause = self._post(events)
        for _ in range(_RETRIES):
            if pause is None or self._waited + pause > _SECONDS_TO_WAIT:
                break
            self._waited += pause
            time.sleep(pause)
            status, pause = self._post(events)
        if not 200 <= status < 300:
            asked = "" if pause is None else f", and asks for a pause of {counted(round(pause), 'second')}"
            kind = _Refused if status in _MAY_BE_THE_CONTENT else NotDelivered
            raise kind(f"It answered with the status {status}{asked}.")

    def _post(self, events: list[Event]) -> tuple[int, float | None]:
        """The status, and after how many seconds to try again, if at all."""
        import requests

        try:
            with requests.post(
                self._address, json={"events": events}, timeout=_SECONDS_TO_ANSWER, allow_redirects=False, stream=True
            ) as answer:
                return answer.status_code, _pause(answer.status_code, answer.headers.get("Retry-After"))
        except requests.Timeout:
            raise NotDelivered(f"It did not answer within {_SECONDS_TO_ANSWER} seconds.") from None
        except requests.exceptions.SSLError:
            raise NotDelivered("No secure connection could be made. Check its certificate.") from None
        except ValueError:
            raise NotDelivered("Its URL is not valid.") from None
        except OSError:
            raise NotDelivered("It can't be reached.") from None


def _pause(status: int, retry_after: str | None) -> float | None:
    from requests.adapters import Retry
    from requests.exceptions import BaseHTTPError  # type: ignore[attr-defined]

    if status == 429 or (status == 503 and retry_after):
        try:
            return Retry().parse_retry_after(retry_after or "1")
        except (BaseHTTPError, ValueError, OverflowError):
            return 1
    return None


class Channel(Receiver):
    def __init__(self, address: str, services: Any) -> None:
        super().__init__(address)
        self.services = services
        for service in services:
            # Apprise would leave a message that is too long to the service, which cuts or refuses it.
            if service.overflow_mode == "upstream":
                service.overflow_mode = type(service.overflow_mode)("split")

    def _send(self, events: list[Event]) -> None:
        title = f"dyetest: {counted(len(events), 'new event')}"
        is_good_news = all(event["kind"] == "resolved" for event in events)
        mood = "failure" if any(map(is_grave, events)) else "success" if is_good_news else "warning"
        body = digest(events, lambda text: self._has_room(f"{title}\n\n{text}"))
        # As text, so that no value in the data can become a link or a mention.
        if not self.services.notify(body, title, mood, body_format="text"):
            raise NotDelivered("It can't be reached, or refused the message. `apprise -vv -b test URL` shows why.")

    def _has_room(self, text: str) -> bool:
        """Escaping for a service's markup makes a text longer."""
        from apprise import conversion

        convert: Any = conversion.convert_between
        return all(
            len(convert("text", service.resolve_format("text"), text)) <= service.body_maxlen
            for service in self.services
        )
