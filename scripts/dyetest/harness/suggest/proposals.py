"""A test that might close a gap. It states one rule."""

import re
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from dyetest.common.sql import plain, quote

BUILT_IN = ("not_null", "unique", "relationships", "accepted_values")
_ON_A_COLUMN = (*BUILT_IN, "usual_average", "keeps_up_with", "change_anomalies")


@dataclass(frozen=True)
class Wishes:
    most: int
    place: Literal["source", "staging"] | None = None
    copies_macros: bool = False


@dataclass(frozen=True)
class Proposal:
    input: str
    test: str
    """Ours, dbt's, or with its package's name another's."""
    label: str
    """The end of its name."""
    says: str
    """What it guards, as a sentence that can stay in the YAML."""
    column: str | None = None
    arguments: dict[str, Any] = field(default_factory=dict)
    is_certain: bool = False
    """Whether a failure should stop the build. What only looks odd is a warning."""
    shows_values: bool = False
    periods_tried: int = 0
    """The later periods on which it was silent, after its limits were chosen on the earlier ones."""
    is_learned: bool = False
    """Whether it has limits that come from the data."""
    equivalents: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Other packages' tests that say the same, each with its arguments."""
    node: str = ""
    """The id of the source, seed or staging model that it stands on."""
    needs_cast: bool = False
    topic: str | None = None
    """Of the tests that share one, a team wants only one."""
    name: str | None = None
    tags: tuple[str, ...] = ()
    column_on_server: str | None = None

    @property
    def column_sql(self) -> str:
        return self.column_on_server or sql_name(str(self.column))

    @property
    def is_ours(self) -> bool:
        return self.test not in BUILT_IN and "." not in self.test

    @property
    def takes_a_column(self) -> bool:
        is_theirs = "." in self.test and not re.search("expression|combination|compound|table", self.test)
        return self.column is not None and (self.test in _ON_A_COLUMN or is_theirs)

    def in_terms_of(self, packages: set[str]) -> "Proposal":
        """A team would rather read a test that it already knows."""
        test = next((test for test in self.equivalents if test.partition(".")[0] in packages), None)
        return replace(self, test=test, arguments=self.equivalents[test]) if test else self

    def entry(self, prefix: str, in_column: bool) -> dict[str, Any]:
        """As an item of `data_tests`. `prefix` is what the project calls the package's tests by."""
        arguments = {
            key: value for key, value in self.arguments.items() if key != "day"
        }  # Only a singular test needs it.
        if self.takes_a_column and not in_column:
            arguments = {"column_name": self.column_sql, **arguments}
        config = {"severity": None if self.is_certain else "warn", "tags": list(self.tags)}
        body = {
            "name": self.name,
            "description": self.says,
            "arguments": arguments,
            "config": {key: value for key, value in config.items() if value},
        }
        return {prefix * self.is_ours + self.test: {key: value for key, value in body.items() if value}}


def sql_name(column: str) -> str:
    """Quoted only where it must be. Case alone is no reason, since DuckDB ignores it."""
    return column if plain(column.lower()) == column.lower() else quote(column)


def table_name(name: str) -> str:
    return name.rpartition(".")[2]


def named(proposal: Proposal, taken: set[str]) -> Proposal:
    stem = re.sub(r"\W+", "_", f"{table_name(proposal.input)}_{proposal.label}").strip("_").lower()
    return replace(proposal, name=unused(stem, taken))


def unused(stem: str, taken: set[str]) -> str:
    """It is taken from then on."""
    names = (stem + f"_{number}" * (number > 1) for number in range(1, len(taken) + 2))
    name = next(name for name in names if name not in taken)
    taken.add(name)
    return name
