# What the screen makes of a read's kind, register and time.
unit_tests:
  - name: only_usage_and_net_counters_may_be_negative
    model: stg_readings_screened
    config: &on_the_landing_table
      enabled: "{{ (target.profile_name == 'dyetest' and var('meter_source', 'sample') == 'landing') | as_bool }}"
    overrides: &only_the_built_in_rules
      macros: {is_incremental: false, dyetest.quarantine_checks: []}
      vars:
        units: {kWh: {kwh: 1}}
        meter_contract: {columns: {index: {type: number}, index_kind: {type: text}}}
    given:
      - input: ref('meter_readings')
        format: sql
        rows: |
          select *, '2021-10' as period, 'north' as region, null as type, 'kWh' as unit, null as read_date,
          null as read_time, null as read_offset, null as meter_id, null as register, null as digits,
          null as read_type, null as multiplier, null as source_file, null as source_line, '' as unreadable,
          1 as delivery, 0 as fingerprint, true as is_accepted, true as is_current
          from (values
            ('counter', null, -6),
            ('usage', 'usage', -6),
            ('net', ' Net', -6)
          ) as readings (subscriber, index_kind, index)
    expect:
      format: csv
      rows: |
        subscriber,is_usage,is_net
        usage,true,false
        net,false,true

  - name: each_register_is_a_counter_of_its_own
    model: stg_readings_screened
    config: *on_the_landing_table
    overrides: *only_the_built_in_rules
    given:
      - input: ref('meter_readings')
        format: sql
        rows: |
          select *, 'A' as subscriber, '2021-10' as period, 'north' as region, null as type, 100 as index,
          'kWh' as unit, null as read_date, null as read_time, null as read_offset, null as digits, null as read_type,
          null as multiplier, null as index_kind, null as source_file, null as source_line, '' as unreadable,
          1 as delivery, 0 as fingerprint, true as is_accepted, true as is_current
          from (values
            ('K77', 'day'),
            ('K77', 'Night '),
            ('K77', null)
          ) as readings (meter_id, register)
    expect:
      format: csv
      rows: |
        counter_id
        A|K77|kWh|register day
        A|K77|kWh|register night
        A|K77|kWh

  - name: a_counter_at_midnight_on_the_first_closes_the_month_before
    model: stg_readings_screened
    config: *on_the_landing_table
    overrides: *only_the_built_in_rules
    given:
      - input: ref('meter_readings')
        format: sql
        rows: |
          select *, '2021-10' as period, 'north' as region, null as type, 100 as index, 'kWh' as unit,
          null as read_offset, null as meter_id, null as register, null as digits, null as read_type,
          null as multiplier, null as source_file, null as source_line, '' as unreadable, 1 as delivery,
          0 as fingerprint, true as is_accepted, true as is_current
          from (values
            ('closes', null, date '2021-10-01', '00:00:00'),
            ('usage', 'usage', date '2021-10-01', '00:00:00'),
            ('no time', null, date '2021-10-01', null),
            ('later', null, date '2021-10-01', '00:15:00'),
            ('the second', null, date '2021-10-02', '00:00:00')
          ) as readings (subscriber, index_kind, read_date, read_time)
    expect:
      format: csv
      rows: |
        subscriber,read_day,read_time
        closes,2021-09-30,24:00:00
        usage,2021-10-01,00:00:00
        no time,2021-10-01,
        later,2021-10-01,00:15:00
        the second,2021-10-02,00:00:00

  - name: the_hour_that_comes_twice_is_two_hours_in_order
    model: stg_readings_screened
    config: *on_the_landing_table
    overrides: *only_the_built_in_rules
    given:
      - input: ref('meter_readings')
        format: sql
        rows: |
          select *, '2021-10' as period, 'north' as region, null as type, 100 as index, 'kWh' as unit,
          null as meter_id, null as register, null as digits, null as read_type, null as multiplier,
          null as index_kind, null as source_file, '' as unreadable, 1 as delivery, 0 as fingerprint,
          true as is_accepted, true as is_current
          from (values
            (1, 'London', date '2021-10-31', '01:30:00', '+01:00'),
            (2, 'London', date '2021-10-31', '01:30:00', '+00:00'),
            (3, 'London', date '2021-10-31', '23:00:00', '+00:00'),
            (4, 'London', date '2021-11-01', '00:00:00', '+00:00'),
            (5, 'London', date '2021-11-01', '01:30:00', '+00:00'),
            (6, 'Halifax', date '2021-11-07', '01:15:00', '-03:00'),
            (7, 'Halifax', date '2021-11-07', '01:15:00', '-04:00')
          ) as readings (source_line, subscriber, read_date, read_time, read_offset)
    expect:
      format: csv
      rows: |
        source_line,read_time
        1,01:30:00
        2,02:30:00
        3,24:00:00
        4,25:00:00
        5,01:30:00
        6,01:15:00
        7,02:15:00
