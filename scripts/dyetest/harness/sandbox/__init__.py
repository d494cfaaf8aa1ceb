"""Keeping a run away from the user's database and files."""
