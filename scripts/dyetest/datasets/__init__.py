"""`profile`, `validate`, `monitor`, `trend` and `anomalies`, on a file or a node of a dbt project."""
