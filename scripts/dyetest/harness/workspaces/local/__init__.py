"""The local engine: a server project's SQL, transpiled and run in DuckDB."""
