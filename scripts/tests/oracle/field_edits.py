"""Values inside a column, read and written with Python's own JSON, so that an edit can treat them as columns."""

import json
import re

_STEP = re.compile(r"\.([^.\[]+)|\[(\d+)\]")


def split(name):
    """The column, and the path within it."""
    column = re.match(r"[^.\[]*", name)[0]
    return column, [key or int(position) for key, position in _STEP.findall(name[len(column) :])]


def _holder(document, name):
    *parents, last = split(name)[1]
    for step in parents:
        document = document[step]
    return document, last


def read(written, name):
    try:
        holder, last = _holder(json.loads(written), name)
        return None if holder[last] is None else json.dumps(holder[last])
    except (LookupError, TypeError):
        return None


def write(written, name, value):
    document = json.loads(written)
    holder, last = _holder(document, name)
    holder[last] = json.loads(value or "null")
    return json.dumps(document)


def reshape(written, name, kind, to):
    document = json.loads(written)
    holder, last = _holder(document, name)
    if kind == "retype":
        holder[last] = [holder[last]] if to == "list" else str(holder[last])
    elif kind == "rename_column":
        holder[to] = holder.pop(last)
    else:
        del holder[last]
    return json.dumps(document)


def teach(db):
    for function in (read, write, reshape):
        arguments = ["VARCHAR"] * function.__code__.co_argcount
        db.create_function(f"field_{function.__name__}", function, arguments, "VARCHAR", null_handling="special")
