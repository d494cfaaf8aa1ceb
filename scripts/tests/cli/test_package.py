"""The installed package, and the promises that its layout and docs make."""

import re
import subprocess
import sys
import zipfile

import pytest

from dyetest import ConfigError
from dyetest.cli import main
from dyetest.harness.model.kinds import KINDS
from dyetest.meter.scaffold import write_project
from support import ROOT, files_under, warehouse


def python(*arguments, **options):
    return subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True, text=True, **options)


def test_init_from_a_wheel_writes_the_same_warehouse(tmp_path):
    python("-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    where = python("-c", "import dyetest.common.package_files as s; print(s.project_files())", cwd=tmp_path / "site")
    assert where.stdout.startswith(str(tmp_path))
    python("-m", "dyetest", "init", tmp_path / "new", cwd=tmp_path / "site")

    def content(folder):
        return {file.relative_to(folder): digest for file, digest in files_under(folder).items()}

    assert content(tmp_path / "new") == content(warehouse(tmp_path))


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "models").mkdir()
    with pytest.raises(ConfigError, match="already has models"):
        write_project(tmp_path)
    assert [file.name for file in tmp_path.iterdir()] == ["models"]


def test_help_imports_nothing_heavy():
    loaded = python("-c", "import sys, dyetest.cli; print(*sys.modules)").stdout.split()
    assert not {"dbt", "duckdb", "pydantic", "rich", "sqlglot"} & set(loaded)


def test_dbts_internals_are_used_by_four_folders_alone():
    sources = (ROOT / "scripts" / "dyetest").rglob("*.py")
    users = {file.parent.name for file in sources if re.search(r"^\s*(from|import) dbt", file.read_text(), re.M)}
    assert users == {"databases", "dbt", "driver", "server"}


def test_every_command_flag_and_kind_is_documented():
    manual = " ".join(page.read_text() for page in (ROOT / "docs").rglob("*.md"))
    flags = {flag for command in main.commands.values() for option in command.params for flag in option.opts}
    names = [*(f"dyetest {name}" for name in main.commands), *(f"`{kind}`" for kind in KINDS)]
    assert [name for name in [*names, *(flag for flag in flags if flag.startswith("--"))] if name not in manual] == []
