format: 1
suites: [standard, flawed, hardened]
ignore: bookkeeping
served: [rpt_region_mean]

inputs:
  meter_readings: {key: [subscriber, period], period: period, entity: subscriber}

faults:
  - name: late_arrival
    input: meter_readings
    kind: drop_rows
    where: period = '2026-07' and subscriber <= 'A040'

  - name: duplicated
    input: meter_readings
    kind: duplicate_rows
    where: period = '2026-07' and subscriber <= 'A060'

  - name: schema_changed
    input: meter_readings
    kind: rename_column
    column: index
    to: index_value
    where: period = '2026-07'

  # Litres, still labelled m3.
  - name: unit_changed
    input: meter_readings
    kind: scale
    column: index
    factor: 1000
    where: period = '2026-07'

  - name: missing_partition
    input: meter_readings
    kind: drop_rows
    where: period = '2026-07' and region = 'kuzey'

  - name: type_drift
    input: meter_readings
    kind: retype
    column: index
    to: varchar
    where: period = '2026-07'
