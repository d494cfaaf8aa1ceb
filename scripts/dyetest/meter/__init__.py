"""The commands of the meter project."""
