"""The kinds of slip that a mutant makes, and how likely each is. The weights follow bugs in public dbt projects."""

OPERATORS = {
    "drop_condition": 1.0,
    "inner_join": 0.9,
    "drop_key": 0.9,
    "unwrap": 0.8,
    "drop_distinct": 0.8,
    "drop_item": 0.6,
    "drop_branch": 0.6,
    "drop_term": 0.6,
    "reverse_order": 0.6,
    "similar_column": 0.5,
    "other_aggregate": 0.5,
    "move_boundary": 0.5,
    "flip_sign": 0.5,
    "reorder_coalesce": 0.5,
    "scale": 0.4,
    "add_distinct": 0.4,
    "change_case": 0.4,
    "negate": 0.25,
}
