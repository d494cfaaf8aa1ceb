"""Where a fault's SQL runs: in a copy of a DuckDB file, or in scratch schemas on a server."""
