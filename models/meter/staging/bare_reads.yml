unit_tests:
  - name: a_bare_read_is_a_counter_at_the_end_of_its_month
    model: stg_readings_screened
    overrides:
      macros: {is_incremental: false}
      vars: {meter_source: sample}
    given:
      - input: ref('meter_readings')
        format: sql
        rows: |
          select 'A' as subscriber, '2026-02' as period, 'north' as region, 'home' as type, 120 as index, 'm3' as unit,
          1 as delivery
    expect:
      rows:
        - {read_day: 2026-02-28, is_usage: false, read_kind: actual}
