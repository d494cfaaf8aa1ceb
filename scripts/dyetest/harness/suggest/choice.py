"""Picking a few tests by the damage that they stop, and measuring that on faults that took no part in the choice."""

from collections.abc import Callable
from dataclasses import dataclass

from dyetest.harness.scoring.damage import COSMETIC
from dyetest.harness.suggest.proposals import BUILT_IN, Proposal

_LEAST_GAIN = 3 * COSMETIC
_LEAST_SHARE = 0.005
_LITTLE_HISTORY = 4


@dataclass(frozen=True)
class Proven:
    proposal: Proposal
    lags: dict[str, int]
    """Of each fault that it notices."""
    failing: frozenset[str] = frozenset()
    """The faults on which it fails, and not only warns."""


def choose(
    proven: list[Proven], worth: dict[str, float], most: int, fits: Callable[[list[Proposal]], bool]
) -> list[Proven]:
    """In order, each the test that adds the most to those before it. `worth` is by the name of a fault."""
    chosen: list[Proven] = []
    left, rivals = dict(worth), list(proven)
    while rivals and len(chosen) < most:
        best = max(rivals, key=lambda one: _appeal(one.proposal) * sum(left.get(fault, 0) for fault in one.lags))
        if sum(left.get(fault, 0) for fault in best.lags) < max(_LEAST_GAIN, _LEAST_SHARE * sum(worth.values())):
            break
        rivals.remove(best)
        if fits([one.proposal for one in [*chosen, best]]):
            chosen.append(best)
            rivals = [one for one in rivals if not one.proposal.topic or one.proposal.topic != best.proposal.topic]
            left = {fault: value for fault, value in left.items() if fault not in best.lags}
    return chosen


def noticed_when_held_out(
    proven: list[Proven], worth: dict[str, float], most: int, fits: Callable[[list[Proposal]], bool]
) -> set[str]:
    """For each fault, the tests are chosen anew without it. These are the faults that they still notice."""
    return {
        fault for fault in worth if any(fault in one.lags for one in choose(proven, worth | {fault: 0}, most, fits))
    }


def _appeal(proposal: Proposal) -> float:
    """Of tests that stop about the same, a team would rather have dbt's own, then a package's, and no history."""
    is_unproven = proposal.is_learned and proposal.periods_tried < _LITTLE_HISTORY
    return (1 if proposal.test in BUILT_IN else 0.85 if proposal.is_ours else 0.9) * (0.7 if is_unproven else 1)
