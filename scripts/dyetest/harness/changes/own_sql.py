"""The kind `sql`: a user's own statement, which sees the chosen rows as the table `input`."""

import re

from dyetest.common.errors import ConfigError
from dyetest.common.sql import columns_of, count
from dyetest.harness.changes.rows import HIT, ChosenRows, Corruption

_PLACEHOLDER = re.compile(r"\{\{\s*(input|this)\s*\}\}|\{input\}")
_EDITS_INPUT = re.compile(
    r"(\s|--[^\n]*\n)*(update|delete\s+from|insert\s+into|alter\s+table)\s+(input\b|\"input\")", re.I
)
_RESULT = "temp.dyetest_own"


def apply_own_sql(rows: ChosenRows, sql: str) -> Corruption:
    db, before = rows.db, f"({rows.select(where=HIT)})"
    sql = _PLACEHOLDER.sub("input", sql)
    statements = db.extract_statements(sql)
    selects = len(statements) == 1 and statements[0].type.name == "SELECT"
    if not selects and not (statements and all(_EDITS_INPUT.match(statement.query) for statement in statements)):
        raise ConfigError("`sql` must be one SELECT from `input`, or UPDATE, DELETE, INSERT or ALTER on `input`.")
    db.execute(f"create or replace temp table input as {before}")
    try:
        if not selects:
            db.execute(sql)
        result = statements[0].query.strip().rstrip(";") if selects else "select * from temp.input"
        db.execute(f"create or replace temp table dyetest_own as\n{result}")
    finally:
        db.execute("drop table if exists temp.input")

    chosen, total = rows.tally()
    columns = columns_of(db, _RESULT)
    touched = rows.replace_with(_RESULT).rows if columns == rows.columns else max(chosen, count(db, _RESULT))
    untouched = f"{rows.select(where=f'not {HIT}')}\nunion all by name\n" if chosen < total else ""
    return Corruption(f"{untouched}select * from {_RESULT}", touched)
