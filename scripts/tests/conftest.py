import os

import pytest

pytest.register_assert_rewrite("support")

collect_ignore = ["projects", "servers"]

os.environ["DO_NOT_TRACK"] = "1"
for variable in [name for name in os.environ if name.startswith("DBT_")]:
    del os.environ[variable]
