"""Who receives a finding, and whether they can fix its cause. Owners are dbt's groups."""

from dyetest.dbt.graph import Node, Project
from dyetest.harness.model.verdicts import Routing

_NOBODY = Routing(recipient=None, distance=None, authority=False, access=False)


def route(project: Project, detector: Node | None, lags: dict[str, int], repair_at: Node) -> Routing:
    """`detector` is the test that fired or the node that errored. `lags` are those of the fault."""
    place = detector and _place_of(project, detector, lags)
    if not detector or not place:
        return _NOBODY
    owner, reached = detector.owner or place.owner, [place]
    if not owner:
        reached = _first_owned_below(project, place)
        owner = reached[0].owner if reached else None
    if not owner:
        return _NOBODY
    distances = [hops for node in reached if (hops := _distance(project, node.id, repair_at.id)) is not None]
    return Routing(
        recipient=owner.name,
        distance=min(distances, default=None),
        authority=repair_at.owner == owner,
        access=None if owner.can_read is None else repair_at.name in owner.can_read,
        owner=repair_at.owner.name if repair_at.owner else None,
    )


def unowned_checks(project: Project, tests: set[str]) -> list[str]:
    """The tests that run where nobody is the owner. A project without groups has not asked the query."""
    if not any(node.owner for node in project.nodes.values()):
        return []
    depths = project.lags(node.id for node in project.nodes.values() if not node.parents)
    placed = ((test, _place_of(project, test, depths)) for test in project.in_order(tests))
    return sorted(test.name for test, place in placed if place and not test.owner and not place.owner)


def _place_of(project: Project, node: Node, lags: dict[str, int]) -> Node | None:
    """A test runs at what it reads: of several, at the one furthest downstream."""
    if node.kind != "test":
        return node
    read = (project.nodes[parent] for parent in node.parents)
    return min(read, key=lambda parent: (-lags.get(parent.id, -1), not parent.owner, parent.name), default=None)


def _first_owned_below(project: Project, place: Node) -> list[Node]:
    """The nearest nodes of the nearest owner. Of owners that are equally near, the first by name."""
    hops = project.lags([place.id])
    below = [node for node in project.in_order(set(hops)) if node.kind != "test"]
    ranks = {node.id: (hops[node.id], node.owner.name) for node in below if node.owner}
    first = min(ranks.values(), default=None)
    return [project.nodes[node] for node, rank in ranks.items() if rank == first]


def _distance(project: Project, one: str, other: str) -> int | None:
    """Counted like lag, on the longest path: a lookup that skips stages brings two teams no closer."""
    for above, below in ((one, other), (other, one)):
        if below in (lags := project.lags([above])):
            return lags[below]
    # Between two branches there is no longest way, so it is the shortest.
    hops, pending = {one: 0}, [one]
    for node in pending:
        for found in project.children[node] | project.nodes[node].parents:
            if found not in hops and project.nodes[found].kind != "test":
                hops[found] = hops[node] + 1
                pending.append(found)
    return hops.get(other)
