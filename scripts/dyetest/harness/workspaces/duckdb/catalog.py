"""Moving relations between the clean databases and the one that an experiment runs in."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

import duckdb

from dyetest.common.sql import Connection, Relation, literal, parsed, quote
from dyetest.harness.model.baseline import Definition, SandboxDir
from dyetest.harness.model.loaders import stored_as

KEPT = "dyetest_kept"
"""The catalog of clean copies of views, which would otherwise read the corrupted tables by name."""


def clean_name(relation: Relation) -> str:
    return str(Relation(f"dyetest_clean_{relation.database}", relation.schema, relation.name))


def attach_clean(db: Connection, clean: SandboxDir, catalogs: Iterable[str], prefix: str = "") -> list[str]:
    aliases = {f"dyetest_clean_{catalog}": catalog for catalog in catalogs} | {KEPT: KEPT}
    for alias, catalog in aliases.items():
        db.execute(f"attach {literal(clean.database(catalog))} as {quote(prefix + alias)} (read_only)")
    return list(aliases)


@contextmanager
def clean_attached(db: Connection, clean: SandboxDir, catalogs: Iterable[str]) -> Iterator[None]:
    """Attached only for a while, so that a macro that lists tables never sees them."""
    aliases = attach_clean(db, clean, catalogs)
    try:
        yield
    finally:
        for alias in aliases:
            with suppress(duckdb.Error):
                db.execute(f"detach {quote(alias)}")


def definitions(db: Connection, catalogs: Iterable[str]) -> dict[tuple[str, str, str], Definition]:
    rows = db.execute(
        """
        select * from (
            select database_name, schema_name, table_name, false, sql from duckdb_tables()
            union all
            select database_name, schema_name, view_name, true, sql from duckdb_views() where not internal
        ) where list_contains(?, database_name)
        """,
        [list(catalogs)],
    ).fetchall()
    found = (Definition(Relation(*row[:3]), *row[3:]) for row in rows)
    return {definition.relation.key: definition for definition in found}


def drop(db: Connection, relation: Relation | str) -> None:
    try:
        db.execute(f"drop table if exists {relation}")
    except duckdb.CatalogException:
        db.execute(f"drop view if exists {relation}")


def replace(db: Connection, relation: Relation, select: str) -> None:
    drop(db, relation)
    db.execute(f"create {stored_as(select)} {relation} as\n{select}")


def define(db: Connection, definition: Definition) -> None:
    """Runs a stored CREATE, which names no catalog, in the right one."""
    (home,) = db.execute(parsed("select current_database()")).fetchall()[0]
    if home == definition.relation.database:
        db.execute(parsed(definition.sql))
        return
    db.execute(f"use {quote(definition.relation.database)}.main")
    try:
        db.execute(definition.sql)
    finally:
        db.execute(f"use {quote(home)}.main")


def drop_foreign_keys(db: Connection, catalogs: Iterable[str]) -> None:
    """A table that a foreign key points at can't be replaced."""
    query = """
        select database_name, schema_name, table_name, referenced_table from duckdb_constraints()
        where constraint_type = 'FOREIGN KEY' and list_contains(?, database_name) and table_name <> referenced_table
    """
    while keys := db.execute(query, [list(catalogs)]).fetchall():
        referenced = {(database, schema, parent) for database, schema, _, parent in keys}
        child = Relation(*next(key[:3] for key in keys if key[:3] not in referenced))
        db.execute(f"create or replace temp table dyetest_child as select * from {child}")
        replace(db, child, "select * from temp.dyetest_child")
        db.execute("drop table temp.dyetest_child")
