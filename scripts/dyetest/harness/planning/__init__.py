"""Choosing the faults and benign changes that a run tries."""
