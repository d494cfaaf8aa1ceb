"""Running a change: by replaying compiled SQL where that gives dbt's answer, and else with dbt."""
