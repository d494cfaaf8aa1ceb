"""What dyetest asks of PostgreSQL's catalog. Each `{}` takes a text literal."""

READ_BY_VIEW = """
    with relations as (
        select pg_class.oid, lower(nspname) as schema, lower(relname) as name
        from pg_class inner join pg_namespace on pg_namespace.oid = relnamespace
    )
    select reads.schema, reads.name
    from relations as views
    inner join pg_rewrite on ev_class = views.oid
    inner join pg_depend on objid = pg_rewrite.oid and refclassid = cast('pg_class' as regclass)
    inner join relations as reads on reads.oid = refobjid and reads.oid <> views.oid
    where views.schema = {} and views.name = {}
"""
PUBLISHED_AND_WRITTEN = """
    select min(schemaname || '.' || tablename), min(pubname)
    from pg_publication_tables
    where (schemaname, tablename) in (
        select nspname, relname from pg_locks
        inner join pg_class on pg_class.oid = relation
        inner join pg_namespace on pg_namespace.oid = relnamespace
        where pid = pg_backend_pid() and mode in ('RowExclusiveLock', 'AccessExclusiveLock')
    )
"""
# 100 is the database's default collation.
COLLATIONS = """
    select attname, 'collate ' || cast(attcollation as regcollation)
    from pg_attribute
    where attrelid = cast({} as regclass) and attnum > 0 and attcollation not in (0, 100)
"""
SIZED_TYPES = """
    select attname, format_type(atttypid, atttypmod)
    from pg_attribute
    where attrelid = cast({} as regclass) and attnum > 0 and atttypmod >= 0
"""
PRIMARY_KEY = """
    select attname
    from pg_constraint inner join pg_attribute on attrelid = conrelid and attnum = any(conkey)
    where conrelid = cast({} as regclass) and contype = 'p'
    order by attnum
"""
ANY_PRIMARY_KEY = """
    select 1
    from pg_constraint inner join pg_namespace on pg_namespace.oid = connamespace
    where contype = 'p' and starts_with(nspname, {})
    limit 1
"""
KEYS_OF_VIEW = """
    select lower(nspname), lower(relname)
    from pg_rewrite
    inner join pg_depend on objid = pg_rewrite.oid and refclassid = cast('pg_constraint' as regclass)
    inner join pg_constraint on pg_constraint.oid = refobjid
    inner join pg_class on pg_class.oid = conrelid
    inner join pg_namespace on pg_namespace.oid = relnamespace
    where ev_class = cast({} as regclass)
"""

SCHEMA_GRANTEES = """
    select distinct case when grantee = 0 then 'public' else cast(cast(grantee as regrole) as text) end
    from pg_namespace cross join aclexplode(coalesce(nspacl, acldefault('n', nspowner)))
    where nspname = {} and pg_get_userbyid(grantee) <> current_user
    order by 1
"""
