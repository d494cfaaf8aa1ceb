"""On PostgreSQL, nothing in scratch may reach a publication or another role, or depend on a table of the user's."""

import re
from collections.abc import Iterator
from functools import lru_cache

from sqlglot.tokens import Token  # type: ignore[attr-defined]

from dyetest.databases.statements import statements, words_of

_MAY_DEFINE = re.compile(r"\b(create|alter)\b|\bselect\b.*\binto\b", re.I | re.S)
_NOT_LOGGED = ("temp", "temporary", "unlogged", "local", "global")

# It runs in the transaction of the statement before it, whose locks tell what that made, so no other session ever
# sees the grants or the dependency. PostgreSQL records no dependency for the text of a function, and plans the view as
# if it were not there.
_SEAL = """
do $dyetest$
declare
    made record;
    reader text;
    needed text;
    others text;
begin
    for made in
        select oid, relkind, relnamespace as schema, relnamespace::regnamespace::text as home from pg_class
        where relnamespace::regnamespace::text ~ '^dyetest_[0-9a-f]{12}_' and oid = any(array(
            select relation from pg_locks
            where pid = pg_backend_pid() and mode in ('AccessExclusiveLock', 'ShareRowExclusiveLock')
        ))
    loop
        -- A closed schema is not enough: pg_stats shows a table's values to whoever has a grant on the table.
        for is_revoked in 0..1 loop
            select string_agg(distinct case when grantee = 0 then 'public' else grantee::regrole::text end, ', ')
            into others
            from pg_class
            inner join pg_namespace on pg_namespace.oid = relnamespace
            cross join aclexplode(coalesce(relacl, acldefault('r', relowner)) || nspacl)
            where pg_class.oid = made.oid and pg_get_userbyid(grantee) <> current_user;
            exit when others is null or made.relkind in ('i', 'I', 'c');
            if is_revoked = 1 then
                raise exception using message = 'dyetest does not build it, as it would be shown to ' || others;
            end if;
            execute 'revoke all on ' || made.oid::regclass || ' from ' || others || ' cascade';
            if (select cardinality(nspacl) > 1 from pg_namespace where oid = made.schema) then
                execute 'revoke all on schema ' || made.home || ' from ' || others || ' cascade';
            end if;
        end loop;
        for is_detached in 0..1 loop
            select min(object.identity) into needed
            from (
                select 'pg_class'::regclass, made.oid
                union all select 'pg_rewrite'::regclass, oid from pg_rewrite where ev_class = made.oid
                union all select 'pg_constraint'::regclass, oid from pg_constraint where conrelid = made.oid
                union all select 'pg_attrdef'::regclass, oid from pg_attrdef where adrelid = made.oid
            ) as parts (classid, objid)
            inner join pg_depend using (classid, objid)
            cross join pg_identify_object(refclassid, refobjid, 0) as object
            where object.schema !~ '^(dyetest_[0-9a-f]{12}_|pg_|information_schema$)' and (
                refclassid = 'pg_class'::regclass
                or (refclassid = 'pg_proc'::regclass and made.relkind = 'v')
                or (refclassid = 'pg_type'::regclass and (
                    select relkind <> 'c' from pg_class
                    where oid = (select typrelid from pg_type where oid = refobjid)
                ))
            );
            exit when needed is null;
            if made.relkind <> 'v' or is_detached = 1 then
                raise exception using message = 'dyetest does not build it, as it would keep you from dropping '
                    || needed || '. Read that table through source()';
            end if;
            reader := made.home || '.dyetest_reader_' || made.oid || '()';
            execute 'create or replace function ' || reader || ' returns setof record language sql stable as '
                || quote_literal(pg_get_viewdef(made.oid));
            execute 'create or replace view ' || made.oid::regclass || ' as select * from ' || reader || ' as t (' || (
                select string_agg(
                    quote_ident(attname) || ' ' || format_type(atttypid, atttypmod)
                    || coalesce(' collate ' || nullif(attcollation, 0)::regcollation, ''),
                    ', ' order by attnum
                )
                from pg_attribute where attrelid = made.oid and attnum > 0
            ) || ')';
        end loop;
    end loop;
end $dyetest$"""


@lru_cache(maxsize=1024)
def harmless(sql: str) -> str:
    """The SQL with new tables unlogged, since those are never published, and new relations private and detached."""
    if not _MAY_DEFINE.search(sql):
        return sql
    edits = [edit for tokens in statements(sql, "postgres") for edit in _edits(tokens)]
    for start, end, text in reversed(edits):
        sql = sql[:start] + text + sql[end:]
    return sql


def _edits(tokens: list[Token]) -> Iterator[tuple[int, int, str]]:
    words = words_of(tokens)
    adds = words[0] == "create" or (words[0] == "alter" and "rename" not in words)
    defines = adds and bool({"table", "view"} & set(words[:6]))
    for before, token, word, after in zip(["", *words], tokens, words, [*words[1:], ""], strict=False):
        selects_into = word == "into" and before not in ("insert", "merge", "as", ".") and after not in _NOT_LOGGED
        if selects_into or (word, after) == ("create", "table"):
            defines = True
            yield token.end + 1, token.end + 1, " unlogged "
        elif (words[0], before, word) == ("alter", "set", "logged"):
            yield token.start, token.end + 1, "unlogged"
    if defines:
        yield tokens[-1].end + 1, tokens[-1].end + 1, f";{_SEAL}"
