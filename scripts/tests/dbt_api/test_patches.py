"""When dbt moves something that we patch, the test with its name fails."""

import inspect
import re
from pkgutil import resolve_name

import pytest

from dyetest.dbt import patches
from support import ROOT

PATCHES = {name: value for name, value in vars(patches).items() if isinstance(value, patches.Patch)}


@pytest.mark.parametrize("name", PATCHES)
def test_dbt_still_has(name):
    patch = PATCHES[name]
    if name.startswith("BIGQUERY"):
        pytest.importorskip("dbt.adapters.bigquery")
    found = resolve_name(patch.target)
    if patch.parameters is not None:
        assert ", ".join(inspect.signature(found).parameters).startswith(patch.parameters)


def test_every_patch_is_listed_and_used():
    texts = [file.read_text() for file in (ROOT / "scripts/dyetest").rglob("*.py") if file.name != "patches.py"]
    assert not [text for text in texts if re.search(r"unittest.mock|\bsetattr\((?!self)|\._ENV =", text)]
    senders = {name for name, patch in PATCHES.items() if patch in patches.senders("bigquery") + patches.senders("")}
    assert {name for text in texts for name in re.findall(r"\bpatches\.([A-Z_]+)", text)} | senders == PATCHES.keys()
