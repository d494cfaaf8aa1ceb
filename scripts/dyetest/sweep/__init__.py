"""Planning faults and benign changes from the data, with no configuration."""
