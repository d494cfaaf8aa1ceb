"""What `dyetest incremental` must find in the project `loaded_bit_by_bit`."""

from support import TESTS

CAUSES = {
    "boundary_twice": ("boundary is read twice", ">="),
    "by_header_time": ("skips new rows", "where"),
    "coarse_key": ("key is too coarse", "unique_key"),
    "fanned_out": ("key is too coarse", "unique_key"),
    "filled_forward": ("window sees only the rows of the batch", "lag("),
    "first_orders": ("window sees only the rows of the batch", "row_number"),
    "late_pings": ("skips new rows", "where"),
    "lifetime_totals": ("gives NULL for spent", "earlier.spent"),
    "margin_ahead": ("skips new rows", "+ interval"),
    "member_history": ("several rows for one key", "unique_key"),
    "null_key": ("key can be NULL", "unique_key"),
    "part_of_a_day": ("part of a day", "where"),
    "rest_of_the_day": ("skips the rest of a day", "where"),
    "since_yesterday": ("counts back from today", "current_date"),
    "weeks_by_day": ("part of a day or period", "where"),
}
"""For each unsound model, words of its cause, and text on the line to look at."""
SOUND = ["ticket_history", *(file.stem for file in (TESTS / "projects/loaded_bit_by_bit/models/sound").iterdir())]
