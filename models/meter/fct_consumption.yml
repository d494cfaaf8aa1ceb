models:
  - name: fct_consumption
    description: >
      Stage 3, consumption. One row per subscriber and period that has a reading in that month
      and in the calendar month before.
    columns:
      - name: consumption
        description: This month's index minus the index of the month before.

unit_tests:
  - name: a_gap_month_costs_two_rows
    model: fct_consumption
    given:
      - input: ref('int_readings_deduped')
        rows:
          - {subscriber: A, period: 2026-05, index: 100}
          - {subscriber: A, period: 2026-06, index: 110}
          - {subscriber: A, period: 2026-08, index: 150}
          - {subscriber: A, period: 2026-09, index: 175}
    expect:
      rows:
        - {period: 2026-06, consumption: 10}
        - {period: 2026-09, consumption: 25}

  - name: january_follows_december
    model: fct_consumption
    given:
      - input: ref('int_readings_deduped')
        rows:
          - {subscriber: A, period: 2026-12, index: 100}
          - {subscriber: A, period: 2027-01, index: 112}
          - {subscriber: B, period: 2026-12, index: 100}
          - {subscriber: B, period: 2026-01, index: 40}
    expect:
      rows:
        - {subscriber: A, period: 2027-01, consumption: 12}

  - name: an_index_as_text_is_read_as_a_number
    model: fct_consumption
    given:
      - input: ref('int_readings_deduped')
        format: sql
        rows: |
          select 'A' as subscriber, period, 'north' as region, index, 'm3' as unit
          from (values ('2026-06', '99'), ('2026-07', ' 101.5')) as readings (period, index)
    expect:
      rows:
        - {period: 2026-07, consumption: 2.5}
