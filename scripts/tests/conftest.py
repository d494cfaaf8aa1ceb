import os
import runpy
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support", "ledger_story", "month_story", "sound_data")

collect_ignore = ["projects", "servers", "versions"]

os.environ["DO_NOT_TRACK"] = "1"
for variable in [name for name in os.environ if name.startswith("DBT_")]:
    del os.environ[variable]

STARTUP = Path(__file__).parent / "startup"
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(STARTUP), os.environ.get("PYTHONPATH")]))
runpy.run_path(str(STARTUP / "sitecustomize.py"))


@pytest.fixture(scope="session")
def _landings(tmp_path_factory):
    from deliveries import Landing

    return [Landing.new(tmp_path_factory.mktemp("landing")) for _ in range(2)]


@pytest.fixture
def landing(_landings):
    """An empty warehouse."""
    used, blank = _landings
    return used.emptied(blank)
