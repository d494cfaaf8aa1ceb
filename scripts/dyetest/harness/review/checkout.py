"""The project as it was at the merge base, in scratch space. Nothing is written to the repository."""

import os
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import yaml

from dyetest.common.errors import ConfigError

_USUAL_BASES = ("origin/HEAD", "main", "master", "origin/main", "origin/master")
_PACKAGE_FILES = ("packages.yml", "dependencies.yml", "package-lock.yml")
_WRITTEN_BY_DBT = ("target", "logs", "package-lock.yml")
_SUBMODULE = "160000"


@dataclass(frozen=True)
class Base:
    name: str
    commit: str
    project_dir: Path
    prefix: str
    """The project's folder, from the root of the repository."""


def check_out(project: Path, name: str | None, folder: Path) -> Base:
    if (found := _git(project, "rev-parse", "--show-toplevel")) is None:
        raise ConfigError(f"`review` compares two versions in git, and git finds no repository at {project}.")
    root = Path(found).resolve()
    name, commit = _merge_base(root, name)
    inside = project.relative_to(root)
    checkout = _Checkout(root, commit, folder / "base")
    checkout.add(inside)
    if not (checkout.folder / inside / "dbt_project.yml").is_file():
        raise ConfigError(
            f"{name} has no dbt project in this folder, so there is nothing to compare. Try `dyetest run`."
        )
    _give_packages(checkout, inside)
    checkout.add_what_is_linked()
    return Base(name, commit, checkout.folder / inside, "".join(f"{part}/" for part in inside.parts))


def _merge_base(root: Path, wanted: str | None) -> tuple[str, str]:
    for name in [wanted] if wanted else _USUAL_BASES:
        if tip := _git(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}"):
            # A shallow clone of a merge has no history, but still names its parents.
            is_a_parent = f"parent {tip}" in (_git(root, "cat-file", "commit", "HEAD") or "").split("\n\n")[0]
            if commit := tip if is_a_parent else _git(root, "merge-base", tip, "HEAD"):
                return name, commit
            raise ConfigError(f"{name} and HEAD share no commit here. In a shallow clone, run `git fetch --unshallow`.")
    raise ConfigError(
        f"git knows no commit called {wanted or 'main or master'}. Fetch it, or name another with --base."
    )


class _Checkout:
    """Only the folders that the project needs, since a repository may hold much else."""

    def __init__(self, root: Path, commit: str, folder: Path) -> None:
        self.root, self.folder, self._added = root, folder, set[Path]()
        folder.mkdir(parents=True, exist_ok=True)
        self._index = folder.with_name(f"{folder.name}.index")
        if _git(root, "read-tree", commit, index=self._index) is None:
            raise ConfigError(f"git can't read the commit {commit[:10]} in {root}. Fetch it first.")

    def add(self, path: Path) -> None:
        if any(path.is_relative_to(added) for added in self._added):
            return
        self._added.add(path)
        staged = [line.split("\t", 1) for line in self._listed(path, "--stage", index=self._index)]
        names = "".join(f"{name}\0" for _, name in staged)
        command = "checkout-index", "--force", f"--prefix={self.folder}/", "-z", "--stdin"
        if _git(self.root, *command, index=self._index, text=names) is None:
            raise ConfigError("git can't check out the base. See whether `git worktree add` can.")
        for (mode, commit, _), name in ((entry.split(), name) for entry, name in staged):
            if mode == _SUBMODULE and (self.root / name / ".git").exists():
                _Checkout(self.root / name, commit, self.folder / name).add(Path())
        # What git ignores, and seeds that a job made, are data that both sides share.
        ignored = self._listed(path, "--others", "--exclude-standard", "--ignored", "--directory")
        seeds = (name for name in self._listed(path, "--others", "--exclude-standard") if name.endswith(".csv"))
        for shared in map(Path, [*ignored, *seeds]):
            if shared.name not in _WRITTEN_BY_DBT and not self._holds_packages(shared):
                _link(self.folder / shared, self.root / shared)

    def add_what_is_linked(self) -> None:
        while wanted := {path for path in self._linked() if not any(map(path.is_relative_to, self._added))}:
            for path in wanted:
                self.add(path)

    def _linked(self) -> Iterable[Path]:
        for folder, subfolders, files in os.walk(self.folder):
            links = (path for name in [*subfolders, *files] if (path := Path(folder, name)).is_symlink())
            yield from (
                path.relative_to(self.folder) for path in map(Path.resolve, links) if path.is_relative_to(self.folder)
            )

    def _holds_packages(self, name: Path) -> bool:
        projects = (folder for folder in name.parents if (self.root / folder / "dbt_project.yml").is_file())
        return any(name.is_relative_to(folder / _packages_folder(self.root / folder)) for folder in projects)

    def _listed(self, path: Path, *flags: str, index: Path | None = None) -> list[str]:
        found = _git(self.root, "--literal-pathspecs", "ls-files", "-z", *flags, "--", str(path), index=index)
        return list(filter(None, (found or "").split("\0")))


def _give_packages(checkout: _Checkout, inside: Path) -> None:
    """The installed ones, unless the base asks for others. A local package is the base's own."""
    head, base = checkout.root / inside, checkout.folder / inside
    if any((base / name).is_file() and _content(base / name) != _content(head / name) for name in _PACKAGE_FILES):
        checkout.add(Path())
        _install_packages(base)
        return
    if _asks_for_packages(head) and not _asks_for_packages(base):
        return
    installed = head / _packages_folder(head)
    for package in sorted(installed.iterdir()) if installed.is_dir() else []:
        place = package.resolve()
        if package.is_symlink() and place.is_relative_to(checkout.root):
            checkout.add(own := place.relative_to(checkout.root))
            place = checkout.folder / own if (checkout.folder / own / "dbt_project.yml").is_file() else place
        _link(base / _packages_folder(base) / package.name, place)


def _asks_for_packages(project: Path) -> bool:
    return any((project / name).is_file() for name in _PACKAGE_FILES[:2])


def _install_packages(project: Path) -> None:
    if not (project / _packages_folder(project)).resolve().is_relative_to(project):
        raise ConfigError("The base has other packages, and `packages-install-path` would put them over your own.")
    command = [sys.executable, "-P", "-m", "dbt.cli.main", "deps", "--no-send-anonymous-usage-stats"]
    places = ["--project-dir", str(project), "--log-path", str(project / "logs")]
    if subprocess.run([*command, *places], cwd=project, capture_output=True).returncode:
        raise ConfigError(
            "The base has other packages, and `dbt deps` fails on it. Check it out and run that to see why."
        )


def _packages_folder(project: Path) -> str:
    settings = _content(project / "dbt_project.yml")
    return str((isinstance(settings, dict) and settings.get("packages-install-path")) or "dbt_packages")


def _content(file: Path) -> object:
    try:
        return yaml.safe_load(file.read_bytes())
    except (OSError, yaml.YAMLError):
        return None  # dbt says what is wrong with it.


def _link(link: Path, target: Path) -> None:
    if not os.path.lexists(link):
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(target)


def _git(folder: Path, *arguments: str, index: Path | None = None, text: str = "") -> str | None:
    """None if it fails."""
    environment = os.environ | {"GIT_OPTIONAL_LOCKS": "0"} | ({"GIT_INDEX_FILE": str(index)} if index else {})
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=folder, env=environment, input=os.fsencode(text), capture_output=True
        )
    except FileNotFoundError:
        raise ConfigError("`review` needs git, which is not installed.") from None
    return None if done.returncode else os.fsdecode(done.stdout).rstrip("\n")
