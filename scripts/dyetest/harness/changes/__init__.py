"""What a fault or a benign change does to an input."""
