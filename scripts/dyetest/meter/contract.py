"""The var `meter_contract`: which columns a reading has, of what types, and which it must have."""

import re
from dataclasses import dataclass

from dyetest.common.errors import ConfigError, unknown
from dyetest.files.forms import SQL_TYPES
from dyetest.meter.project import MeterProject

STAMPS = {
    "delivery": "integer",
    "source_file": "text",
    "source_line": "bigint",
    "run_id": "text",
    "loaded_at": "timestamp",
    "unreadable": "text",
}
"""What `load` adds to each row."""
RESERVED = {
    *STAMPS,
    # The models set these beside a landing row's own columns.
    *("is_accepted", "is_current", "fingerprint", "delivery_status", "reason", "check_name", "absent_field"),
    *("part_delivery", "part_period", "part_status", "part_rejected_rows", "part_is_resent"),
    *("reading_key", "replaced_delivery", "replaced_key", "candidate_delivery", "candidate_period", "is_good"),
    *("unit_family", "read_class", "read_moment", "is_contradicted", "contradicted_delivery", "contradicted_key"),
    *("part_is_contradicted", "read_statement"),
    # So do the databases.
    *("rowid", "ctid", "cmin", "cmax", "xmin", "xmax", "tableoid"),
}
SINCE_VERSION_2 = ("multiplier", "read_time", "index_kind")
"""Under version 1 these were kept as text, like any column that the contract does not have."""


@dataclass(frozen=True)
class Contract:
    version: str
    types: dict[str, str]
    required: list[str]


def read_contract(project: MeterProject) -> Contract:
    declared = project.var("meter_contract")
    if not isinstance(declared, dict) or not isinstance(declared.get("columns"), dict):
        raise ConfigError(
            f"{project.file} has no var `meter_contract` with `columns`. "
            "`dyetest init DIR --empty` writes a meter project that has one."
        )
    columns = declared["columns"]
    for name, column in columns.items():
        place = f"{project.file}, column `{name}` of meter_contract"
        if not re.fullmatch(r"[a-z][a-z0-9_]{0,59}", str(name)):
            raise ConfigError(f"{place}: choose a name in snake_case.")
        if name in RESERVED:
            raise ConfigError(f"{place}: the meter project uses this name itself. Choose another.")
        if not isinstance(column, dict):
            raise ConfigError(f"{place}: write it as `{name}: {{type: text}}`.")
        if str(column.get("type")) not in SQL_TYPES:
            raise ConfigError(f"{place}: {unknown('type', str(column.get('type')), SQL_TYPES)}")
    return Contract(
        str(declared.get("version", 1)),
        {name: column["type"] for name, column in columns.items()},
        [name for name, column in columns.items() if column.get("required")],
    )
