"""Projects on any target."""

import shutil

import yaml

from support import ROOT, TESTS


def project_on(output, folder, files=None):
    project = folder / "project"
    for layer in ("base", "casts_and_divisions"):
        shutil.copytree(TESTS / "projects" / layer, project, dirs_exist_ok=True)
    profiles = {"fixture": {"target": "dev", "outputs": {"dev": output | {"schema": "shop"}}}}
    for name, text in ((files or {}) | {"profiles.yml": yaml.safe_dump(profiles)}).items():
        (project / name).parent.mkdir(exist_ok=True)
        (project / name).write_text(text)
    return project


def postgres_output(environment):
    keys = {"host": "PGHOST", "user": "PGUSER", "password": "PGPASSWORD", "dbname": "PGDATABASE"}
    return {key: environment[name] for key, name in keys.items()} | {
        "type": "postgres",
        "port": int(environment["PGPORT"]),
    }


def fault(name, kind, input="shipments", **arguments):
    return {"name": name, "input": input, "kind": kind} | arguments


def outcomes(results):
    return {one.name: (one.outcome, one.detector, one.lag, one.changed) for one in results.faults}


def profiles(name, stand_in=None):
    """The repository's targets under another profile's name, with one more called `stand_in`."""
    profile = yaml.safe_load((ROOT / "profiles.yml").read_text())["dyetest"]
    profile["outputs"] |= {"stand_in": stand_in | {"schema": name}} if stand_in else {}
    return yaml.safe_dump({name: profile})
