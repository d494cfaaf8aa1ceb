"""However meters are read and delivered, the served months are what the meters used."""

import random

import pytest

from builds import STAGES, WITHOUT_LEDGER, Warehouse
from meters_with_known_use import HEADER, utility_of


@pytest.mark.parametrize("seed", [1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (2, 3))])
def test_every_month_is_the_truth_and_an_incremental_build_equals_a_full_refresh(tmp_path, seed):
    warehouse, utility = Warehouse.new(tmp_path), utility_of(seed, meters=400)
    warehouse.vars = WITHOUT_LEDGER | {"as_of": "2026-12-15"}
    kinds = ["replaced", "rollover", "tenant", "moved", "too high", "dropped digit", "zero", "no access"]
    assert [kind for kind in kinds if utility.happened[kind] < 10] == []

    # Most reads come a quarter at a time, the quarters in any order, and the others with any of them.
    chance, files = random.Random(seed), [[] for _ in range(8)]
    for line in utility.lines:
        year, month, _ = map(int, line.split(",")[2].split("-"))
        files[chance.choices([(year - 2025) * 4 + (month - 1) // 3, chance.randrange(8)], [400, 1])[0]].append(line)
    chance.shuffle(files)
    for number, lines in enumerate(files):
        warehouse.load("\n".join([HEADER, *chance.sample(lines, len(lines))]), f"{number}.csv")
        if number in (3, 6, 7):
            assert warehouse.build_halting() == {}

    served = {
        (region, period): use
        for region, period, use in warehouse.table("rpt_region_month", "region, period, consumption")
    }
    assert served == utility.truth
    built = {name: warehouse.table(name) for name in STAGES}
    assert warehouse.build("--full-refresh", "--exclude-resource-type", "test") == {}
    assert built == {name: warehouse.table(name) for name in STAGES}
