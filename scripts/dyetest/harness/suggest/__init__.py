"""`dyetest suggest`: tests for the gaps, each tried before it is proposed."""
