"""The order of a run's steps, and the worker processes that carry them out."""
