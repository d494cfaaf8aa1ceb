models:
  - name: int_readings_deduped
    description: >
      Stage 2, dedupe. One row per subscriber and period (and meter, where it has several): the month's last read,
      from the latest delivery that has it.
    config:
      group: pipeline
      meta: {tier: 2, partition: period, watermark: period}
    columns:
      - name: opening_index
        description: Where a meter with an id started this month, if that was read too.
      - name: meters_in_use
        description: How many of the subscriber's meters are due next month. One that starts takes another's place.

unit_tests:
  - name: a_correction_replaces_what_it_corrects
    model: int_readings_deduped
    overrides: &whole
      macros: {is_incremental: false}
    given:
      - input: ref('stg_readings_screened')
        rows:
          - {subscriber: A, period: 2026-06, index: 100, delivery: 1}
          - {subscriber: A, period: 2026-07, index: 900, delivery: 1}
          - {subscriber: A, period: 2026-07, index: 130, delivery: 2}
    expect:
      rows:
        - {period: 2026-06, index: 100, delivery: 1}
        - {period: 2026-07, index: 130, delivery: 2}

  - name: the_last_read_of_each_meter_stands
    model: int_readings_deduped
    overrides: *whole
    given:
      - input: ref('stg_readings_screened')
        rows:
          - {subscriber: read twice, period: 2026-07, read_date: 2026-07-31, index: 131, delivery: 1}
          - {subscriber: read twice, period: 2026-07, read_date: 2026-07-10, index: 110, delivery: 2}
          - {subscriber: replaced, period: 2026-07, meter_id: old, read_date: 2026-07-10, index: 55210}
          - {subscriber: replaced, period: 2026-07, meter_id: new, read_date: 2026-07-10, index: 0}
          - {subscriber: replaced, period: 2026-07, meter_id: new, read_date: 2026-07-31, index: 12}
    expect:
      rows:
        - {subscriber: read twice, index: 131, opening_index: null}
        - {subscriber: replaced, index: 55210, opening_index: null}
        - {subscriber: replaced, index: 12, opening_index: 0}
