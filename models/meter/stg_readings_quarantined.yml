models:
  - name: stg_readings_quarantined
    description: Beside the screen. One row per arrived reading that the screen rejects, as it came.
    columns:
      - name: reason
        description: The first rule that the row breaks.

unit_tests:
  - name: quarantine_says_why
    model: stg_readings_quarantined
    given:
      - input: ref('meter_readings')
        format: sql
        rows: |
          select subscriber, period, region, 'home' as type, index, 'm3' as unit, 1 as delivery
          from (values
            ('text', '2026-07', 'north', '120'),
            ('no number', '2026-07', 'north', 'n/a'),
            ('no index', '2026-07', 'north', null),
            ('blank region', '2026-07', ' ', '120'),
            ('no month', '2026-13', 'north', '120')
          ) as readings (subscriber, period, region, index)
    expect:
      rows:
        - {subscriber: no number, reason: index is not a number}
        - {subscriber: no index, reason: index is missing}
        - {subscriber: blank region, reason: region is missing}
        - {subscriber: no month, reason: period is not a month (YYYY-MM)}
