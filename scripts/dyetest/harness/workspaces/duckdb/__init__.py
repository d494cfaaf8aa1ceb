"""Running in a private copy of the user's DuckDB files."""
