"""The one reader of CSV, xlsx, JSON Lines and Parquet."""
