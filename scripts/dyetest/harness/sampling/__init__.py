"""Choosing a sample of large inputs that keeps their joins, and finding out what it can't speak for."""
