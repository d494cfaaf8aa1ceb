"""`dyetest status`: what the ledger says now."""
