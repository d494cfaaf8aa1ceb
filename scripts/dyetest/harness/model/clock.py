"""Holding the time and random numbers still, so that two builds differ only by their fault."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import chain, pairwise

from sqlglot.errors import SqlglotError
from sqlglot.tokens import Token, TokenType  # type: ignore[attr-defined]

from dyetest.databases.statements import statements

_INSTANT = dict.fromkeys(["duckdb", "postgres"], "timestamptz")
_INSTANT |= dict.fromkeys(["spark", "databricks", "bigquery"], "timestamp")
_INSTANT |= {"snowflake": "timestamp_ltz", "trino": "timestamp(3) with time zone"}
_KEYWORDS = {"current_timestamp": None, "localtimestamp": "timestamp", "current_date": "date"}
_FUNCTIONS = _KEYWORDS | {"today": "date", "curdate": "date", "current_localtimestamp": "timestamp"}
_FUNCTIONS |= dict.fromkeys(
    ["now", "get_current_timestamp", "transaction_timestamp", "statement_timestamp", "clock_timestamp"]
)
_OWN_FUNCTIONS: dict[str, dict[str, str | None]] = {
    "snowflake": dict.fromkeys(["getdate", "systimestamp", "localtimestamp"]) | {"sysdate": "timestamp_ntz"},
    "bigquery": {"current_datetime": "datetime"},
}
_CALLED = "|".join([*_FUNCTIONS, *chain(*_OWN_FUNCTIONS.values())])
READS_THE_TIME = re.compile(rf"\b({'|'.join(_KEYWORDS)})\b|\b({_CALLED})\s*\(", re.I)
USES_CHANCE = re.compile(r"\b(randn?|random(_normal)?|(gen_random_)?uuid(v4)?)\s*\(|\b(using\s+|table)sample\b", re.I)
_NAME_QUOTE = {"duckdb": '"', "postgres": '"', "spark": "`", "databricks": "`"}
"""Of the databases that name a column after its function."""
# dbt-bigquery lets its own tables expire by the real time.
_EXPIRY = ["expiration_timestamp", "=", "timestamp_add", "("]
_AFTER_SELECT_LIST = {"from", "where", "group by", "order by", "having", "qualify", "union", "limit"}


@dataclass
class Clock:
    now: datetime = field(default_factory=lambda: datetime.now(UTC))
    seed: float = 0.5
    dialect: str = "duckdb"
    uses_chance: bool = False
    """Whether any SQL of the project has drawn a random number."""
    event_times: tuple[datetime | None, datetime | None] = (None, None)
    """The times of the load before and of this one, for microbatch models."""

    @property
    def preamble(self) -> str:
        """To run before each statement. A view draws its numbers anew whenever it is read."""
        return f"select setseed({self.seed}); " if self.uses_chance and self.dialect in ("duckdb", "postgres") else ""

    def held(self, sql: str) -> str:
        """The SQL with a constant wherever it asks for the time."""
        self.uses_chance = self.uses_chance or bool(USES_CHANCE.search(sql))
        if self.dialect not in _INSTANT or not READS_THE_TIME.search(sql):
            return sql
        try:
            edits = [edit for tokens in statements(sql, self.dialect) for edit in self._edits(tokens)]
        except SqlglotError:
            return sql
        for start, end, constant in reversed(edits):
            sql = sql[:start] + constant + sql[end + 1 :]
        return sql

    def moved(self, sql: str, other: "Clock") -> str:
        """SQL that this clock has held, as the other would have."""
        return sql if other is self else sql.replace(self.stamp, other.stamp)

    @property
    def stamp(self) -> str:
        return f"{self.now:%Y-%m-%d %H:%M:%S.%f}"

    def _edits(self, tokens: list[Token]) -> list[tuple[int, int, str]]:
        is_quoted = (token.token_type == TokenType.IDENTIFIER or "STRING" in token.token_type.name for token in tokens)
        words = ["'" if quoted else token.text.lower() for token, quoted in zip(tokens, is_quoted, strict=True)]
        aliases = {word for before, word in pairwise(words) if before == "as"}
        words += [""] * 3
        edits, in_select_list = [], [False]
        for at, word in enumerate(words[: len(tokens)]):
            if word == "(":
                in_select_list.append(False)
            elif word == ")":
                in_select_list = in_select_list[:-1] or [False]
            elif word == "select" or word in _AFTER_SELECT_LIST:
                in_select_list[-1] = word == "select"
            elif word not in self._functions or words[at - 1] in (".", "as", "macro", "function"):
                continue
            elif self.dialect == "bigquery" and words[at + 1] == "(" and words[at + 2] != ")":
                # Its argument is a time zone.
                in_zone = f"{self._functions[word]}({self._instant(word)}, "
                edits.append((tokens[at].start, tokens[at + 1].end, in_zone))
            elif words[at - len(_EXPIRY) : at] != _EXPIRY:
                # A precision, as in current_timestamp(3), may stand between the brackets.
                end = next((at + n for n in (2, 3) if words[at + 1] == "(" and words[at + n] == ")"), at)
                is_column = end == at and (word not in _KEYWORDS or word in aliases)
                if not is_column and (end < at + 3 or word in _KEYWORDS):
                    stands_alone = words[at - 1] in ("select", "distinct", ",") and in_select_list[-1]
                    is_unnamed = stands_alone and words[end + 1] in ("", ",", ")", *_AFTER_SELECT_LIST)
                    name = word + "()" * (end > at and self.dialect != "postgres")
                    mark = _NAME_QUOTE.get(self.dialect)
                    alias = f" as {mark}{name}{mark}" if mark and is_unnamed else ""
                    edits.append((tokens[at].start, tokens[end].end, self._constant(word) + alias))
        return edits

    @property
    def _functions(self) -> dict[str, str | None]:
        """The type of each, where it is no instant."""
        return _FUNCTIONS | _OWN_FUNCTIONS.get(self.dialect, {})

    def _constant(self, function: str) -> str:
        return f"cast({self._instant(function)} as {self._functions[function] or _INSTANT[self.dialect]})"

    def _instant(self, function: str) -> str:
        in_utc = f"'{self.stamp}'"
        instant = in_utc if function == "sysdate" else f"cast({in_utc[:-1]}+00:00' as {_INSTANT[self.dialect]})"
        if self.dialect == "trino":
            instant = f"at_timezone({instant}, current_timezone())"
        # The comment shows readers of the SQL, and READS_THE_TIME, what stood here.
        return f"/* {function}() */ {instant}"
