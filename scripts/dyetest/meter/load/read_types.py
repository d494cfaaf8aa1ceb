"""The words in the column `read_type`: those that the build knows, and a supplier's own from dyetest.yml."""

from dyetest.common.errors import ConfigError
from dyetest.common.sql import Connection, literal
from dyetest.databases.base import Database
from dyetest.files.values import TypedRows
from dyetest.meter.project import MeterProject
from dyetest.meter.settings import ReadTypes, plain_word

NOT_KNOWN = "read_type is not known"
"""The reason that the macro `rejection` gives."""
MAX_WORDS = 20
_PLAIN_WORD = "replace(replace(trim(lower(read_type)), '_', ' '), '-', ' ')"


def known_words(project: MeterProject) -> dict[str, str]:
    """The words that the build knows, each with its type."""
    declared = project.var("read_types") or {}
    if not isinstance(declared, dict) or not all(isinstance(words, list) for words in declared.values()):
        raise ConfigError(f"{project.file}: write the var `read_types` as lists of words: `estimated: [est, e]`.")
    types = map(plain_word, ReadTypes.model_fields)
    return {str(word): plain_word(kind) for kind, words in declared.items() for word in words} | {t: t for t in types}


def is_of_type(kind: str, known: dict[str, str]) -> str:
    words = ", ".join(literal(word) for word in known if known[word] == kind)
    return f"coalesce({_PLAIN_WORD} in ({words}), false)"


def translate(db: Connection, rows: TypedRows, meanings: dict[str, str]) -> None:
    """Turns a supplier's words into the build's."""
    if not meanings or "read_type" not in rows.columns:
        return
    written = db.execute(f"select distinct read_type from {rows.relation} where read_type is not null").fetchall()
    used = {word: meanings[plain_word(word)] for (word,) in sorted(written) if plain_word(word) in meanings}
    if used:
        cases = " ".join(f"when {literal(word)} then {literal(kind)}" for word, kind in used.items())
        rows.relation = (
            f"(select * replace (case read_type {cases} else read_type end as read_type) from {rows.relation})"
        )
        # With this in its digest, a file that was loaded before its words were known is a new delivery.
        rows.choices["read_type"] = repr(used)


def unknown_words(db: Database, reason: str, number: int) -> list[str]:
    """The words for which rows of a delivery are rejected, the commonest first."""
    found = db.fetch(f"""
        select read_type from landing.meter_readings
        where delivery = {number} and ({reason}) = {literal(NOT_KNOWN)}
        group by read_type
        order by count(*) desc, min(source_line)
        limit {MAX_WORDS}
    """)
    return [word for (word,) in found]
