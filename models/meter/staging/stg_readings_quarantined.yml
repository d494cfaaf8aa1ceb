models:
  - name: stg_readings_quarantined
    description: One row per reading that the screen rejects, as it arrived, until a good one replaces it.
    config:
      group: pipeline
      meta: {ledger: false}
    columns:
      - name: check_name
        description: The first test that the row fails.
      - name: reason
        description: What that test found.

    data_tests:
      - satisfies:
          name: whole_delivery
          arguments: {condition: check_name <> 'whole_delivery'}
          config:
            enabled: "{{ (target.profile_name == 'dyetest' and var('meter_source', 'sample') == 'landing') | as_bool }}"
            severity: warn
            tags: [hardened]
            meta: {action: quarantine, dimension: validity, dataset: meter_readings}

unit_tests:
  - name: quarantine_says_why
    model: stg_readings_quarantined
    overrides:
      vars: {meter_source: sample}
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
        - {subscriber: no number, check_name: readable, reason: index is not a number}
        - {subscriber: no index, check_name: schema, reason: index is missing}
        - {subscriber: blank region, check_name: schema, reason: region is missing}
        - {subscriber: no month, check_name: readable, reason: period is not a month (YYYY-MM)}
