"""What each input's columns mean: from hints first, then from the existing tests, then from the data."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import combinations, islice
from typing import Any

from dyetest.common.column_names import MONEY, NOT_A_MEASURE, NOT_AN_ARRIVAL, RATE, TOUCHED, NamePattern, last_part
from dyetest.common.errors import ConfigError, unknown
from dyetest.common.sql import Connection, as_text, count, find_column, plain, quote
from dyetest.harness.model.baseline import Baseline, Table
from dyetest.harness.model.config import Config, Hints
from dyetest.harness.planning.columns import Column, is_key, profile_columns
from dyetest.harness.planning.lineage import Lineage, Origin
from dyetest.harness.planning.paths import with_read_fields
from dyetest.harness.planning.periods import Period, find_period
from dyetest.harness.planning.uses import Use, use_of

FEW_ROWS = 20
_MAX_CATEGORIES = 50
_CATEGORY_NAME = NamePattern(r"status|state|type|kind|category|class|level|flag|priority|^is_", re.I)
_QUANTITY = NamePattern(r"(^|_)(count|qty|quantity)(_|$)", re.I)
_PERSON_NAME = NamePattern(r"(first|last|middle|sur|given|family)[_ ]?name", re.I)
_PART_OF_A_DATE = NamePattern(r"^(exp|birth|start|end|fiscal)[a-z]*(year|month)$|^day_of_", re.I)
_LIST_OF_THINGS = re.compile(
    r"(customer|client|user|account|member|person|people|employee|supplier|vendor|product|store|shop|location)s?$", re.I
)


@dataclass(frozen=True)
class Owner:
    """The input that a row is part of, and the column that refers to its key."""

    column: str
    roles: "Roles"
    key: str


@dataclass
class Roles:
    name: str
    table: Table
    rows: int
    columns: dict[str, Column]
    key: list[str] = field(default_factory=list)
    period: Period | None = None
    entity: str | None = None
    categories: list[str] = field(default_factory=list)
    measures: list[str] = field(default_factory=list)
    references: dict[str, Origin] = field(default_factory=dict)
    skip_benign: list[str] = field(default_factory=list)
    skip_columns: list[str] = field(default_factory=list)
    tested_unique: set[str] = field(default_factory=set)
    use: Use = field(default_factory=Use)
    untried: dict[str, str] = field(default_factory=dict)
    """The columns with values inside that get no faults, and why."""
    owner: Owner | None = None
    has_hinted_period: bool = False
    is_referred_to: bool = False
    newest_rows: str | None = None
    """If it has no period and leads an incremental model, the condition for its newest load."""

    @property
    def money(self) -> list[str]:
        """The measures that are amounts of money, the largest first. A rate or a share has no currency."""
        named = [self.columns[name] for name in self.measures if MONEY.search(name) and not RATE.search(name)]
        named = [column for column in named if not _QUANTITY.search(column.name)]
        amounts = [column for column in named if column.is_figure and float(column.high or 0) > 1]
        return [column.name for column in sorted(amounts, key=lambda column: -float(column.high or 0))]

    @property
    def has_a_volume(self) -> bool:
        """No test can tell that rows are missing from a handful."""
        return (self.use.rows or self.rows) >= FEW_ROWS

    @property
    def is_a_calendar(self) -> bool:
        return self.period is not None and self.key == [self.period.column.name] and not self.measures

    @property
    def is_events(self) -> bool:
        """Whether its rows are things that happened in a period, and not a list of things that have a date."""
        if not self.period or _LIST_OF_THINGS.search(self.name):
            return False
        return not self.is_a_calendar and (not self.period.is_a_last_change or bool(self.money))

    @property
    def is_fact(self) -> bool:
        return self.is_events or self.owner is not None or bool(not self.period and self.measures and self.references)

    @property
    def timed(self) -> "Roles | None":
        """The input whose period says when these rows arrive: this one, or one that it is part of."""
        return self if self.period else self.owner.roles.timed if self.owner else None

    @property
    def owners_tables(self) -> dict[str, Table]:
        """Those that `in_time` names."""
        parent = self.owner and self.owner.roles
        return {parent.name: parent.table, **parent.owners_tables} if parent else {}

    def in_time(self, condition: str) -> str:
        """A condition on the period of `timed`, as one on these rows."""
        if self.period or not self.owner:
            return condition
        own, key, parent = plain(self.owner.column), plain(self.owner.key), self.owner.roles
        if self.columns[self.owner.column].type != parent.columns[self.owner.key].type:
            own, key = as_text(own), as_text(key)
        return f"{own} in (select {key} from {plain(parent.name)} where {parent.in_time(condition)})"

    def is_within(self, other: "Roles") -> bool:
        """Whether it is the other input, or part of it."""
        return self is other or (self.owner is not None and self.owner.roles.is_within(other))

    @property
    def identifiers(self) -> list[str]:
        named = {*self.key, self.entity, *self.references}
        chosen = [c for c in self.columns.values() if c.name in named or c.is_named_like_a_key]
        return [c.name for c in chosen if not c.is_time and c.name not in [*self.categories, *self.measures]]

    @property
    def is_series(self) -> bool:
        """Whether each entity, or the table as a whole, has one row a period."""
        return self.period is not None and set(self.key) == {self.period.column.name, *filter(None, [self.entity])}

    def as_hints(self) -> Hints:
        references = {column: f"{parent}.{key}" for column, (parent, key) in self.references.items()}
        period = self.period and self.period.column.name
        hints: dict[str, Any] = {
            "key": self.key,
            "period": period,
            "entity": self.entity,
            "categories": self.categories,
        }
        hints |= {"measures": self.measures, "references": references, "skip_benign": self.skip_benign}
        hints |= {"skip_columns": self.skip_columns}
        return Hints.model_validate({role: value for role, value in hints.items() if value})


def infer_roles(db: Connection, baseline: Baseline, config: Config) -> dict[str, Roles]:
    hinted = {baseline.scope.aliases[name]: hints for name, hints in config.inputs.items()}
    inputs = {}
    for name in baseline.scope.inputs:
        use = use_of(baseline, name)
        table, untried = with_read_fields(db, baseline.tables[name], use, _columns_in(name, hinted))
        inputs[name] = Roles(name, table, *profile_columns(db, table), use=use, untried=untried)
    tables = {name: roles.table for name, roles in inputs.items()}
    lineage = Lineage(baseline, tables=tables)
    tested_keys, listed = list(lineage.keys()), lineage.listed()
    for name, roles in inputs.items():
        hints = hinted.get(name, Hints())
        tested = [columns for owner, columns in tested_keys if owner == name]
        roles.has_hinted_period = bool(hints.period)
        roles.skip_benign = hints.skip_benign or []
        roles.skip_columns = _spelt(roles, "skip_columns", hints.skip_columns or [])
        roles.tested_unique = {columns[0] for columns in tested if len(columns) == 1}
        roles.period = _period(db, roles, hints, _loaded_at(baseline, name))
        roles.key = _spelt(roles, "key", hints.key) if hints.key is not None else _key(db, roles, tested)
        others = [column for column in roles.key if not roles.period or column != roles.period.column.name]
        in_a_panel = others[0] if len(roles.key) == 2 and len(others) == 1 else None
        roles.entity = _spelt(roles, "entity", [hints.entity])[0] if hints.entity else in_a_panel
    topmost = {name: inputs[name] for name in baseline.topmost_inputs()}
    # A test that every order has a line points at no key, and is no reference.
    tested_references = {
        child: parent for child, parent in lineage.references() if inputs[parent[0]].columns[parent[1]].is_unique
    }
    for name, roles in inputs.items():
        hints = hinted.get(name, Hints())
        if hints.references is not None:
            roles.references = hinted_references(baseline, tables, name, hints.references)
        else:
            known = {column: parent for (owner, column), parent in tested_references.items() if owner == name}
            roles.references = _references_by_name(db, roles, topmost) | known
        for parent, _ in roles.references.values():
            inputs[parent].is_referred_to = True
        _sort_the_rest(roles, hints, {column for owner, column in listed if owner == name})
    return inputs


def _columns_in(name: str, hinted: dict[str, Hints]) -> list[str]:
    """All of an input's that any hint names."""
    own = hinted.get(name, Hints())
    lists = own.key, own.categories, own.measures, own.skip_columns, own.references, [own.period, own.entity]
    targets = (target for hints in hinted.values() for target in (hints.references or {}).values())
    keys = [target.removeprefix(f"{name}.") for target in targets if target.startswith(f"{name}.")]
    return [column for names in [*lists, keys] for column in names or [] if column]


def _spelt(roles: Roles, role: str, names: list[str]) -> list[str]:
    return _spelt_in(roles.name, roles.table, role, names)


def _spelt_in(owner: str, table: Table, role: str, names: list[str]) -> list[str]:
    for name in names:
        if not find_column(table.columns, name):
            raise ConfigError(f"The hint `{role}` of {owner}: {unknown('column', name, table.columns)}")
    return [str(find_column(table.columns, name)) for name in names]


def _loaded_at(baseline: Baseline, name: str) -> str:
    tests = (
        baseline.project.nodes[child]
        for node in baseline.scope.inputs[name].ids
        for child in baseline.project.children[node]
    )
    return " ".join(test.freshness.query.split(" from ")[0] for test in tests if test.freshness).lower()


def _period(db: Connection, roles: Roles, hints: Hints, loaded_at: str) -> Period | None:
    if hints.period:
        return find_period(db, roles.table.source, roles.columns[_spelt(roles, "period", [hints.period])[0]])
    times = [c for c in roles.columns.values() if c.is_time and c.distinct >= 2 and c.filled >= 0.8 * roles.rows]
    times = [c for c in times if c.name.lower() in loaded_at or not NOT_AN_ARRIVAL.search(c.name)]
    times.sort(
        key=lambda c: (
            c.name.lower() not in loaded_at,
            not roles.use.names(c.name),
            c.time_format == "%Y",
            bool(TOUCHED.search(c.name)),
            -c.filled,
        )
    )
    return next(filter(None, (find_period(db, roles.table.source, column) for column in times)), None)


def _key(db: Connection, roles: Roles, tested: list[list[str]]) -> list[str]:
    full = [
        c for c in roles.columns.values() if c.filled == roles.rows > 0 and (c.family != "other" or c.type == "UUID")
    ]
    labels = [
        c
        for c in full
        if not c.is_time and (c.is_named_like_a_key or c.family == "text" or (c is full[0] and c.family == "integer"))
    ]
    labels = [c for c in labels if not c.number_form or c.is_whole]
    labels.sort(key=lambda c: (last_part(c.name).lower() != "id", not c.is_named_like_a_key and c is not full[0]))
    period = [roles.period.column] if roles.period else []
    guesses = [[c] for c in labels if c.is_unique and (c.is_named_like_a_key or c is full[0])]
    guesses += [[c] for c in period if c.is_unique]
    pairs = [[c, *period] for c in labels if period] + [list(pair) for pair in islice(combinations(labels, 2), 10)]
    guesses += [
        pair for pair in pairs if pair[0].distinct * pair[1].distinct >= 0.5 * roles.rows and not pair[0].is_unique
    ]
    guesses += [[c] for c in labels if c.is_unique]
    # A column with one value, such as a load number, tells no rows apart.
    tested = [[name for name in names if roles.columns[name].distinct > 1] or names for names in tested]
    for names in [*sorted(tested, key=len), *([column.name for column in guess] for guess in guesses)]:
        if roles.columns[names[0]].is_unique if len(names) == 1 else is_key(db, roles.table.source, names):
            return names
    return []


def hinted_references(
    baseline: Baseline, tables: Mapping[str, Table], name: str, hints: dict[str, str]
) -> dict[str, Origin]:
    references = {}
    for column, target in hints.items():
        owners = [alias for alias in baseline.scope.aliases if target.startswith(f"{alias}.")]
        if not owners:
            problem = unknown("input", target.rpartition(".")[0] or target, baseline.scope.aliases)
            raise ConfigError(f"The hint `references` of {name}: {problem}")
        alias = max(owners, key=len)
        parent, key = baseline.scope.aliases[alias], target[len(alias) + 1 :]
        if parent in baseline.scope.inputs:
            found = find_column(tables[parent].columns, key)
            if not found:
                raise ConfigError(f"The hint `references` of {name}: {unknown('column', key, tables[parent].columns)}")
            references[_spelt_in(name, tables[name], "references", [column])[0]] = (parent, found)
    return references


def _references_by_name(db: Connection, roles: Roles, inputs: dict[str, Roles]) -> dict[str, Origin]:
    """A name that points at another input's key, borne out by the values."""
    references = {}
    for column in (
        c for c in roles.columns.values() if c.filled and not c.is_time and last_part(c.name).lower() != "id"
    ):
        keyed = (parent for parent in inputs.values() if parent is not roles and len(parent.key) == 1)
        parents = [parent for parent in keyed if points_at(column.name, parent.name, parent.key[0])]
        for parent in sorted(parents, key=lambda parent: len(parent.name)):
            # Of two tables with the same key, the one that the key is named after is the parent.
            if roles.key == [column.name] and not is_named_after(column.name, parent.name):
                continue
            keys = f"select {as_text(quote(parent.key[0]))} from {parent.table.source}"
            if count(db, roles.table.source, f"{as_text(quote(column.name))} in ({keys})") >= 0.9 * column.filled:
                references[column.name] = (parent.name, parent.key[0])
                break
    return references


def points_at(column: str, parent: str, key: str) -> bool:
    key = last_part(key)
    is_telling = key.lower() not in ("id", "key", "code", "name")
    return (is_telling and column.lower().endswith(key.lower())) or is_named_after(column, parent)


def is_named_after(column: str, parent: str) -> bool:
    stem = re.sub(r"[_ ]?(id|key|code)$", "", last_part(column).lower())
    table = parent.split(".")[-1].lower()
    return len(stem) > 2 and bool(re.search(rf"(^|_){re.escape(stem.removesuffix('y'))}(y|ies|e?s)?(_data)?$", table))


def _is_used_as_a_number(roles: Roles, column: Column) -> bool:
    """Of a text column."""
    if column.number_form is None or _CATEGORY_NAME.search(column.name) or column.is_named_like_a_key:
        return False
    is_named_so = MONEY.search(column.name) or _QUANTITY.search(column.name)
    return bool(is_named_so or not column.is_whole or roles.use.casts_to_a_number(column.name))


def _sort_the_rest(roles: Roles, hints: Hints, listed: set[str]) -> None:
    taken = {*roles.key, roles.entity, *roles.references, roles.period and roles.period.column.name}
    taken |= {*roles.skip_columns}
    free = [c for c in roles.columns.values() if c.name not in taken and c.filled and not c.is_time]
    measures = _spelt(roles, "measures", hints.measures or [])
    as_text_numbers = [column.name for column in free if _is_used_as_a_number(roles, column)]

    def is_category(column: Column) -> bool:
        repeats = column.distinct <= min(_MAX_CATEGORIES, max(1, column.filled / 3))
        named = column.distinct <= _MAX_CATEGORIES and bool(_CATEGORY_NAME.search(column.name))
        fits = repeats or named if column.family == "text" else named and repeats and column.family == "integer"
        return column.name in listed or (
            fits and not column.name.lower().endswith("id") and not _PERSON_NAME.search(column.name)
        )

    found = [column.name for column in free if column.name not in measures + as_text_numbers and is_category(column)]
    roles.categories = found if hints.categories is None else _spelt(roles, "categories", hints.categories)
    numbers = [c for c in free if c.is_number or c.name in as_text_numbers]
    numbers = [c for c in numbers if c.distinct > 1 and c.name not in roles.categories]
    numbers = [c for c in numbers if not c.is_epoch and not _PART_OF_A_DATE.search(c.name)]
    found = [c.name for c in numbers if not c.is_named_like_a_key and not NOT_A_MEASURE.search(c.name)]
    roles.measures = found if hints.measures is None else measures
