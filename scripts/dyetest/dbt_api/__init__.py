"""Every use of dbt's Python internals. Only worker processes import this, since dbt's state is global."""
