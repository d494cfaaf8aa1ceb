"""`dyetest load`: from a supplier's files to the landing table."""
