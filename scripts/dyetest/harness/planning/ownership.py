"""Which rows are part of another input's rows, as items are of an order, and so arrive and get lost with them."""

from collections.abc import Mapping

from dyetest.common.errors import ConfigError, listed
from dyetest.common.sql import Connection, as_text, quote
from dyetest.harness.model.config import Fault, Link
from dyetest.harness.planning.roles import Owner, Roles

_MOST_PARTS = 25
_MOST_DAYS_APART = {"day": 7, "week": 7, "month": 31, "year": 366}


def find_owners(db: Connection, inputs: dict[str, Roles]) -> None:
    """Notes each input's `owner`. One that has an owner can be an owner in turn."""
    parents = {name for name, roles in inputs.items() if roles.is_events and (roles.measures or roles.references)}
    while parents:
        found = {}
        for child in (child for child in inputs.values() if not child.owner):
            links = sorted(child.references.items(), key=lambda link: -child.columns[link[0]].distinct)
            owners = (Owner(column, inputs[parent], key) for column, (parent, key) in links if parent in parents)
            if owner := next((owner for owner in owners if _is_part_of(db, child, owner)), None):
                child.owner = found[child.name] = owner
                # When an item was last edited says less about its arrival than its order's date does.
                if child.period and child.period.is_a_last_change and not child.has_hinted_period:
                    child.period = None
        parents = set(found)


def _is_part_of(db: Connection, child: Roles, owner: Owner) -> bool:
    column, parent = child.columns[owner.column], owner.roles
    if parent.is_within(child) or not 0.9 * child.rows <= column.filled <= _MOST_PARTS * column.distinct:
        return False
    if not child.period:
        return True
    if not (child.period.grain and parent.period and parent.period.grain):
        return False

    def days(roles: Roles, key: str) -> str:
        assert roles.period
        time = roles.period.column.as_time
        day = f"epoch({time}) / 86400 as day"
        return f"(select {as_text(quote(key))} as link, {day} from {roles.table.source} where isfinite({time}))"

    pairs = f"{days(child, owner.column)} as part join {days(parent, owner.key)} as whole using (link)"
    apart = db.execute(f"select median(abs(part.day - whole.day)) from {pairs}").fetchall()[0][0]
    return apart is not None and apart <= _MOST_DAYS_APART[parent.period.grain]


def cascade_of(roles: Roles, inputs: dict[str, Roles]) -> bool | list[str] | None:
    """What a planned loss of rows takes along: the inputs that are part of this one, and no others."""
    parts = sorted(name for name, other in inputs.items() if other is not roles and other.is_within(roles))
    return (
        (True if {link.child for link in _links(roles.name, inputs, None)} == set(parts) else parts) if parts else None
    )


def with_links(fault: Fault, inputs: dict[str, Roles], aliases: Mapping[str, str], is_partial: bool) -> Fault:
    """The fault, told which references its `cascade` follows. A run of a part may have built no child."""
    roles = inputs[aliases[fault.input]]
    is_on_a_feed = roles.is_events and not roles.owner
    if not fault.cascade:
        return fault.placed([], is_on_a_feed)
    wanted = None if fault.cascade is True else {aliases.get(child, child) for child in fault.cascade}
    links = _links(aliases[fault.input], inputs, wanted)
    missing = sorted((wanted or set()) - {link.child for link in links})
    if (missing or not links) and not is_partial:
        cause = f"no reference leads from {listed(missing)} to" if missing else "no input of this run refers to"
        raise ConfigError(
            f"Fault '{fault.name}' on {fault.input}: `cascade` is set, but {cause} {fault.input}. "
            f"Give the child input a hint, such as `references: {{its_column: {fault.input}.id}}`, or remove `cascade`."
        )
    return fault.placed(links, is_on_a_feed)


def _links(name: str, inputs: dict[str, Roles], among: set[str] | None) -> list[Link]:
    """Parents first. A reference that closes a circle is not followed."""
    every = [
        Link(child.name, column, parent, key)
        for child in inputs.values()
        for column, (parent, key) in child.references.items()
        if among is None or child.name in among
    ]
    seen = {name}
    order: list[str] = []

    def visit(parent: str) -> None:
        for link in every:
            if link.parent == parent and link.child not in seen:
                seen.add(link.child)
                visit(link.child)
        order.insert(0, parent)

    visit(name)
    return [
        link for at, child in enumerate(order) for link in every if link.child == child and link.parent in order[:at]
    ]
