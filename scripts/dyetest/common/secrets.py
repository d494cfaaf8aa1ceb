"""Keeping a profile's secrets out of everything that is shown."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from dyetest.common.errors import DyetestError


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


def secrets_of(target: dict[str, Any]) -> list[str]:
    """Of a rendered output of a profile, and of the environment. The longest come first."""
    found = {value for name, value in os.environ.items() if name.startswith("DBT_ENV_SECRET")}
    found.update(_secrets_in(target))
    return sorted((secret for secret in found if len(secret) >= 4), key=len, reverse=True)


@contextmanager
def masking(secrets: list[str]) -> Iterator[None]:
    try:
        yield
    except DyetestError as error:
        raise type(error)(masked(str(error), secrets)) from None
