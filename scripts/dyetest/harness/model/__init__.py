"""The plain data that the rest of the harness passes around."""
