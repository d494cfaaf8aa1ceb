"""A team's months on Spark, as a program: a process has one session for life. Saves what it saw, as JSON."""

import json
import sys
from pathlib import Path

from dyetest.common.options import dbt_options
from dyetest.dbt.commands import DbtCommands
from dyetest.ledger.status import status
from dyetest.meter.recheck import recheck

LITRES = """
    select subscriber, period, region, type, index * 1000, unit, 2 from landing.meter_readings where period = '2022-12'
"""


def months(project, readings, reason):
    options = dbt_options(project, target="spark")
    dbt, seen = DbtCommands(options), {}

    def build(*arguments):
        results = dbt.build(*arguments)
        return {name: result for name, result in results.items() if result[0] not in ("success", "pass", "no-op")}

    def served():
        return dbt.call("fetch", sql="select region, mean_consumption from meter.rpt_region_mean order by region")

    halting = ("--exclude", "config.severity:warn", "resource_type:unit_test", "path:models/ledger")
    dbt.call("run", sql="create schema landing")
    dbt.call("run", sql=f"create table landing.meter_readings as select *, 1 as delivery from parquet.`{readings}`")
    seen["first"], seen["means"] = build(), served()

    dbt.call("run", sql=f"insert into landing.meter_readings {LITRES}")
    build("--select", "+int_reads_held", "--exclude-resource-type", "test", "unit_test")
    seen["held"] = dbt.call("fetch", sql="select delivery, period, region from meter.int_files_held order by region")

    # With nothing held, the litres halt the build.
    options.vars["hold_doubtful_reads"] = False
    dbt = DbtCommands(options)
    seen["halted"], seen["held_means"], seen["halted_status"] = build(*halting), served(), status(dbt)

    # What a kill in the middle of a rewrite leaves: the new content beside an emptied table.
    dbt.call("run", sql="create table meter_dyetest.assertion__next_killed as select * from meter_dyetest.assertion")
    dbt.call("run", sql="truncate table meter_dyetest.assertion")
    dbt.call("grant_override", check="counters_together", reason=reason, by="the test")
    seen["overridden"], seen["new_means"], seen["status"] = build(*halting), served(), status(dbt)
    seen["revisions"] = dbt.call("fetch", sql="select distinct revision from meter_dyetest.verdict")
    seen["rechecked"] = [(one.deliveries, one.outcome) for one in recheck(options, ["counters_together"])]
    seen["schemas"] = [row["namespace"] for row in dbt.call("fetch", sql="show schemas")]
    return seen


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    (folder / "seen.json").write_text(json.dumps(months(folder, *sys.argv[2:]), default=str))
