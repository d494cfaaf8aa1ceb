"""Every use of dbt's Python internals."""
