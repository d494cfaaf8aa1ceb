"""The kinds of fault, and the SQL that makes each from a clean input."""
