"""Text that is neither UTF-8 nor UTF-16, and so does not say what encoding it has."""

import codecs
import io
import shutil
from pathlib import Path

from dyetest.common.errors import ConfigError
from dyetest.files.csv_layout import open_bytes


def check_encoding(name: str) -> None:
    try:
        io.TextIOWrapper(io.BytesIO(), name)
    except (LookupError, ValueError):
        raise ConfigError(f"There is no encoding '{name}'. Name one such as windows-1254 or iso-8859-2.") from None


def is_unicode(file: Path) -> bool:
    with open_bytes(file) as raw:
        start = raw.read(2)
        if start in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) or b"\0" in start:
            return True
        raw.seek(0)
        try:
            with io.TextIOWrapper(raw, "utf-8") as text:
                while text.read(1 << 20):
                    pass
        except UnicodeError:
            return False
    return True


def recode(file: Path, encoding: str, copy: Path) -> Path:
    try:
        with io.TextIOWrapper(open_bytes(file), encoding) as text, copy.open("w", encoding="utf-8") as out:
            shutil.copyfileobj(text, out)
    except UnicodeError:
        raise ConfigError(f"It is not text in {encoding}. Name another with --encoding, or save it as UTF-8.") from None
    return copy
