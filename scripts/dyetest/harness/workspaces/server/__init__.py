"""Running on a database server, in scratch schemas. Faults are still made in a local DuckDB."""
