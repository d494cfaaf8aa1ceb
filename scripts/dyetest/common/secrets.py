"""Keeping a profile's secrets out of everything that is shown."""

import re
from collections.abc import Iterator
from typing import Any


def masked(text: str, secrets: list[str]) -> str:
    for secret in secrets:
        text = text.replace(secret, "*****")
    return text


_SECRET_KEY = re.compile(r"secret|passw|^pass$|token|key|credential|connection_string", re.I)
_SECRET_IN_TEXT = re.compile(r"(?:password|token|secret)=([^\s&;']+)|://[^/:@\s]*:([^@\s]+)@", re.I)


def _secrets_in(value: Any, key: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for inner, item in value.items():
            yield from _secrets_in(item, str(inner))
    elif isinstance(value, list):
        for item in value:
            yield from _secrets_in(item, key)
    elif value is not None and not isinstance(value, bool):
        if _SECRET_KEY.search(key):
            yield str(value)
        for match in _SECRET_IN_TEXT.finditer(str(value)):
            yield match[1] or match[2]
