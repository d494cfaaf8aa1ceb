"""What a statement writes to, told from its tokens: no grammar covers the DDL of every database."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from sqlglot import Dialect, Dialects
from sqlglot.errors import SqlglotError
from sqlglot.tokens import Token, TokenType  # type: ignore[attr-defined]

Name = tuple[str, ...]
"""In lower case. A schema's name ends in an empty part."""

ONLY_READS = "only one statement that reads may run. Look for a semicolon or an open quote."
_QUERIES = ("select", "with", "(", "values", "table", "explain", "declare")
_SHOWS = ("show", "describe", "desc")
_SESSION = ("begin", "start", "commit", "rollback", "end", "savepoint", "release")
_CHANGES_ROWS = ("insert", "update", "delete", "merge")
_DEFINES = ("create", "drop", "alter", "truncate", "comment", "refresh", "analyze")
_OBJECTS = ("table", "view", "function", "column", "schema", "database", "index")
_FILLERS = ("if", "not", "exists", "only", "table", "into", "overwrite", "from")
_SHAPES_ROWS = re.compile(
    r"(insert|update|delete|merge|with|create unique index) |alter table .* (primary key|unique|check|set not null)\b"
)
_TIES_TO_OTHERS = re.compile(r"alter .* (references|inherit|partition|owner|rename|security) ")


@dataclass(frozen=True)
class Write:
    name: Name | None
    """None where there is no telling."""
    is_temporary: bool = False


def statements(sql: str, dialect: str) -> list[list[Token]]:
    found: list[list[Token]] = [[]]
    for token in _tokenizer(dialect)(dialect=dialect).tokenize(sql):
        if token.token_type == TokenType.SEMICOLON:
            found.append([])
        else:
            found[-1].append(token)
    return [tokens for tokens in found if tokens]


@cache
def _tokenizer(dialect: str) -> Any:
    # sqlglot would swallow the rest of a statement that it has no grammar for.
    return type("Tokenizer", (Dialect.get_or_raise(dialect).tokenizer_class,), {"COMMANDS": frozenset()})


def words_of(tokens: list[Token]) -> list[str]:
    """Keywords, names and signs, in lower case. Quoted text is only its mark."""
    return list(map(_Statement(tokens).word, range(len(tokens))))


def writes(tokens: list[Token]) -> Iterator[Write]:
    statement = _Statement(tokens)
    first = statement.word(0)
    if first in _SHOWS or first in ("set", "reset") or (first in _SESSION and len(tokens) <= 2):
        return
    if first == "use" or (first, statement.word(1)) == ("alter", "session"):
        return
    if first == "optimize":
        yield Write(statement.target(1)[0])
    elif first in _DEFINES:
        yield from statement.definitions()
    elif first not in _QUERIES + _CHANGES_ROWS or (first == "explain" and "create" in words_of(tokens)):
        yield Write(None)
    yield from statement.row_changes()


def only_shapes(tokens: list[Token], table: Name) -> bool:
    """Whether all that the statement does is to change or constrain this table's rows."""
    words = " ".join(words_of(tokens))
    written = {write.name and write.name[-2:] for write in writes(tokens)}
    return written == {table} and bool(_SHAPES_ROWS.match(words)) and not _TIES_TO_OTHERS.match(words)


def name_of(tokens: list[Token]) -> Name | None:
    """The name, if the tokens are one name and nothing else."""
    name, end = _Statement(tokens).name(0)
    return name if end == len(tokens) else None


class _Statement:
    def __init__(self, tokens: list[Token]) -> None:
        self._tokens = tokens

    def word(self, at: int) -> str:
        """A keyword or sign. Quoted text is none."""
        if not 0 <= at < len(self._tokens):
            return ""
        token = self._tokens[at]
        return "'" if "STRING" in token.token_type.name else '"' if _is_quoted(token) else token.text.lower()

    def name(self, at: int) -> tuple[Name | None, int]:
        """The name that starts here, and where it ends."""
        parts: list[str] = []
        while self.word(at) not in ("", "'"):
            parts += self._tokens[at].text.lower().split(".")
            if self.word(at + 1) != ".":
                return tuple(parts), at + 1
            at += 2
        return None, at

    def target(self, at: int) -> tuple[Name | None, int]:
        while self.word(at) in _FILLERS:
            at += 1
        return self.name(at)

    def definitions(self) -> Iterator[Write]:
        words = words_of(self._tokens)
        at = next((at for at, word in enumerate(words[:7]) if word in _OBJECTS), 0)
        # These go on refreshing by themselves, and Snowflake's turn on change tracking in what they read.
        if (not at and words[0] not in ("truncate", "analyze")) or {"dynamic", "streaming"} & set(words[:at]):
            yield Write(None)
            return
        what, is_temporary = words[at], bool({"temp", "temporary"} & set(words[:at]))
        if (words[0], what) == ("create", "index") and "on" in words:
            at = words.index("on")
        while True:
            name, at = self.target(at + 1)
            if name and what in ("schema", "database"):
                name = (*name, "")
            yield Write(name[:-1] if name and what == "column" else name, is_temporary)
            if self.word(at) != ",":
                break
        if words[at : at + 2] == ["rename", "to"] and len((new := self.name(at + 2)[0]) or ()) > 1:
            yield Write(new)
        if words[at : at + 2] == ["swap", "with"]:
            yield Write(self.name(at + 2)[0])
        head = words[at : next((n for n, word in enumerate(words) if word == "select"), None)]
        # A table with a place of its own writes files outside its schema.
        has_a_place = any(
            word in ("location", "path") and "'" in [sign for sign in head[n + 1 : n + 3] if sign != "="][:1]
            for n, word in enumerate(head)
        )
        if has_a_place or words[at : at + 2] == ["set", "schema"]:
            yield Write(None)

    def row_changes(self) -> Iterator[Write]:
        for at in range(len(self._tokens)):
            word, after = self.word(at), self.word(at + 1)
            starts = self.word(at - 1) in ("", "(", ")", "analyze") and after not in ("", "(", ".", ",", ")")
            if word == "into" or (word, after) in (("insert", "overwrite"), ("delete", "from")):
                yield Write(self.target(at + 1)[0])
            elif word in _CHANGES_ROWS and starts and after != "into":
                name, end = self.target(at + 1)
                if at == 0 or "set" in map(self.word, range(end, end + 3)):
                    yield Write(name)


def _is_quoted(token: Token) -> bool:
    return bool(token.token_type == TokenType.IDENTIFIER)


def dialect_of(adapter: str) -> str:
    """sqlglot's name for an adapter's SQL. The empty name is its standard SQL."""
    name = {"sqlserver": "tsql", "synapse": "tsql"}.get(adapter, adapter)
    return name if name in {dialect.value for dialect in Dialects} else ""


def only_reads(sql: str, dialect: str) -> bool:
    return not writes_of(sql, dialect)


@lru_cache(maxsize=1024)
def writes_of(sql: str, dialect: str) -> list[Write]:
    try:
        return [write for tokens in statements(sql, dialect) for write in writes(tokens)]
    except SqlglotError:
        return [Write(None)]


def statement_count(sql: str, dialect: str) -> int:
    try:
        return max(len(statements(sql, dialect)), 1) if ";" in sql else 1
    except SqlglotError:
        return sql.count(";") + 1


def is_one_query(sql: str, dialect: str) -> bool:
    try:
        return ";" not in sql or len(statements(sql, dialect)) == 1
    except SqlglotError:
        return False


def is_part_of_table(hook: str, dialect: str, table: Name) -> bool:
    """Whether a hook decides what a table holds, and does nothing else. Skipping it would change verdicts."""
    try:
        return all(only_shapes(tokens, table) for tokens in statements(hook, dialect))
    except SqlglotError:
        return False
