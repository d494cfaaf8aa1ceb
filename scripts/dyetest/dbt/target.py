"""The user's dbt target, and the same target pointed at a sandbox."""

import os
import re
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from dyetest.common.errors import ConfigError
from dyetest.common.secrets import secrets_of
from dyetest.common.sql import has_setting

WRITES_A_FILE = ("temp_directory", "log_query_path", "profile_output", "profiling_output", "http_logging_output")
_REMOTE = re.compile(r"[a-z][a-z0-9+_]+:", re.I)


@dataclass(frozen=True)
class Limits:
    memory_bytes: int
    spill: Path

    def as_options(self) -> dict[str, Any]:
        """For DuckDB. One thread gives the same rows in the same order every time. The workers use the other cores."""
        sizes = {"threads": 1, "memory_limit": f"{self.memory_bytes}B"}
        # A sandbox need not outlive a power cut.
        unsynced = {"fsync_mode": "none"} if has_setting("fsync_mode") else {}
        return sizes | unsynced | {"autoinstall_known_extensions": False, "temp_directory": str(self.spill)}


@dataclass
class Target:
    profile: str
    name: str
    raw: dict[str, Any]
    """As written, so that what comes from the environment is never put into a file."""
    rendered: dict[str, Any]
    flags: dict[str, Any] | None
    project_dir: Path

    def check_installed(self) -> None:
        if not (self.adapter.isidentifier() and find_spec(f"dbt.adapters.{self.adapter}")):
            raise ConfigError(
                f"{self._place} uses the adapter {self.adapter}, which is not installed beside dyetest. "
                f"Run `pip install dbt-{self.adapter}`, or choose another target with --target."
            )

    def _check_copyable(self) -> None:
        place = self._place
        way_out = "Add a target with `type: duckdb` and a local `path`, and choose it with --target."
        if _REMOTE.match(self._path) or self.rendered.get("remote") or self.rendered.get("is_ducklake"):
            raise ConfigError(f"{place} is not a local DuckDB file, so dyetest can't work on a copy of it. {way_out}")
        for plugin in self.rendered.get("plugins") or []:
            if plugin.get("module") in ("motherduck", "postgres"):
                raise ConfigError(f"{place} loads the plugin {plugin['module']}, which writes elsewhere. {way_out}")

    @property
    def _place(self) -> str:
        return f"The target '{self.name}' of the profile '{self.profile}'"

    @property
    def adapter(self) -> str:
        return str(self.rendered.get("type"))

    @property
    def _path(self) -> str:
        return str(self.rendered.get("path") or ":memory:")

    @property
    def catalog(self) -> str:
        return _catalog_of(self._path)

    @property
    def catalogs(self) -> dict[str, Path | None]:
        """The catalogs that a sandbox copies, each with the user's file if there is one."""
        if self.adapter != "duckdb":
            return {}
        local = {_alias(entry): str(entry["path"]) for entry in self._attached if _is_local(entry)}
        return {catalog: self._find(path) for catalog, path in ({self.catalog: self._path} | local).items()}

    def relative_paths(self) -> list[str]:
        """The DuckDB files that we look for from the project's folder, and dbt from the one that it is run in."""
        paths = [self._path, *(str(entry["path"]) for entry in self._attached)] if self.adapter == "duckdb" else []
        return [path for path in paths if not (_REMOTE.match(path) or os.path.isabs(path) or path[0] in ":~")]

    @property
    def _attached(self) -> list[dict[str, Any]]:
        return list(self.rendered.get("attach") or [])

    def _find(self, path: str) -> Path | None:
        file = self.project_dir / Path(path).expanduser()
        return file if not path.startswith(":memory:") and file.is_file() else None

    def foreign_attachments(self) -> list[dict[str, Any]]:
        """What can't be copied is only read."""
        foreign = []
        for entry in (entry for entry in self._attached if not _is_local(entry)):
            options = {key: value for key, value in (entry.get("options") or {}).items() if key != "read_only"}
            path = str(self._find(str(entry["path"])) or entry["path"])
            foreign.append(entry | {"path": path, "read_only": True, "options": options})
        return foreign

    def profiles_at(self, folder: Path, limits: Limits) -> dict[str, Any]:
        """The content of a profiles.yml whose databases are in `folder`, and that only reads what is the user's."""
        self._check_copyable()
        settings, options = (
            {key: value for key, value in (self.raw.get(part) or {}).items() if key not in WRITES_A_FILE}
            for part in ("settings", "config_options")
        )
        searched = [str(self.project_dir), *filter(None, [settings.get("file_search_path")])]
        copied = [
            {"path": str(folder / f"{catalog}.duckdb"), "alias": catalog}
            for catalog in self.catalogs
            if catalog != self.catalog
        ]
        root = str(self.rendered.get("external_root", "."))
        output = self.raw | {
            "path": str(folder / f"{self.catalog}.duckdb"),
            "threads": 1,
            "keep_open": True,
            "attach": copied + self.foreign_attachments(),
            "external_root": root if stays_inside(root) else ".",
            "secrets": [secret | {"persistent": False} for secret in self.raw.get("secrets") or []],
            "settings": settings | {"file_search_path": ",".join(searched)},
            "config_options": limits.as_options() | options,
            "module_paths": [str(self.project_dir / path) for path in self.rendered.get("module_paths") or []],
        }
        return self.profiles_with(output)

    def profiles_with(self, output: dict[str, Any]) -> dict[str, Any]:
        profiles: dict[str, Any] = {self.profile: {"target": self.name, "outputs": {self.name: output}}}
        return profiles | ({"config": self.flags} if self.flags else {})

    def secrets(self) -> list[str]:
        return secrets_of(self.rendered)


def stays_inside(path: str) -> bool:
    """Whether a path, written from a sandbox's working directory, lands in the sandbox."""
    return not (_REMOTE.match(path) or os.path.isabs(path) or path.startswith("~") or path.count("..") > 4)


def _catalog_of(path: str) -> str:
    return "memory" if path.startswith(":memory:") else Path(path).name.lstrip(".").split(".")[0]


def _alias(entry: dict[str, Any]) -> str:
    return str(entry.get("alias") or _catalog_of(str(entry["path"]))).strip('"')


def _is_local(entry: dict[str, Any]) -> bool:
    engine = str(entry.get("type") or (entry.get("options") or {}).get("type") or "duckdb")
    path = str(entry["path"])
    return engine.lower() == "duckdb" and not _REMOTE.match(path) and not path.endswith((".sqlite", ".sqlite3"))
