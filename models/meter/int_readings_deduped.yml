models:
  - name: int_readings_deduped
    description: Stage 2, dedupe. One row per subscriber and period, from the latest delivery that has it.

unit_tests:
  - name: a_correction_replaces_what_it_corrects
    model: int_readings_deduped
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
