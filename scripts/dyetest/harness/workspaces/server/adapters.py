"""What an adapter does outside SQL, where no guard can see it: which ones may run, and which configs may not."""

import re
from collections.abc import Mapping
from typing import Any

from dyetest.common.errors import ConfigError
from dyetest.databases.registry import SERVERS
from dyetest.dbt.target import Target

_NAMES_A_PLACE = re.compile(r"(^|[_.-])(location|path|uri|volume|dir)($|[_.-])|^s3_|^catalog(_name)?$", re.I)
_IN_A_STORE = re.compile(r"['\"]?(?!https?:)[a-z][a-z0-9]+:/", re.I)
_PROPERTIES = ("options", "properties", "tblproperties", "table_properties")


def check_adapter(target: Target, is_trusted: bool) -> None:
    if target.adapter not in SERVERS and not is_trusted:
        raise ConfigError(
            f"dyetest does not run on the adapter {target.adapter}, and sent no query. It checks the SQL that dbt "
            "sends, but an adapter can also act without SQL: dbt-athena deletes a model's files in S3. That was "
            f"checked for duckdb, {', '.join(SERVERS)}. If this target's login can change nothing that matters, "
            "add --trust-adapter."
        )
    if target.rendered.get("s3_data_naming") == "table":
        raise ConfigError(
            "With `s3_data_naming: table`, a scratch table has the same files as your own, and dbt would delete them. "
            "Use a target with `s3_data_naming: schema_table_unique`."
        )


def place_named_in(config: Mapping[str, Any], adapter: str) -> str | None:
    """The config that decides where a table's files lie. Building there would replace the user's own."""
    for key, value in config.items():
        if key in _PROPERTIES and isinstance(value, Mapping) and (inner := place_named_in(value, adapter)):
            return f"{key}.{inner}"
        if value and isinstance(value, str) and (_NAMES_A_PLACE.search(str(key)) or _IN_A_STORE.match(value)):
            return str(key)
    # Snowflake keeps such a table in the account's default external volume.
    return "table_format" if (adapter, str(config.get("table_format")).lower()) == ("snowflake", "iceberg") else None
