"""What the build will make of a delivery, asked of the project's own rule: the macro `rejection`."""

import json
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import jinja2

from dyetest.common.errors import ConfigError
from dyetest.common.sql import quote
from dyetest.databases.base import Database
from dyetest.dbt.macros import package
from dyetest.meter.project import MeterProject, read_dbt_yaml, render


@dataclass(frozen=True)
class Rejection:
    check: str
    reason: str
    rows: int
    first_line: int
    first_value: str | None = None
    """What stood there, if it could not be read."""


def macros_of(db: Database, project: MeterProject) -> SimpleNamespace:
    macros = package(project.options.project_dir, db.dialect)
    macros.var = project.var
    return macros


def rule(db: Database, project: MeterProject) -> tuple[str, str]:
    """SQL for the check that rejects a row, and for the reason. Both are NULL for a good row."""
    try:
        macros = macros_of(db, project)
        checks = _quarantining_checks(db, project, macros)
        check, reason = (macros.rejection(part, project.var("meter_contract"), checks) for part in ("check", "reason"))
    except (jinja2.TemplateError, AttributeError, TypeError) as error:
        raise ConfigError(f"The macro `rejection` can't be rendered without dbt: {error}") from None
    return check, reason


def rejections(db: Database, check: str, reason: str, numbers: list[int]) -> dict[int, list[Rejection]]:
    """For each delivery, why rows are rejected, the commonest reason first."""
    found: dict[int, list[Rejection]] = {number: [] for number in numbers}
    for number, name, why, rows, line in db.fetch(f"""
        select delivery, {check}, {reason}, count(*), min(source_line)
        from landing.meter_readings
        where delivery between {min(numbers)} and {max(numbers)} and ({reason}) is not null
        group by 1, 2, 3
        order by 4 desc, 5
    """):
        first = f"select unreadable from landing.meter_readings where delivery = {number} and source_line = {line}"
        unreadable = json.loads(db.fetch(first)[0][0] or "{}") if name == "readable" else {}
        found[number].append(Rejection(name, why, rows, line, unreadable.get(why.partition(" ")[0])))
    return found


def _quarantining_checks(db: Database, project: MeterProject, macros: object) -> list[dict[str, Any]]:
    # The user may have moved it.
    models = project.options.project_dir / "models"
    file = min(models.rglob("meter_readings.yml"), default=models / "meter_readings.yml")
    names = {"dyetest": macros, "var": project.var, "target": SimpleNamespace(**project.target)}
    checks = []
    for model in read_dbt_yaml(file).get("models") or []:
        for test, body in _tests(model) if model.get("name") == "meter_readings" else []:
            config = body.get("config") or {}
            meta = render(config.get("meta"), file, **names) or {}
            if (
                test in ("satisfies", "has_fields")
                and meta.get("action") == "quarantine"
                and body.get("name") not in ("schema", "readable", "future_reads")  # These are the screen's own.
                and (not meta.get("probation_days") or body.get("name") in _past_probation(db))
                and render(config.get("enabled", True), file, **names)
            ):
                check = {"name": body.get("name", test), "test": test, "arguments": body.get("arguments") or {}}
                checks.append(render(check | {"where": config.get("where")}, file, **names))
    # In the build's order, since a row is rejected by the first check that it fails.
    return sorted(checks, key=lambda check: check["name"].lower())


def _past_probation(db: Database) -> set[str]:
    """As of the last build."""
    schema = f"{db.schema}_dyetest"
    if not db.table_columns(schema, "assertion"):
        return set()
    return {name for (name,) in db.fetch(f"select name from {quote(schema)}.assertion where status = 'active'")}


def _tests(model: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    owners = [model, *(model.get("columns") or [])]
    entries = [entry for owner in owners for entry in owner.get("data_tests") or owner.get("tests") or []]
    return [
        (test.removeprefix("dyetest."), body)
        for entry in entries
        if isinstance(entry, dict)
        for test, body in entry.items()
        if isinstance(body, dict)
    ]
