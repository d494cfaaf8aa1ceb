"""A sweep of tables in a DuckDB connection, planned without dbt."""

from itertools import islice
from pathlib import Path

from dyetest import Config
from dyetest.common.sql import Relation, columns_of
from dyetest.dbt.graph import Node, Project
from dyetest.harness.model.baseline import Baseline, SandboxDir, Table
from dyetest.harness.model.scope import DraftScope, Input
from dyetest.harness.planning.budget import Sweep
from dyetest.harness.planning.ownership import find_owners
from dyetest.harness.planning.roles import infer_roles
from dyetest.harness.planning.uses import Use


def roles_of(db, names):
    relations = {name: Relation("memory", "main", name) for name in names}
    nodes = {name: Node(name, name, "source", set(), relation) for name, relation in relations.items()}
    inputs = {name: Input(name, frozenset([name]), relation) for name, relation in relations.items()}
    scope = DraftScope(inputs, {name: name for name in names}, set(names))
    tables = {name: Table(str(relation), name, columns_of(db, name)) for name, relation in relations.items()}
    baseline = Baseline(Project("p", nodes, set(), False), scope, SandboxDir(Path()), tables=tables)
    roles = infer_roles(db, baseline, Config())
    find_owners(db, roles)
    return baseline, roles


def swept(db, roles, budget, seed=0, show_values=True):
    """As if the models read every column."""
    for one in roles.values():
        one.use = Use((" ".join(one.columns),))
    return list(
        islice(Sweep(db, roles, {name: [name] for name in roles}, seed, lambda *_: show_values).faults(), budget)
    )
