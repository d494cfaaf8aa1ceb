"""Tests beside other versions of dbt and DuckDB: `make test-versions`. Each gets an environment of its own."""

import os
import subprocess
import sys
from functools import cache

import pytest

from support import BIN, ROOT

# These replace the project's requirements. dbt 1.12 and later releases of dbt 2 would download a binary from GitHub.
OVERRIDES = {
    "oldest": ["dbt-core==1.10.*", "duckdb==1.4.*"],
    "newest": ["dbt-core==1.12.*", "dbt-core-experimental-parser; sys_platform == 'never'"],
    "dbt2": ["dbt-core==2.0.0a4"],
}


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """Gives the folder of programs of an environment that has dyetest and these versions."""

    @cache
    def install(name):
        folder = tmp_path_factory.mktemp(name)
        (folder / "overrides.txt").write_text("\n".join(OVERRIDES[name]))
        packages = ["--python", "env", "--override", "overrides.txt", "--editable", ROOT, "pytest"]
        for arguments in (["venv", "--python", sys.executable, "env"], ["pip", "install", *packages]):
            subprocess.run([BIN / "uv", *arguments], cwd=folder, env=os.environ | {"UV_NATIVE_TLS": "1"}, check=True)
        return folder / "env/bin"

    return install
