"""The package's tests as one file of macros, for a project that has not installed the package."""

import re
from collections.abc import Iterable
from functools import cache

from dyetest.common.package_files import project_files
from dyetest.dbt.macros import forms_of

PREFIX = "dyetest_"
MOST_LINES = 900
_HEADER = """\
{#
Generic tests from the dyetest dbt package (Apache-2.0), copied here for one adapter by `dyetest suggest`.
To use the package instead, add dyetest's repository to packages.yml, delete this file, and write `dyetest.` for
`dyetest_` in your YAML.
#}
"""
_BLOCK = re.compile(r"(?:\{#(?:(?!#\}).)*#\}\n)?\{%-? (macro|test) (\w+)\(.*?\{%-? end\1 -?%\}", re.S)
_CALL = re.compile(r"\bdyetest\.(?:test_)?(\w+)\(|dispatch\('(\w+)', 'dyetest'\)")


def with_macros(existing: str, tests: Iterable[str], adapter: str) -> str:
    """The file's text with the tests added, and every macro that they call. What it has already stays."""
    blocks = _blocks()
    needed: list[str] = []
    pending = sorted(set(tests), reverse=True)
    while pending:
        if (name := pending.pop()) not in needed:
            needed.append(name)
            for called, dispatched in _CALL.findall(blocks[name]):
                pending.append(called or next(form for form in forms_of(dispatched, adapter) if form in blocks))
    present = {match[2] for match in _BLOCK.finditer(existing.replace("\r\n", "\n"))}
    added = [_renamed(blocks[name]) for name in needed if _own_name(name) not in present]
    return "\n".join([existing or _HEADER, *(block + "\n" for block in added)]) if added else existing


@cache
def _blocks() -> dict[str, str]:
    root = project_files()
    files = sorted([*(root / "macros").rglob("*.sql"), *(root / "tests" / "generic").glob("*.sql")])
    return {match[2]: match[0] for file in files for match in _BLOCK.finditer(file.read_text(encoding="utf-8"))}


def _own_name(name: str) -> str:
    adapter, separator, rest = name.rpartition("__")
    return f"{adapter}{separator}{PREFIX}{rest}"


def _renamed(block: str) -> str:
    block = re.sub(r"(\{%-? (?:macro|test) )(\w+)\(", lambda match: f"{match[1]}{_own_name(match[2])}(", block, count=1)
    block = re.sub(r"dispatch\('(\w+)', 'dyetest'\)", rf"dispatch('{PREFIX}\1')", block)
    return re.sub(r"\bdyetest\.(test_)?(\w+)\(", rf"\1{PREFIX}\2(", block)
