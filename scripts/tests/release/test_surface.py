"""What worked with a release still works.

Each surface-*.json is what surface.py printed with that release installed. Never edit one to make a test pass.
"""

import json
from pathlib import Path

import pytest
from surface import breaks

from support import command

HERE = Path(__file__).parent


@pytest.mark.slow
def test_the_public_surface_of_each_release_is_kept():
    today = command("python", HERE / "surface.py")
    assert today.returncode == 0, today.stderr
    broken = [
        f"{release}: {one}"
        for release in ("0.1.0", "262f83f")
        for one in breaks(json.loads((HERE / f"surface-{release}.json").read_text()), json.loads(today.stdout))
    ]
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
