"""Showing results. Names and values from the project stay text in every format."""
