"""Puts a fault into the real input: a CSV file as text, a Parquet file, or a table."""

import csv
import re
from glob import glob

from table_edits import BOOKKEEPING, edit, general_type, quoted, text, types_of

_IN_ORDER = f"select * exclude ({', '.join(BOOKKEEPING)}) from edited order by _place"


def inject(db, project, node, fault):
    """`node` is the input in dbt's manifest, and `db` the project's database with the clean input in it."""
    relation = node["relation_name"]
    edit(db, relation, node["name"], fault)
    if node["resource_type"] == "seed":
        _edit_csv(db, [project / node["original_file_path"]], node["config"].get("delimiter", ","), {}, fault)
    elif not (path := re.search(r"'([^']+)'", relation)):
        _replace_table(db, node)
    elif path[1].endswith(".parquet"):
        db.execute(f"copy ({_IN_ORDER}) to {text(project / path[1])}")
    else:
        files = [project / name for name in sorted(glob(path[1], root_dir=project))]
        heading = files[0].read_text(encoding="utf-8").partition("\n")[0]
        options = dict(re.findall(r"(\w+)\s*=\s*\[?'([^']*)'", relation))
        _edit_csv(db, files, max(",;|\t", key=heading.count), options, fault)


def _replace_table(db, node):
    """A loader that delivers bad rows has no constraints, so they go."""
    with_keys = (
        "select distinct schema_name, table_name from duckdb_constraints() where constraint_type = 'FOREIGN KEY'"
    )
    for names in db.execute(with_keys).fetchall():
        table = ".".join(map(quoted, names))
        db.execute(f"create or replace temp table kept as from {table}; drop table {table}")
        db.execute(f"create table {table} as from kept")
    drop(db, node)
    db.execute(f"create table {node['relation_name']} as {_IN_ORDER}")


def drop(db, node):
    found = "select table_type from information_schema.tables where table_schema ilike ? and table_name ilike ?"
    for (kind,) in db.execute(found, [node["schema"], node.get("alias") or node["identifier"]]).fetchall():
        db.execute(f"drop {'view' if kind == 'VIEW' else 'table'} if exists {node['relation_name']}")


def _edit_csv(db, files, delimiter, options, fault):
    """A cell that the fault leaves alone keeps its text, and a row stays in its file."""
    old_types, new_types = types_of(db, "original"), types_of(db, "edited")
    lines = []
    for file in files:
        with file.open(newline="", encoding="utf-8-sig") as stream:
            lines += [(file, cells) for cells in list(csv.reader(stream, delimiter=delimiter))[1:] if cells]
    assert len(lines) == db.execute("select count(*) from original").fetchone()[0], f"Can't match {files} to its rows."

    origins = {name: name for name in new_types if name in old_types}
    if fault["kind"] == "rename_column":
        origins[fault["to"]] = next(name for name in old_types if name.lower() == fault["column"].lower())
    selected = []
    for name, kind in new_types.items():
        new, old = f"edited.{quoted(name)}", f"original.{quoted(origins.get(name, '_row'))}"
        is_kept = (
            f"{name in origins} and edited._row is not null and {new} is not distinct from try_cast({old} as {kind})"
        )
        if fault["kind"] == "retype" and name.lower() == fault["column"].lower() and general_type(kind) != "text":
            is_kept = "not _chosen"
        selected += [is_kept, _as_cell(new, kind, options)]
    rows = db.execute(
        f"select edited._row, {', '.join(selected)} from edited left join original on edited._row = original._row "
        "order by _place"
    ).fetchall()

    positions = [list(old_types).index(origins[name]) if name in origins else None for name in new_types]
    written = {file: [list(new_types)] for file in files}
    for number, *cells in rows:
        file, before = lines[number - 1] if number else (files[-1], [])
        new_cells = zip(positions, cells[::2], cells[1::2], strict=True)
        written[file].append([before[at] if kept else new for at, kept, new in new_cells])
    for file, content in written.items():
        with file.open("w", newline="", encoding="utf-8") as stream:
            csv.writer(stream, delimiter=delimiter, lineterminator="\n").writerows(content)


def _as_cell(value, kind, options):
    """Written as the reader's `options` say that the file is."""
    written = f"{value}::varchar"
    if general_type(kind) == "number":
        written = f"replace({written}, '.', {text(options.get('decimal_separator', '.'))})"
    elif pattern := options.get(f"{kind.lower()}format"):
        written = f"strftime({value}, {text(pattern)})"
    return f"coalesce({written}, {text(options.get('nullstr', ''))})"
