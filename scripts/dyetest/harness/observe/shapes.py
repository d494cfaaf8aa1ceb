"""What a model's columns are to a reader, and which of them tell its rows apart."""

import re

from dyetest.common.column_names import (
    CATEGORY,
    IDENTIFIER,
    LABEL,
    MONEY,
    NOT_A_MEASURE,
    NOT_AN_ARRIVAL,
    PERSONAL,
    RATE,
    STANDING,
    TOUCHED,
)
from dyetest.common.sql import NUMBERS, family, find_column
from dyetest.common.values import LONG_NUMBER
from dyetest.databases.base import Database
from dyetest.dbt.graph import Node
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.effects import Role, Shape
from dyetest.harness.model.reading import is_added_up, is_no_part_of_a_total, is_numbered
from dyetest.harness.observe.known import known

_MOST_CATEGORIES = 60
_JSON_OR_DECIMAL = re.compile(r"[\[{].*[\]}]|-?\d+\.\d+", re.S)
_A_SUM = re.compile(r"\D{0,4}\d[\d., ]*\D{0,4}")
_A_MONTH = re.compile(r"\d{4}-\d\d(-\d\d.*)?")


def shape_of(db: Database, baseline: Baseline, node: Node) -> Shape:
    """Of the clean build."""
    if node.id not in known(baseline).shapes:
        known(baseline).shapes[node.id] = _shape(db, baseline, node)
    return known(baseline).shapes[node.id]


def _shape(db: Database, baseline: Baseline, node: Node) -> Shape:
    clean, copy, variation = baseline.contents[node.id], baseline.copies[node.id], baseline.variations.get(node.id)
    rows = clean.rows or 0
    sql = "\n".join(baseline.run_of(one).sql for one in [node.id, *baseline.project.above([node.id])])
    texts = [name for name, own in clean.columns.items() if family(own) == "text"]
    figures = [f"count(distinct {value}), max({value})" for value in (db.as_text(db.quote(name)) for name in texts)]
    found = db.fetch(f"select {', '.join(figures)} from {copy}")[0] if texts else ()

    declares_measures = any(name.lower() in (node.measures or ()) for name in clean.columns)

    def role_of(name: str, own: str) -> Role:
        distinct, last = found[2 * texts.index(name) :][:2] if name in texts else (0, None)
        is_noise = variation is not None and name in variation.noisy_columns
        if name.lower() in (node.measures or ()) and family(own) in NUMBERS:
            return "measure"
        if is_numbered(baseline, node.id, name) or (is_noise and family(own) not in NUMBERS):
            return "surrogate"
        if family(own) in ("date", "timestamp") or _A_MONTH.fullmatch(last or ""):
            return "time" if family(own) == "timestamp" else "date"
        if own == "UUID" or (IDENTIFIER.search(name) and "_per_" not in name.lower()):
            return "reference"
        if family(own) == "integer" and CATEGORY.search(name) and not MONEY.search(name):
            return "category"
        if family(own) in NUMBERS:
            return (
                "category"
                if NOT_A_MEASURE.search(name)
                else "measure"
                if MONEY.search(name) and not (RATE.search(name) or declares_measures)
                else "number"
            )
        holds_figures = (
            family(own) == "other"
            or _JSON_OR_DECIMAL.fullmatch(last or "")
            or (MONEY.search(name) and _A_SUM.fullmatch(last or ""))
        )
        if holds_figures and not (LABEL.search(name) or NOT_A_MEASURE.search(name)):
            return "packed"
        repeats = family(own) == "boolean" or 0 < distinct <= min(_MOST_CATEGORIES, rows / 2)
        return "category" if repeats and not LABEL.search(name) else "label"

    roles = {name: role_of(name, own) for name, own in clean.columns.items()}
    key, is_unique = _key(db, baseline, node, roles)
    if len(key) == 1 and roles[key[0]] == "reference":
        roles[key[0]] = "surrogate" if re.search(r"(?i)(_key|_sk|_hash)$", key[0]) and "md5" in sql.lower() else "key"
    elif is_unique:
        # In a summary, what the rows are grouped by is a category, however few rows share it.
        roles |= {name: "category" for name in key if roles[name] == "label" and not LABEL.search(name)}
    times = [name for name, role in roles.items() if role in ("date", "time") and not NOT_AN_ARRIVAL.search(name)]
    time = min(times, key=lambda name: (name not in key, bool(TOUCHED.search(name))), default=None)
    figures = [name for name, role in roles.items() if role in ("measure", "number") and not PERSONAL.search(name)]
    averaged = frozenset(
        name for name in roles if roles[name] in ("measure", "number") and _is_averaged(baseline, node, name)
    )
    if baseline.values != "harmless":
        return Shape(roles, key, is_unique, time, averaged=averaged)
    long = _long_numbers(db, copy, [name for name in figures if name.lower() not in (node.measures or ())], roles)
    amounts = frozenset(name for name in figures if name not in long or is_added_up(baseline, node.id, name))
    return Shape(roles, key, is_unique, time, amounts, averaged)


def _is_averaged(baseline: Baseline, node: Node, name: str) -> bool:
    """The semantic layer knows best."""
    if name.lower() in (node.measures or ()):
        return name.lower() not in node.summed
    return bool(RATE.search(name) or STANDING.search(name)) or is_no_part_of_a_total(baseline, node.id, name)


def _long_numbers(db: Database, source: str, figures: list[str], roles: dict[str, Role]) -> set[str]:
    """They may be identities, whatever their column is called. Money may be, only if all of it is long and whole."""
    values = [db.as_double(db.quote(name)) for name in figures]
    ends = (f"min(case when {one} > 0 then {one} end), max({one}), max({one} - floor({one}))" for one in values)
    found = db.fetch(f"select {', '.join(ends)} from {source}")[0] if figures else ()

    def is_long(name: str, least: float, most: float, fraction: float) -> bool:
        if roles[name] == "measure":
            return least >= LONG_NUMBER and not fraction
        return least >= LONG_NUMBER or most >= 100 * LONG_NUMBER

    return {name for at, name in enumerate(figures) if is_long(name, *(n or 0 for n in found[3 * at : 3 * at + 3]))}


def _key(db: Database, baseline: Baseline, node: Node, roles: dict[str, Role]) -> tuple[list[str], bool]:
    """What the tests hold to be unique, or the first id, or else whatever is no figure."""
    columns, variation = baseline.contents[node.id].columns, baseline.variations.get(node.id)
    if variation and variation.steady_digest is None:
        return [], False  # Its rows vary by themselves, so only totals can be compared.
    tested = []
    for test in baseline.project.in_order(baseline.project.children[node.id]):
        if test.rule and test.rule.generic in ("unique", "unique_combination_of_columns", "unique_key"):
            given = test.rule.arguments
            names = given.get("combination_of_columns") or given.get("columns") or [given.get("column_name")]
            tested.append([find_column(columns, str(name).strip('"`')) or "" for name in names])

    def having(*wanted: Role) -> list[str]:
        return [name for name, role in roles.items() if role in wanted]

    plain = having("reference", "date", "time", "category")
    every = [
        name
        for name in having("reference", "date", "time", "category", "label")
        if family(columns[name]) != "other" or name in plain
    ]
    guesses = [*tested, having("reference")[:1], having("reference")[:2], plain, every]
    for key in (key for key in guesses if key and all(roles.get(name, "surrogate") != "surrogate" for name in key)):
        grouped = f"select 1 from {baseline.copies[node.id]} group by {', '.join(map(db.quote, key))}"
        if not db.fetch(f"{grouped} having count(*) > 1 limit 1"):
            return key, True
    return (plain or every), not every and (baseline.contents[node.id].rows or 0) <= 1
