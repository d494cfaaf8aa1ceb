"""Stops a project's own SQL and Python from writing outside the sandbox."""

import os
import re
import sys
from pathlib import Path
from typing import Any

import duckdb
from sqlglot.errors import SqlglotError
from sqlglot.tokens import Token, TokenType  # type: ignore[attr-defined]

from dyetest.common.sql import literal
from dyetest.databases.statements import statements
from dyetest.dbt.target import WRITES_A_FILE
from dyetest.harness.driver.guard import Guard

_SUSPECT = re.compile(rf"\b(copy|export|attach|persistent|enable_logging|{'|'.join(WRITES_A_FILE)})\b", re.I)
_PATH_EVENTS = {"os.remove": 1, "os.rmdir": 1, "os.mkdir": 1, "os.truncate": 1, "shutil.rmtree": 1, "os.rename": 2}


class FileGuard(Guard):
    def __init__(self, sandbox: Path, project_dir: Path) -> None:
        self.sandbox = sandbox
        self.project_dir = project_dir
        self._is_watching = False

    def contains(self, path: str) -> bool:
        remote = re.match(r"[a-z][a-z0-9+_]+:", path, re.I)
        return not remote and Path(os.path.realpath(os.path.expanduser(path))).is_relative_to(self.sandbox)

    def vet(self, sql: str, node: str = "") -> tuple[str, list[str]]:
        if not _SUSPECT.search(sql):
            return sql, []
        try:
            found = statements(sql, "duckdb")
        except SqlglotError:
            try:
                duckdb.extract_statements(sql)
            except duckdb.Error:
                return sql, []  # DuckDB runs nothing of what it can't parse, and says why.
            return "select 1", ["a statement that could not be checked"]
        kept, skipped = [], []
        for tokens in found:
            text = sql[tokens[0].start : tokens[-1].end + 1]
            words = [token.text.lower() for token in tokens]
            if words[0] == "attach":
                kept.append(self._attach_read_only(sql, tokens))
            elif problem := self._escape(tokens, words):
                skipped.append(problem)
            else:
                kept.append(text)
        return ";\n".join(kept) or "select 1", skipped

    def _escape(self, tokens: list[Token], words: list[str]) -> str | None:
        if words[0] in ("explain", "prepare") and "copy" in " ".join(words):
            return f"{words[0].upper()} of a COPY"
        if words[0] in ("set", "pragma", "call") and _SUSPECT.search(" ".join(words[1:3])):
            return "a setting that writes a file"
        if words[0] in ("create", "drop") and "persistent" in words[:4] and "secret" in words[:5]:
            return "a persistent secret"
        start: int | None
        if words[0] == "export":
            start = words.index("to") if "to" in words[:4] else 1
        elif words[0] == "copy" and words[1:3] != ["from", "database"]:
            start = _direction(tokens)
            if start is None or words[start] == "from":
                return None
        else:
            return None
        target, following = tokens[start + 1 : start + 2], words[start + 2 : start + 3]
        if target and target[0].token_type == TokenType.STRING and following != ["||"]:
            if self.contains(target[0].text):
                Path(target[0].text).parent.mkdir(parents=True, exist_ok=True)
                return None
            return f"{words[0].upper()} to {target[0].text}"
        return f"{words[0].upper()} to a computed path"

    def _attach_read_only(self, sql: str, tokens: list[Token]) -> str:
        whole = sql[tokens[0].start : tokens[-1].end + 1]
        path = next((token for token in tokens if token.token_type == TokenType.STRING), None)
        rest = sql[path.end + 1 : tokens[-1].end + 1] if path else whole
        head = ""
        if path:
            original = self.project_dir / os.path.expanduser(path.text)
            if path.text.startswith(":memory:") or (self.contains(path.text) and not original.exists()):
                return whole
            head = sql[tokens[0].start : path.start] + literal(original if original.exists() else path.text)
        alias, _, options = rest.partition("(")
        others = [part for part in options.rstrip(") \n").split(",") if not re.match(r"\s*(read_|$)", part, re.I)]
        return f"{head}{alias} ({', '.join(['read_only', *others])})"

    def watch_python(self) -> None:
        """From now on, this process can't write outside the sandbox through Python's file functions."""

        def audit(event: str, arguments: tuple[Any, ...]) -> None:
            if event == "open":
                paths = arguments[:1] if (arguments[2] or 0) & (os.O_WRONLY | os.O_RDWR) else ()
            elif event in _PATH_EVENTS:
                paths = arguments[: _PATH_EVENTS[event]]
            else:
                return
            for path in (os.fsdecode(path) for path in paths if not isinstance(path, int)):
                harmless = path.startswith("/dev/") or (event == "os.mkdir" and os.path.isdir(path))
                if not harmless and not self.contains(path):
                    raise PermissionError(f"dyetest does not let a project write outside its sandbox: {path}")

        if not self._is_watching:
            sys.addaudithook(audit)
        self._is_watching = True


def _direction(tokens: list[Token]) -> int | None:
    """Where the TO or FROM of a COPY stands."""
    depth = 0
    for position, token in enumerate(tokens):
        depth += (token.token_type == TokenType.L_PAREN) - (token.token_type == TokenType.R_PAREN)
        bare = token.token_type not in (TokenType.STRING, TokenType.IDENTIFIER)
        if depth == 0 and bare and token.text.lower() in ("to", "from"):
            return position
    return None
