models:
  - name: meter_deliveries
    description: Upstream of meter_readings. One row per delivery and period that it has rows for.
    config:
      meta: {ledger: false}
    columns:
      - name: period
        description: Empty for the rows that have none.
      - name: status
        description: The whole delivery's status, which is `accepted`, `withdrawn`, or `quarantined` past the var `quarantine_share`.
      - name: fingerprint
        description: A checksum of the period's accepted readings, from all deliveries.

  - name: meter_replacements
    description: Upstream of meter_readings. One row per landed reading for which a later delivery has an accepted one.
    config:
      meta: {ledger: false}

  - name: meter_contradictions
    description: Upstream of meter_readings. One row per landed reading for which its own delivery has another value.
    config:
      meta: {ledger: false}
