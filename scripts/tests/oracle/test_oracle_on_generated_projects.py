"""dyetest's verdicts on generated projects are those of real dbt on an edited copy."""

from functools import partial

import pytest
from agreement import compare, graded
from answers import HERE, Remembered
from forked_dbt import forked_dbt
from generated_projects import ends_now, generate
from real_builds import Oracle

from support import long

pytestmark = pytest.mark.slow

FAULTS = 30
KNOWN_DISAGREEMENTS = {}
"""By seed, the faults on which dyetest is wrong. Each must still disagree, so that a fix removes it from here."""


@pytest.fixture(scope="module")
def dbt():
    with forked_dbt() as run:
        yield run


@pytest.mark.parametrize("seed", [0, 2, *long(1, 3, 4, 5)])
def test_real_dbt_agrees(seed, dbt, tmp_path):
    project = tmp_path / "project"
    varies = generate(seed, project)
    results = graded(project, tmp_path / "out", "--sweep", "--no-next-batch", "--seed", seed, "--max-faults", FAULTS)
    oracle = partial(Oracle, dbt, project, tmp_path / "oracle", varies=varies)
    remembered = Remembered(f"generated_{seed}", [HERE / "generated_projects.py"], seed, oracle)
    agreement = compare(oracle() if ends_now(seed) else remembered, results)
    print(agreement)
    assert agreement.faults == FAULTS
    assert agreement.disagreements.keys() == KNOWN_DISAGREEMENTS.get(seed, {}).keys(), agreement
    assert len(agreement.unknown) <= FAULTS // 10, agreement.unknown
