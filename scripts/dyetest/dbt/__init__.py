"""What every product asks of dbt: read a profile, parse, compile, run a macro."""
