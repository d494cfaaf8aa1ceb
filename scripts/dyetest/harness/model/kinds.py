"""The catalogue of faults: what each kind takes, and what it stands for."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Gap:
    """What a suite is blind to when it misses a kind. Misses that share a gap read as one finding."""

    title: str
    dimension: str


@dataclass(frozen=True)
class Kind:
    gap: Gap
    story: str
    """What happened, with the fault's arguments in braces."""
    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()


LOST = Gap("lost rows", "completeness")
LATE = Gap("late data", "timeliness")
REPEATED = Gap("repeated rows", "uniqueness")
KEYS = Gap("keys that stop matching", "consistency")
BLANKS = Gap("missing values", "completeness")
VALUES = Gap("wrong values", "consistency")
SPELLING = Gap("altered text", "validity")
TIMES = Gap("wrong dates", "validity")
SCHEMA = Gap("a changed schema", "validity")
OWN = Gap("your own fault", "other")

BENIGN_CHANGES = ("new_period", "retention", "new_entity", "new_column", "row_order")
KEY_FORMATS = ("upper", "lower", "padded", "unpadded", "prefixed")

KINDS = {
    "drop_rows": Kind(LOST, "rows were lost"),
    "drop_partition": Kind(LOST, "a partition was lost", ("where",)),
    "drop_period": Kind(LOST, "a whole period was lost", ("where",)),
    "empty_load": Kind(LOST, "the load was empty"),
    "late_rows": Kind(LATE, "rows are late", ("where",)),
    "stale": Kind(LATE, "the newest period never came", optional=("period",)),
    "duplicate_rows": Kind(REPEATED, "rows came twice"),
    "resend_changed": Kind(REPEATED, "rows came again with another {column}", ("column",)),
    "reformat_key": Kind(KEYS, "{column} came {to}", ("column", "to"), ("resend",)),
    "orphan": Kind(KEYS, "{column} refers to nothing", ("column",)),
    "set_null": Kind(BLANKS, "{column} came as NULL", ("column",)),
    "set_default": Kind(BLANKS, "{column} came as a default value", ("column",), ("value",)),
    "scale": Kind(VALUES, "{column} came × {factor}", ("column", "factor")),
    "flip_sign": Kind(VALUES, "{column} came with the other sign", ("column",)),
    "lose_precision": Kind(VALUES, "{column} came rounded", ("column",), ("digits",)),
    "freeze": Kind(VALUES, "{column} stayed at the last period's value", ("column", "period"), ("entity",)),
    "swap_columns": Kind(VALUES, "{column} and {other} changed places", ("column", "other")),
    "new_category": Kind(SPELLING, "{column} came with a new value", ("column",), ("value",)),
    "respell": Kind(SPELLING, "{column} came in another case", ("column",)),
    "add_whitespace": Kind(SPELLING, "{column} came with a trailing space", ("column",)),
    "truncate_text": Kind(SPELLING, "{column} came cut short", ("column", "length")),
    "garble_encoding": Kind(SPELLING, "{column} came in the wrong encoding", ("column",)),
    "shift_time": Kind(TIMES, "{column} came shifted by {hours} hours", ("column", "hours")),
    "swap_day_month": Kind(TIMES, "{column} came with day and month swapped", ("column",)),
    "rename_column": Kind(SCHEMA, "{column} came as {to}", ("column", "to")),
    "drop_column": Kind(SCHEMA, "{column} was left out", ("column",)),
    "retype": Kind(SCHEMA, "{column} came as {to}", ("column", "to")),
    "sql": Kind(OWN, "your SQL changed the rows", ("sql",)),
}
