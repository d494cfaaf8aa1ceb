"""Five operations on any dataset: profile, validate, monitor, trend and anomalies."""
