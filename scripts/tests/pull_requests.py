"""A fixture project in a repository of its own, whose working tree is the pull request."""

import subprocess

from support import fixture_project


def git(repository, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    return subprocess.check_output(["git", *identity, *arguments], cwd=repository, text=True).strip()


def commit(repository):
    git(repository, "add", "-A")
    git(repository, "commit", "-qm", "A change", "--allow-empty")
    return git(repository, "rev-parse", "HEAD")


def under_review(folder, name="under_review"):
    project = fixture_project(name, folder)
    (folder / ".gitignore").write_text("*.duckdb\ntarget/\ndbt_packages/\n")
    git(folder, "init", "-qb", "main")
    commit(folder)
    return project


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))
