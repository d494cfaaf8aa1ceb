"""However meters are read and delivered, the served months are what the meters used."""

import random
import shutil

import pytest

from builds import STAGES, WITHOUT_LEDGER, Warehouse
from dyetest.meter.doubts import DOUBTS
from dyetest.meter.load.landing import withdraw
from meters_with_known_use import HEADER, utility_of
from support import long

KINDS = ["replaced", "rollover", "tenant", "moved", "too high", "dropped digit", "zero", "no access"]
KINDS += ["registers", "net", "signed usage", "back past zero"]
MODELS = ("--exclude-resource-type", "test", "--exclude", "path:models/ledger")


def assert_equal_to_a_full_refresh(warehouse):
    assert warehouse.build(*MODELS) == {}
    written, built = warehouse.messages["fct_consumption"], {name: warehouse.table(name) for name in STAGES}
    database, kept = warehouse.folder / "warehouse.duckdb", warehouse.folder / "kept"
    shutil.copyfile(database, kept)
    assert warehouse.build("--full-refresh", *MODELS) == {}
    assert built == {name: warehouse.table(name) for name in STAGES}
    shutil.copyfile(kept, database)
    return int(written.split()[1]) / len(built["fct_consumption"])


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, *long(2)])
@pytest.mark.long
def test_every_month_is_the_truth_and_an_incremental_build_equals_a_full_refresh(tmp_path, seed):
    warehouse, utility, chance = Warehouse.new(tmp_path), utility_of(seed, meters=400), random.Random(seed)
    warehouse.vars = WITHOUT_LEDGER | {"as_of": "2026-12-15"}
    assert [kind for kind in KINDS if utility.happened[kind] < 10] == []

    # The history comes in any order, and then the last two months in turn.
    files = {name: [] for name in ("a", "b", "c", "2026-10", "2026-11")}
    for line in chance.sample(utility.lines, len(utility.lines)):
        files.get(line.split(",")[2][:7], files[chance.choice("abc")]).append(line)
    for name, lines in files.items():
        warehouse.load("\n".join([HEADER, *lines]), f"{name}.csv")
        if name in ("b", "2026-10"):
            assert warehouse.build(*MODELS) == {}
    assert assert_equal_to_a_full_refresh(warehouse) < 0.9, "some subscribers keep their earlier months"

    assert warehouse.build("--select", "volume_reconciles", "accounted_rows") == {}
    served = warehouse.table("rpt_region_month", "region, period, consumption")
    assert {(region, period): use for region, period, use in served} == utility.truth

    assert [name for name in DOUBTS if warehouse.table(name)] == []

    withdraw(warehouse.options, "2026-11.csv", "to undo its steps")
    assert assert_equal_to_a_full_refresh(warehouse) < 1
