"""Picking a small set of tests from those that were tried."""

from dyetest.harness.suggest.proposals import Proposal, merge_key, merged


def choose(proven: list[tuple[Proposal, set[str]]]) -> list[tuple[Proposal, set[str]]]:
    """From tests and the faults that each notices, a few that notice them all. Plain tests go first."""
    chosen: list[int] = []
    covered: set[str] = set()
    for tier in sorted({proposal.tier for proposal, _ in proven}):
        rivals = [position for position, (proposal, _) in enumerate(proven) if proposal.tier == tier]
        while gain := proven[best := max(rivals, key=lambda position: len(proven[position][1] - covered))][1] - covered:
            chosen.append(best)
            covered |= gain
    for position in reversed(list(chosen)):
        # dbt's own tests stay even where a fancier one happens to cover them.
        others = [other for other in chosen if other != position and proven[other][0].tier <= proven[position][0].tier]
        if proven[position][1] <= set().union(*(proven[other][1] for other in others)):
            chosen.remove(position)
    groups: dict[object, list[int]] = {}
    for position in sorted(chosen, key=lambda at: (proven[at][0].tier, proven[at][0].test == "relationships", at)):
        groups.setdefault(merge_key(position, proven[position][0]), []).append(position)
    return [
        (merged([proven[position][0] for position in group]), set().union(*(proven[position][1] for position in group)))
        for group in groups.values()
    ]
