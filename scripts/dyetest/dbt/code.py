"""Digests of a project's code, which tell what an edit reaches without building anything."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from hashlib import file_digest
from pathlib import Path
from typing import Any

from dbt.adapters.factory import get_adapter_package_names

from dyetest.common.digests import digest
from dyetest.dbt.graph import Project

_FOR_READERS = ("docs", "meta", "tags", "group", "access", "persist_docs")


def note_code(project: Project, manifest: Any, config: Any) -> None:
    macros = _Macros(manifest, config)
    written = {**manifest.nodes, **manifest.sources, **getattr(manifest, "functions", {})}
    for node in (node for node in project.nodes.values() if node.id in written):
        own = written[node.id]
        settings = {key: value for key, value in own.config.to_dict().items() if key not in _FOR_READERS}
        contract = (
            [own.all_constraints, [(one.name, one.data_type) for one in own.columns.values()]] if node.contract else []
        )
        node.settings = repr([sorted(settings.items()), contract])
        texts = [getattr(own, "raw_code", ""), node.settings, str(node.rule and node.rule.arguments)]
        node.code = digest([texts[0], macros.used_by(texts), node.kind == "seed" and _file_of(own)])
    for test in list(project.unit_tests.values()):
        own = manifest.unit_tests[test.id].to_dict()
        parts = [[{**one, "fixture": None} for one in [*own["given"], own["expect"]]], own.get("overrides")]
        project.unit_tests[test.id] = replace(test, code=digest(repr(parts)))
    hooks = [node.raw_code for node in manifest.nodes.values() if node.resource_type.value == "operation"]
    # A run is told today's date for the sake of the few tests that read it, and their SQL shows it.
    given = {name: value for name, value in config.cli_vars.items() if name != "dyetest_today"}
    shared = [config.vars.to_dict(), given, manifest.env_vars, config.dispatch, config.quoting, config.flags, hooks]
    project.shared_code = digest([repr(shared), macros.used_by([*hooks, *macros.overrides])])
    project.unused_macros = macros.unused()


class _Macros:
    """They are found by their names in the text, as dbt does not record a call that only a run makes."""

    def __init__(self, manifest: Any, config: Any) -> None:
        dbts_own, internal = get_adapter_package_names(config.credentials.type), set()
        self._texts: dict[str, list[str]] = {}
        for _, macro in sorted(manifest.macros.items()):
            name = macro.name.split("__", 1)[-1]
            if macro.package_name in dbts_own:
                internal.add(name)
            else:
                self._texts.setdefault(name, []).append(macro.macro_sql)
        internal |= {"ref", "source", "config"}
        self.overrides = [name for name in self._texts if name in internal or name.startswith("materialization_")]
        """Those that dbt itself calls."""
        self._used: set[str] = set()
        self._calls = cache(lambda name: self._named_in(self._texts[name]))
        self._digest = cache(lambda name: digest(self._texts[name]))

    def used_by(self, texts: Iterable[str]) -> list[str]:
        found, new = set[str](), self._named_in(texts)
        while new:
            found |= new
            new = {called for name in new for called in self._calls(name)} - found
        self._used |= found
        return [self._digest(name) for name in sorted(found)]

    def unused(self) -> dict[str, str]:
        return {name: self._digest(name) for name in self._texts.keys() - self._used}

    def _named_in(self, texts: Iterable[str]) -> set[str]:
        return {word.split("__", 1)[-1] for text in texts for word in re.findall(r"\w+", text)} & self._texts.keys()


def _file_of(seed: Any) -> str:
    """dbt's own checksum leaves out a large file."""
    try:
        with Path(seed.root_path, seed.original_file_path).open("rb") as file:
            return file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""
