"""New rows that continue the data: copies of recent ones, with keys of their own and the rows that belong to them."""

from dyetest.common.sql import Connection, as_text, count, literal, quote
from dyetest.harness.planning.columns import Column, is_key
from dyetest.harness.planning.relatives import Relatives, Unsafe
from dyetest.harness.planning.roles import Roles

_ALPHABETS = ("0123456789", "abcdef", "ghijklmnopqrstuvwxyz", "ABCDEF", "GHIJKLMNOPQRSTUVWXYZ")
_ROWS_TO_TRUST_UNIQUENESS = 20
_ENTITIES_TO_JUDGE_A_COUNTER = 2000


class Growth:
    def __init__(self, db: Connection, relatives: Relatives) -> None:
        self._db, self._relatives = db, relatives
        self._chosen: dict[str, str] = {}
        self._values: dict[str, dict[str, str]] = {}
        self._fresh: dict[tuple[str, str], str] = {}
        """For an input's column, its new value with `{}` for the old one."""
        self.rows = 0
        self.in_the_future = False

    def add_like(self, roles: Roles, chosen: str, entity: str) -> None:
        self._copy(roles, chosen, [entity], None)

    def continue_in_time(self, roles: Roles) -> None:
        assert roles.period
        column, grain, source = roles.period.column, roles.period.grain, roles.table.source
        if grain is None:
            raise Unsafe
        # Days are continued by a week, so that each weekday looks like itself.
        step = "interval 7 day" if grain == "day" and len(roles.period.labels) >= 14 else f"interval 1 {grain}"
        query = f"select {as_text(f'max({column.as_time})')}, max({column.as_time}) + {step} > now() from {source}"
        newest, ahead = self._db.execute(query).fetchall()[0]
        self.in_the_future |= ahead
        start = f"cast({literal(newest)} as timestamp) - {step}"
        chosen = roles.period.newest if roles.period.is_exact and "7" not in step else f"{column.as_time} > {start}"
        self._copy(
            roles, chosen, roles.key if len(roles.key) == 1 and roles.key != [column.name] else [], (start, step)
        )
        if (
            roles.period.is_exact
            and grain == "month"
            and not count(self._db, source, f"last_day({column.as_time}) <> {column.as_time}")
        ):
            self._values[roles.name][column.name] = column.from_time(f"last_day({column.as_time} + {step})")
        for name in (name for name in roles.measures if roles.is_series and self._is_a_counter(roles, name)):
            value, same = (
                quote(name),
                f"own.{quote(roles.entity)} = dyetest_row.{quote(roles.entity)}" if roles.entity else "true",
            )
            recent = f"(select * from {source} where {column.as_time} > {start} - {step})"
            rise = f"(select max({value}) - max({value}) filter (not ({chosen})) from {recent} as own where {same})"
            self._values[roles.name][name] = f"{value} + coalesce({rise}, 0)"

    def selects(self) -> dict[str, str]:
        selects = {}
        for name, values in self._values.items():
            roles = self._relatives.inputs[name]
            listed = ", ".join(
                f"cast({values.get(c.name, quote(c.name))} as {c.type}) as {quote(c.name)}"
                for c in roles.columns.values()
            )
            copies = f"select {listed} from {roles.table.source} as dyetest_row where {self._chosen[name]}"
            # Reading every value shows one that has outgrown its type.
            added = self._db.execute(f"select count(*), max(columns(*)) from ({copies})").fetchall()[0][0]
            selects[name] = f"select * from {roles.table.source}\nunion all\n{copies}"
            keys = [[column] for owner, column in self._fresh if owner == name and roles.columns[column].is_unique]
            for key in filter(None, [*keys, roles.key]):
                filled = " and ".join(f"{quote(column)} is not null" for column in key)
                # Only a group that a copy falls into can have become a duplicate.
                using = ", ".join(map(quote, key))
                near = f"(select * from ({selects[name]}) semi join ({copies}) using ({using}) where {filled})"
                if not is_key(self._db, near, key):
                    raise Unsafe
            self.rows += added
        if not self.rows:
            raise Unsafe
        return selects

    def _copy(self, roles: Roles, chosen: str, keys: list[str], shift: tuple[str, str] | None) -> None:
        if roles.name in self._chosen or any(key in roles.references for key in keys):
            raise Unsafe
        self._take(roles, chosen, keys, shift)
        for child in self._relatives.below([roles]):
            links = {column: parent for column, parent in child.references.items() if parent in self._fresh}
            if not links or child.name in self._chosen or self._relatives.has_other_owner(child, set(self._chosen)):
                continue
            refers = {column: self._relatives.refers(child, column, self._chosen) for column in links}
            self._take(child, f"({' or '.join(refers.values())})", child.key if len(child.key) == 1 else [], shift)
            for column, parent in links.items():
                fresh = self._fresh[child.name, column] = self._fresh[parent]
                new = f"cast({fresh.replace('{}', quote(column))} as {child.columns[column].type})"
                self._values[child.name][column] = f"case when {refers[column]} then {new} else {quote(column)} end"

    def _take(self, roles: Roles, chosen: str, keys: list[str], shift: tuple[str, str] | None) -> None:
        self._chosen[roles.name] = chosen
        values = self._values[roles.name] = {}
        for column in roles.columns.values():
            trusted = roles.rows >= _ROWS_TO_TRUST_UNIQUENESS and column.name not in roles.measures
            is_unique = column.is_unique and (column.name in roles.tested_unique or trusted)
            if column.is_time and shift:
                time, (start, step) = column.as_time, shift
                # A birthday stays, and so does "valid until 9999".
                moves = f"{time} > {start} - {step} and year({time}) < 2200"
                values[column.name] = (
                    f"case when {moves} then {column.from_time(f'{time} + {step}')} else {quote(column.name)} end"
                )
            elif column.name in roles.references or column.is_time:
                continue
            elif (
                column.name in keys
                or (shift and self._names_a_batch(roles, column))
                or (is_unique and (column.family in ("integer", "text") or column.type == "UUID"))
            ):
                self._fresh[roles.name, column.name] = self._fresh_value(roles, column, chosen)
                values[column.name] = self._fresh[roles.name, column.name].replace("{}", quote(column.name))
            elif is_unique and column.name in roles.tested_unique:
                raise Unsafe  # We can't make up a value of this type, and the test would rightly refuse a copy.

    def _names_a_batch(self, roles: Roles, column: Column) -> bool:
        """Such as the entry that several lines of a ledger share: no value of it comes back in another period."""
        if not roles.period or column.name not in roles.identifiers or column.name == roles.entity:
            return False
        spread = f"count(distinct {roles.period.expression}) as n"
        periods = f"select {spread} from {roles.table.source} group by {quote(column.name)}"
        return column.family in ("integer", "text") and not count(self._db, f"({periods})", "n > 1")

    def _fresh_value(self, roles: Roles, column: Column, chosen: str) -> str:
        """A value that looks like the others and that no row has."""
        text = as_text("{}")
        number = (
            "cast({} as hugeint)"
            if column.is_number
            else f"try_cast(regexp_extract({text}, '[0-9]{{1,15}}$') as bigint)"
        )
        own = number.replace("{}", quote(column.name))
        distance, source = f"max({own}) - min({own}) filter ({chosen}) + 1", roles.table.source
        offset, numbered = self._db.execute(f"select {distance}, count({own}) from {source}").fetchall()[0]
        offset = offset and f"(select {distance} from {source})"  # The change may be made among more rows than these.
        if column.is_number:
            return f"({number} + {offset or 0})"
        if numbered == column.filled and column.type == "VARCHAR" and column.longest < 32:
            digits = as_text(f"{number} + {offset or 0}")
            width = f"greatest(length(regexp_extract({text}, '[0-9]{{1,15}}$')), length({digits}))"
            return f"(regexp_replace({text}, '[0-9]{{1,15}}$', '') || lpad({digits}, cast({width} as integer), '0'))"
        turned = "".join(letters[1:] + letters[0] for letters in _ALPHABETS)
        return f"(translate(left({text}, 3), '{''.join(_ALPHABETS)}', '{turned}') || substr({text}, 4))"

    def _is_a_counter(self, roles: Roles, name: str) -> bool:
        assert roles.period
        entity = quote(roles.entity) if roles.entity else "0"
        every = 1 + (roles.columns[roles.entity].distinct if roles.entity else 0) // _ENTITIES_TO_JUDGE_A_COUNTER
        before = f"lag({quote(name)}) over (partition by hash({entity}) order by {quote(roles.period.column.name)})"
        some = f"{roles.table.source} where hash({entity}) % {every} = 0"
        steps = f"select {quote(name)} as now, {before} as before from {some}"
        query = f"select avg(cast(now >= before as integer)), avg(cast(now > before as integer)) from ({steps})"
        holds, rises = self._db.execute(query).fetchall()[0]
        return holds is not None and holds >= 0.98 and rises > 0.3
