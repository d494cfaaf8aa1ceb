"""`dyetest init --upgrade`: a project that an earlier release wrote gets today's models, and keeps its own edits."""
