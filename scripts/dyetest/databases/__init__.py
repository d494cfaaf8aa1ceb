"""One interface to a database, and one file for each database."""
