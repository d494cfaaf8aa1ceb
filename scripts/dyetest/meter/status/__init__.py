"""`dyetest status` in the meter project: whether the month can be published."""
