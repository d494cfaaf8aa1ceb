"""The encoding of a file that someone saved."""

from charset_normalizer import from_bytes


def encoding_of(raw: bytes) -> str | None:
    """UTF-8, UTF-16, UTF-32 or "cp1252". None if it is none of them."""
    # Left to rate a few names and numbers as prose, the library takes UTF-8 for Windows-1252, and that for UTF-16.
    # So it gets few candidates, and a sample to rate only where it has to find the order of UTF-16's bytes.
    wide = b"\0" in raw[:2]
    candidates = ["utf_16_le", "utf_16_be"] if wide else ["utf_8", "utf_16", "utf_32", "cp1252"]
    best = from_bytes(
        raw, steps=1, chunk_size=512 if wide else 1, threshold=99, cp_isolation=candidates, preemptive_behaviour=False
    ).best()
    return best.encoding if best else None
