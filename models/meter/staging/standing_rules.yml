unit_tests:
  - name: a_row_stands_unless_withdrawn_rejected_or_replaced
    model: meter_readings
    config:
      enabled: "{{ (target.profile_name == 'dyetest' and var('meter_source', 'sample') == 'landing') | as_bool }}"
    overrides:
      macros:
        reading_key: subscriber
        rejected_for: problem
        arrived_readings: |
          select * from (values
            (1, '2026-04', 'replaced', null),
            (1, '2026-04', 'kept', null),
            (1, '2026-05', 'contradicted', null),
            (1, '2026-05', 'beside a rejected row', null),
            (1, null, 'rejected', 'no period'),
            (2, '2026-04', 'replaces', null),
            (3, '2026-04', 'withdrawn', null),
            (4, '2026-04', 'quarantined whole', null)
          ) as readings (delivery, period, subscriber, problem)
        delivered_parts: |
          select *, 0 as fingerprint from (values
            (1, '2026-04', 'accepted', 0),
            (1, '2026-05', 'accepted', 1),
            (1, '', 'accepted', 1),
            (2, '2026-04', 'accepted', 0),
            (3, '2026-04', 'withdrawn', 0),
            (4, '2026-04', 'quarantined', 0)
          ) as parts (delivery, period, status, rejected_rows)
    given:
      - input: ref('meter_replacements')
        rows:
          - {delivery: 1, reading_key: replaced}
          - {delivery: 1, reading_key: replaces}
          - {delivery: 2, reading_key: kept}
      - input: ref('meter_contradictions')
        rows:
          - {delivery: 1, reading_key: contradicted}
          - {delivery: 2, reading_key: kept}
    expect:
      format: csv
      rows: |
        subscriber,is_accepted,is_current
        replaced,true,false
        kept,true,true
        contradicted,false,true
        beside a rejected row,true,true
        rejected,false,true
        replaces,true,true
        quarantined whole,false,true

  - name: two_values_for_a_read_contradict_but_for_a_new_meters_zero
    model: meter_contradictions
    config:
      enabled: "{{ (target.profile_name == 'dyetest' and var('meter_source', 'sample') == 'landing') | as_bool }}"
    overrides:
      macros:
        reading_key: subscriber
        rejected_for: cast(null as integer)
        read_kind: read_type
        arrived_readings: |
          select
            *, 1 as delivery, '2026-04' as period, 'm3' as unit, 'North' as region, 1 as multiplier,
            'counter' as index_kind, 'day' as register, '2026-04-30' as read_date, '12:00' as read_time,
            0 as read_offset, 'actual' as read_type
          from (values
            ('two values', 'a', 10),
            ('two values', 'a', 20),
            ('a copy', 'b', 10),
            ('a copy', 'b', 10),
            ('a new meter', 'c', 0),
            ('a new meter', 'c', 10),
            ('a zero without a meter', null, 0),
            ('a zero without a meter', null, 10)
          ) as readings (subscriber, meter_id, index)
    given: []
    expect:
      rows:
        - {reading_key: two values}
        - {reading_key: a zero without a meter}
