"""What users' scripts and dbt projects can depend on. `python surface.py` prints it for the dyetest that it imports.

Each entry is a list of words. Those before `*` can be given by position, and one that ends in `?` can be left out.
"""

import dataclasses
import inspect
import json
import re
import sys
import tempfile
from contextlib import chdir, redirect_stdout
from functools import cached_property
from pathlib import Path
from typing import get_args, get_type_hints

import click
from jinja2.nodes import Macro
from pydantic import BaseModel

import dyetest
from dyetest.cli import main

# The manual names these macros, and every var but these.
PUBLIC_MACROS = ("clear_mark", "grant_override", "quantile", "waits_for")
PRIVATE_VARS = ("dyetest_recheck", "dyetest_today")


def surface():
    with tempfile.TemporaryDirectory() as folder, chdir(folder), redirect_stdout(sys.stderr):
        main(["init", "."], standalone_mode=False)
        return dict(sorted([*_python(), *_commands(), *_dbt_project()]))


def breaks(old, new):
    """Each way in which something that worked with the old surface fails with the new one."""
    for entry in old:
        if entry not in new:
            yield f"{entry} is gone"
            continue
        (old_order, was), (new_order, now) = _read(old[entry]), _read(new[entry])
        yield from (f"{entry}: {name} is gone" for name in was if name not in now)
        yield from (f"{entry}: {name} is now required" for name in now if now[name] and not was.get(name))
        if new_order[: len(old_order)] != old_order:
            yield f"{entry}: the order was ({', '.join(old_order)}) and is ({', '.join(new_order)})"


def _read(words):
    names = [word.removesuffix("?") for word in words]
    required = {name: name == word for name, word in zip(names, words, strict=True) if name != "*"}
    return names[: names.index("*")], required


def _word(name, required):
    return name if required else f"{name}?"


def _any_of(names):
    return ["*", *(_word(name, False) for name in sorted(set(names)))]


def _python():
    yield "exports", _any_of(dyetest.__all__)
    for name in dyetest.__all__:
        exported = getattr(dyetest, name)
        if inspect.isfunction(exported):
            yield f"function {name}", _arguments(exported)
        elif issubclass(exported, BaseException):
            yield f"bases of {name}", _any_of(base.__name__ for base in exported.__mro__[1:-1])
            yield from _members(name, exported)
        else:
            yield from _record(name, exported)


def _arguments(function):
    positional, named = [], []
    for name, argument in inspect.signature(function).parameters.items():
        if argument.kind is argument.VAR_KEYWORD:
            for options in get_args(get_type_hints(function)[name]):
                named += [_word(key, key in options.__required_keys__) for key in options.__annotations__]
        else:
            words = named if argument.kind is argument.KEYWORD_ONLY else positional
            words.append(_word(name, argument.default is argument.empty))
    return [*positional, "*", *sorted(named)]


def _record(path, record, within=()):
    """A record inside another goes by the field that holds it, since its own name is not exported."""
    yield f"record {path}", _arguments(record)
    yield from _members(path, record)
    if issubclass(record, BaseModel):
        fields = {name: field.annotation for name, field in record.model_fields.items()}
    else:
        fields = get_type_hints(record)
    for name, annotation in fields.items():
        for inner in _records_in(annotation):
            if inner.__name__ not in dyetest.__all__ and inner not in within:
                yield from _record(f"{path}.{name}", inner, (*within, record))


def _records_in(annotation):
    if inspect.isclass(annotation) and (issubclass(annotation, BaseModel) or dataclasses.is_dataclass(annotation)):
        return [annotation]
    return [record for part in get_args(annotation) for record in _records_in(part)]


def _members(path, kind):
    ours = [base for base in reversed(kind.__mro__) if base.__module__.startswith("dyetest")]
    members = {name: member for base in ours for name, member in vars(base).items() if not name.startswith("_")}
    for name, member in members.items():
        if isinstance(member, property | cached_property):
            yield f"property {path}.{name}", ["*"]
        elif inspect.isfunction(member) and member.__module__.startswith("dyetest"):
            yield f"method {path}.{name}", _arguments(member)


def _commands():
    context = click.Context(main, **main.context_settings)
    commands = {f"dyetest {name}": main.get_command(context, name) for name in main.list_commands(context)}
    for name, command in {"dyetest": main, **commands}.items():
        arguments, flags = [], []
        for parameter in command.get_params(context):
            if isinstance(parameter, click.Argument):
                # Nobody types an argument's name.
                arguments.append(_word(f"ARG{len(arguments) + 1}", parameter.required))
                flags += [f"ARG{len(arguments)} repeated?"] * (parameter.nargs == -1)
                continue
            for flag in (*parameter.opts, *parameter.secondary_opts):
                flags.append(_word(flag if parameter.is_flag else f"{flag} X", parameter.required))
                flags += [f"{flag}={choice}?" for choice in getattr(parameter.type, "choices", ())]
                flags += [f"{flag} repeated?"] * parameter.multiple
        yield f"command {name}", [*arguments, "*", *sorted(flags)]


def _dbt_project():
    from dbt.cli.main import dbtRunner
    from dbt_common.clients.jinja import parse

    def dbt(*arguments, manifest=None):
        done = dbtRunner(manifest).invoke([*arguments, "--log-level", "none", "--profiles-dir", "."])
        assert done.success, done.exception
        return done.result

    text = "".join(file.read_text(encoding="utf-8") for kind in ("sql", "yml") for file in Path().rglob(f"*.{kind}"))
    yield "vars", _any_of(set(re.findall(r"""\bvar\(\s*['"](\w+)""", text)) - set(PRIVATE_VARS))

    manifest = dbt("parse")
    for macro in manifest.macros.values():
        if macro.package_name == "dyetest" and (macro.name.startswith("test_") or macro.name in PUBLIC_MACROS):
            head = parse(macro.macro_sql).find(Macro)
            required = len(head.args) - len(head.defaults)
            yield f"macro {macro.name}", [*(_word(a.name, n < required) for n, a in enumerate(head.args)), "*"]

    enabled = [*manifest.nodes.values(), *manifest.sources.values()]
    # What is off for the sample is on for the landing table.
    everything = enabled + [node for nodes in manifest.disabled.values() for node in nodes]
    for mode, nodes in (("on the sample", enabled), ("on the sample or the landing table", everything)):
        tables = [node for node in nodes if node.resource_type in ("model", "seed", "source")]
        yield f"tests {mode}", _any_of(node.name for node in nodes if node.resource_type == "test")
        yield f"relations {mode}", _any_of(f"{node.schema}.{node.identifier}" for node in tables if node.relation_name)

    for name in manifest.selectors:
        selected = dbt("list", "--selector", name, "--output", "name", manifest=manifest)
        yield f"selector {name}", _any_of(selected)


if __name__ == "__main__":
    lines = (f"{json.dumps(entry)}: {json.dumps(words)}" for entry, words in surface().items())
    print("{\n" + ",\n".join(lines) + "\n}")
