"""`dyetest notify`: from the ledger's events to the people who should hear of them."""
