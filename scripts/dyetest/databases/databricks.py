"""Databricks, where it differs from Spark."""

from dyetest.databases.spark import Spark

_READS_ROWS = ("SELECT", "ALL PRIVILEGES")


class Databricks(Spark):
    def _readers(self, schema: str) -> list[str]:
        """These are inherited from the catalog, so they can't be revoked on the schema."""
        ((own,),) = self.fetch("select current_user()")
        grants = self.fetch(f"show grants on schema {self._relation(schema)}")
        return sorted({who for who, action, *_ in grants if action.replace("_", " ") in _READS_ROWS} - {own})
