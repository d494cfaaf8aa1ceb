"""Release 0.1.0's project is upgraded on PostgreSQL."""

import tarfile

from builds import Warehouse, failed
from dyetest.meter.load.loading import load
from dyetest.meter.upgrade.upgrading import upgrade
from support import TESTS


def test_the_figures_that_it_announces_are_those_of_the_next_build(postgres, tmp_path, monkeypatch):
    for name, value in postgres.items():
        monkeypatch.setenv(name, value)
    with tarfile.open(TESTS / "formats/written-by-0.1.0.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    old = Warehouse(tmp_path / "meters", "postgres")
    old.edit("dbt_project.yml", "    quality:\n", "      rpt_region_month: {+schema: public}\n    quality:\n")
    load(old.options, sorted((old.folder / "inbox").glob("[1235]*")))
    assert not failed(old.build("--resource-type", "model"))

    def totals():
        rows = old.query("select region, period, consumption from meter_public.rpt_region_month")
        return {(region, month): total for region, month, total in rows}

    before = totals()
    figures = upgrade(old.folder, target="postgres").trial.figures
    assert totals() == before and not figures.has_unbuilt_deliveries
    assert not old.query("select 1 from information_schema.schemata where schema_name = 'meter_dyetest_upgrade'")

    assert not failed(Warehouse(old.folder, "postgres").build())
    announced = {(one.region, one.month): one.after for one in figures.changes if one.figure == "total"}
    assert announced and totals() == before | announced
