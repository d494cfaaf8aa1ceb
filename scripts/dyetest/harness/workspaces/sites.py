"""Which kind of site a profile gets."""

from dyetest.dbt.profile import read_target
from dyetest.harness.model.setup import Setup
from dyetest.harness.workspaces.duckdb.site import DuckDBSite
from dyetest.harness.workspaces.server.site import ServerSite
from dyetest.harness.workspaces.site import Site


def open_site(setup: Setup) -> Site:
    target = read_target(setup.options)
    return DuckDBSite(setup, target) if target.adapter == "duckdb" else ServerSite(setup, target)
