"""The commands that read the ledger and the lineage. Their SQL is in macros/ledger/ and macros/meter/."""
