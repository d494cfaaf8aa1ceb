format: 1
suites: [standard, flawed, hardened]
ignore: bookkeeping
served: [rpt_region_mean]

inputs:
  meter_readings:
    key: [subscriber, period]
    period: period
    entity: subscriber

faults:
  - name: late_arrival
    input: meter_readings
    kind: drop_rows
    where: period = '2026-07' and subscriber <= 'A040'
    repair_at: meter_readings

  - name: duplicated
    input: meter_readings
    kind: duplicate_rows
    where: period = '2026-07' and subscriber <= 'A060'
    repair_at: int_readings_deduped

  - name: schema_changed
    input: meter_readings
    kind: rename_column
    column: index
    to: index_value
    where: period = '2026-07'
    repair_at: stg_readings_screened

  # Litres, still labelled m3.
  - name: unit_changed
    input: meter_readings
    kind: scale
    column: index
    factor: 1000
    where: period = '2026-07'
    repair_at: meter_readings

  - name: missing_partition
    input: meter_readings
    kind: drop_rows
    where: period = '2026-07' and region = 'kuzey'
    repair_at: meter_readings

  - name: type_drift
    input: meter_readings
    kind: retype
    column: index
    to: varchar
    where: period = '2026-07'
    repair_at: stg_readings_screened
