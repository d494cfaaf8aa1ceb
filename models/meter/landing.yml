sources:
  - name: landing
    description: Where a team puts its own readings. Read when the var `meter_source` is `landing`.
    config:
      enabled: "{{ (target.profile_name == 'dyetest' and var('meter_source', 'sample') == 'landing') | as_bool }}"
    tables:
      - name: meter_readings
        description: >
          One row per reading as it arrived: subscriber, period (YYYY-MM), region, type, index, unit,
          and optionally delivery, a number from 1 that grows with each load.
