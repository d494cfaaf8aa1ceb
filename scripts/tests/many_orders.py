"""Faults in the project `many_orders` on which a sample alone would give a wrong verdict."""

from dyetest.harness.model.kinds import BENIGN_CHANGES

NO_BENIGN = {f"raw.{name}": {"skip_benign": list(BENIGN_CHANGES)} for name in ("customers", "orders", "items")}
_A_DAY = "cast(ordered_at as date) = '2025-02-10'"


def _fault(name, table, kind, where, **more):
    return {"name": name, "input": f"raw.{table}", "kind": kind, "where": where, **more}


BY_HAND = [
    _fault("a_thin_day", "orders", "drop_rows", f"{_A_DAY} and id % 4 = 0", cascade=True),
    _fault("one_lost_order", "orders", "drop_rows", "id = 12345", cascade=True),
    _fault("one_amount_doubled", "orders", "scale", "id = 12346", column="amount", factor=2),
    _fault("three_wild_amounts", "orders", "scale", "id in (20, 20021, 29999)", column="amount", factor=1000),
    _fault("amounts_halved", "orders", "scale", "id % 2 = 0", column="amount", factor=0.5),
    _fault("one_lost_customer", "customers", "drop_rows", "id = 500", cascade=True),
    _fault("many_blank_quantities", "items", "set_null", "id % 71 = 2", column="quantity"),
    _fault("another_customer", "orders", "set_constant", "id = 777", column="customer_id", value="42"),
    _fault("no_such_order", "orders", "drop_rows", "id = -1"),
]
ON_ALL_ROWS = {
    "a_thin_day": ("caught", "days_have_their_volume", 1),
    "one_lost_order": ("missed", None, None),
    "one_amount_doubled": ("missed", None, None),
    "three_wild_amounts": ("caught", "amounts_are_plausible", 1),
    "amounts_halved": ("caught", "revenue_has_a_floor", 2),
    "one_lost_customer": ("caught", "customers_are_all_there", 1),
    "many_blank_quantities": ("caught", "few_quantities_are_missing", 1),
    "another_customer": ("missed", None, None),
    "no_such_order": ("not_injected", None, None),
}
