"""Running one experiment. Both engines return the same plain records."""
