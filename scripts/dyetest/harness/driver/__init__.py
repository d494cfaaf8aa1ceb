"""A dbt that stays loaded between builds, and whose SQL the harness hears."""
