"""Where SQL runs: in a copy of a DuckDB file, or in scratch schemas on a server. Nothing else knows which."""
