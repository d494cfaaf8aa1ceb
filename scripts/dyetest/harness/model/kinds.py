"""The catalogue of faults: what each kind takes, and what it stands for."""

from dataclasses import dataclass

OFTEN, SOMETIMES, SELDOM = 1.0, 0.7, 0.4
"""How often a kind really happens. docs/verdicts.md says where that comes from."""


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
    frequency: float = SOMETIMES


LOST = Gap("lost rows", "completeness")
OUTAGE = Gap("one group's rows stop", "completeness")
LATE = Gap("late data", "timeliness")
REPEATED = Gap("repeated rows", "uniqueness")
KEYS = Gap("keys that stop matching", "consistency")
BLANKS = Gap("missing values", "completeness")
VALUES = Gap("wrong values", "consistency")
SPELLING = Gap("altered text", "validity")
TIMES = Gap("wrong dates", "validity")
SCHEMA = Gap("a changed schema", "validity")
OWN = Gap("your own fault", "other")

BENIGN_CHANGES = ("new_period", "retention", "new_entity", "new_column", "row_order", "updated_rows")
KEY_FORMATS = ("upper", "lower", "padded", "unpadded", "prefixed", "shortened")
TIME_FORMATS = ("month_first", "day_first", "epoch", "iso")

KINDS = {
    "drop_rows": Kind(LOST, "rows were lost", optional=("cascade",)),
    "drop_partition": Kind(OUTAGE, "a partition was lost", ("where",), ("cascade",), frequency=OFTEN),
    "drop_period": Kind(LOST, "a whole period was lost", ("where",), ("cascade",), frequency=OFTEN),
    "empty_load": Kind(LOST, "the load was empty", optional=("cascade",), frequency=OFTEN),
    "late_rows": Kind(LATE, "rows arrived late", ("where",), ("cascade",), frequency=OFTEN),
    "stale": Kind(LATE, "the newest period never arrived", optional=("period", "cascade"), frequency=OFTEN),
    "duplicate_rows": Kind(REPEATED, "rows were duplicated", frequency=OFTEN),
    "resend_changed": Kind(REPEATED, "rows were sent again with a different {column}", ("column",)),
    "replay_rows": Kind(REPEATED, "old rows were sent again under a new date", ("period", "where")),
    "reformat_key": Kind(KEYS, "{column} was reformatted ({to})", ("column", "to"), ("resend",)),
    "orphan": Kind(KEYS, "{column} pointed to a row that does not exist", ("column",)),
    "set_null": Kind(BLANKS, "{column} was set to NULL", ("column",)),
    "set_default": Kind(BLANKS, "{column} was set to a default value", ("column",), ("value",)),
    "set_constant": Kind(VALUES, "{column} was set to {value}", ("column", "value")),
    "scale": Kind(
        VALUES, "{column} was multiplied by {factor}", ("column", "factor"), ("also", "digits"), frequency=OFTEN
    ),
    "flip_sign": Kind(VALUES, "{column} had its sign flipped", ("column",)),
    "lose_precision": Kind(VALUES, "{column} was rounded", ("column",), ("digits",), frequency=SELDOM),
    "freeze": Kind(VALUES, "{column} was stuck at the previous period's value", ("column", "period"), ("entity",)),
    "swap_columns": Kind(VALUES, "{column} and {other} were swapped", ("column", "other")),
    "copy_column": Kind(VALUES, "{column} was overwritten with {other}", ("column", "other")),
    "displace": Kind(VALUES, "{column} held the value of another row", ("column",), frequency=SELDOM),
    "stuck_value": Kind(VALUES, "{column} was stuck at an outdated value", ("column",)),
    "miss_deletes": Kind(VALUES, "{column} was not set for rows that were deleted", ("column",)),
    "running_total": Kind(VALUES, "{column} came as a running total", ("column", "period"), ("entity",), SELDOM),
    "reuse_key": Kind(REPEATED, "{column} was that of another row", ("column",), frequency=SELDOM),
    "rename_entity": Kind(KEYS, "{column} came under a new name", ("column",), ("to",), frequency=SELDOM),
    "new_category": Kind(SPELLING, "{column} had a value never seen before", ("column",), ("value",)),
    "respell": Kind(SPELLING, "{column} had its letter case changed", ("column",), frequency=SELDOM),
    "add_whitespace": Kind(SPELLING, "{column} had a trailing space added", ("column",), frequency=SELDOM),
    "truncate_text": Kind(SPELLING, "{column} was truncated", ("column", "length"), frequency=SELDOM),
    "garble_encoding": Kind(SPELLING, "{column} was read in the wrong encoding", ("column",)),
    "shift_time": Kind(TIMES, "{column} was shifted by {hours} hours", ("column", "hours")),
    "shift_date": Kind(TIMES, "{column} was moved by {days} days", ("column", "days"), frequency=SELDOM),
    "reformat_time": Kind(TIMES, "{column} came in another date format ({to})", ("column", "to")),
    "swap_day_month": Kind(TIMES, "{column} had its day and month swapped", ("column",), frequency=SELDOM),
    "rename_column": Kind(SCHEMA, "{column} was renamed to {to}", ("column", "to"), frequency=OFTEN),
    "drop_column": Kind(SCHEMA, "the column {column} was dropped", ("column",)),
    "retype": Kind(SCHEMA, "{column} changed type to {to}", ("column", "to"), frequency=SELDOM),
    "repeat_header": Kind(SCHEMA, "the header came again among the rows", frequency=SELDOM),
    "shift_columns": Kind(
        SCHEMA, "the values from {column} on moved one column to the right", ("column",), frequency=SELDOM
    ),
    "sql": Kind(OWN, "your SQL changed the rows", ("sql",)),
}
