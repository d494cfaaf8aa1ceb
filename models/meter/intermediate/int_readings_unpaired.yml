models:
  - name: int_readings_unpaired
    description: One row per deduped read that gives no consumption, with the `reason`.
    columns:
      - name: outcome
        description: "`first`, `held` or `lost`, as in meter_steps."
      - name: volume
        description: What the meter counted since the read before, and what is therefore not served.
