"""The meter project under dyetest's own `mutate` and `incremental`, on the files in cases/."""

import pytest

import dyetest
from builds import Warehouse
from dyetest.meter.load.loading import load
from read_cases import CASES, set_apart
from support import long


@pytest.mark.slow
@pytest.mark.parametrize("mutants", [20, *long(150)])
def test_its_tests_notice_slips_and_its_increments_equal_a_full_refresh(tmp_path, mutants):
    warehouse = Warehouse.new(tmp_path)
    load(warehouse.options, [set_apart(file, tmp_path) for file in sorted(CASES.glob("*.csv"))])
    today = {"as_of": "2026-12-20"}

    mutated = dyetest.mutate(tmp_path, max_mutants=mutants, min_damage_stopped=0.95, jobs=1, vars=today)
    assert len(mutated.mutants) == mutants
    assert not mutated.failed_gates, [mutant.name for mutant in mutated.mutants if mutant.outcome == "missed"]

    loaded = dyetest.incremental(tmp_path, fail_on_difference=True, vars=today)
    assert [model.outcome for model in loaded.incremental] == ["same"] * 3
