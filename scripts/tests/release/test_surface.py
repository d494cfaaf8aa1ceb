"""What worked with release 0.1.0 still works.

surface-0.1.0.json is what surface.py printed with commit 52dd130 on PYTHONPATH. Never edit it to make a test pass.
"""

import json
from pathlib import Path

import pytest
from surface import breaks

from support import command

HERE = Path(__file__).parent


def test_the_public_surface_of_the_release_is_kept():
    today = command("python", HERE / "surface.py")
    assert today.returncode == 0, today.stderr
    released = json.loads((HERE / "surface-0.1.0.json").read_text())
    broken = list(breaks(released, json.loads(today.stdout)))
    assert not broken, "\n".join(broken)


@pytest.mark.parametrize(
    ("now", "broken"),
    [
        ("a b? * c d?", []),
        ("a? b? c? e? * d? f?", []),
        ("a b? * c", ["f: d is gone"]),
        ("a b? * c d", ["f: d is now required"]),
        ("a b? * c d? e", ["f: e is now required"]),
        ("a e? b? * c d?", ["f: the order was (a, b) and is (a, e, b)"]),
        ("a * b? c d?", ["f: the order was (a, b) and is (a)"]),
        (None, ["f is gone"]),
    ],
)
def test_only_optional_additions_are_compatible(now, broken):
    new = {"g": ["x", "*"]} | ({"f": now.split()} if now else {})
    assert list(breaks({"f": ["a", "b?", "*", "c", "d?"]}, new)) == broken
