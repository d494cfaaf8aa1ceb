"""A test that might close a gap, and how several become one entry in a YAML file."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from dyetest.common.sql import plain, quote

BUILT_IN = ("not_null", "unique", "relationships", "accepted_values")
RULES = ("unique_key", "has_columns", "satisfies", "satisfies_overall")
"""The package's tests that need no history."""


@dataclass(frozen=True)
class Proposal:
    input: str
    test: str
    says: str
    column: str | None = None
    arguments: dict[str, Any] = field(default_factory=dict)
    is_certain: bool = False
    """Whether data that fails it can't be right. What only looks odd is a warning."""
    shows_values: bool = False
    name: str | None = None
    tags: tuple[str, ...] = ()
    column_on_server: str | None = None

    @property
    def column_sql(self) -> str:
        return self.column_on_server or sql_name(str(self.column))

    @property
    def tier(self) -> int:
        """Lower is plainer, and is chosen first."""
        return 0 if self.test in BUILT_IN else 1 if self.test in RULES else 2

    def entry(self, prefix: str, in_column: bool) -> str | dict[str, Any]:
        """As an item of `data_tests`. `prefix` is what the project calls the package's tests by."""
        arguments = dict(self.arguments)
        if self.tier == 0 and not in_column:
            arguments = {"column_name": self.column_sql, **arguments}
        config = {"severity": None if self.is_certain else "warn", "tags": list(self.tags)}
        body = {
            "name": self.name,
            "description": self.says if self.test.startswith("satisfies") else None,
            "arguments": arguments,
            "config": {key: value for key, value in config.items() if value},
        }
        test = self.test if self.tier == 0 else prefix + self.test
        return {test: {key: value for key, value in body.items() if value}} if any(body.values()) else test


def sql_name(column: str) -> str:
    """Quoted only where it must be. Case alone is no reason, since DuckDB ignores it."""
    return column if plain(column.lower()) == column.lower() else quote(column)


def merged(group: list[Proposal]) -> Proposal:
    """One test that fires whenever one of the group would."""
    first = group[0]
    if len(group) == 1:
        return first
    if first.test == "satisfies":
        arguments = first.arguments | {"condition": " and ".join(one.arguments["condition"] for one in group)}
    elif first.test == "satisfies_overall":
        arguments = {"conditions": [condition for one in group for condition in one.arguments["conditions"]]}
    else:
        arguments = {"columns": {name: kind for one in group for name, kind in one.arguments["columns"].items()}}
    says = "; ".join(one.says for one in group)
    return replace(first, arguments=arguments, says=says, column=first.column if first.test == "satisfies" else None)


def merge_key(position: int, proposal: Proposal) -> tuple[object, ...]:
    if proposal.test in ("satisfies_overall", "has_columns"):
        return proposal.input, proposal.test
    return proposal.input, proposal.test, proposal.column if proposal.test == "satisfies" else position


def named(proposal: Proposal, taken: set[str]) -> Proposal:
    """dbt would name a package test after all its arguments."""
    if proposal.tier == 0:
        return proposal
    what = {"satisfies": "is_well_formed", "satisfies_overall": "totals"}.get(proposal.test, proposal.test)
    words = [proposal.input, proposal.column, what]
    if proposal.test.startswith("satisfies") and ";" not in proposal.says:
        words = [proposal.input, re.sub(r" \(.*|,", "", proposal.says)]
    stem = re.sub(r"\W+", "_", "_".join(filter(None, words))).strip("_").lower()
    name = next(
        name for number in range(1, len(taken) + 2) if (name := stem + f"_{number}" * (number > 1)) not in taken
    )
    taken.add(name)
    return replace(proposal, name=name)
