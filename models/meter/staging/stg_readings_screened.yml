models:
  - name: stg_readings_screened
    description: Stage 1, screen. One row per arrived reading whose required fields are present and readable.
    config:
      group: pipeline
      meta: {tier: 2, partition: period, watermark: period}
    columns:
      - name: read_kind
        description: "`actual`, `estimated` or `no_access`, from read_type and the var `read_types`."
      - name: read_day
        description: The read_date, or else the last day of the period. For a counter at 00:00 on the first, the day before.
      - name: read_time
        description: Orders the reads of a read_day. It passes 24:00 on the day that the clocks go back.
      - name: is_net
        description: Its index_kind is `net`, so the counter may run backwards.
      - name: counter_id
        description: The subscriber, meter, register and base unit. Dedupe may link it to another counter.
      - name: base_index
        description: The index in the base unit of the var `units`, as register_size is.

# Expected numbers have four decimals, since on PostgreSQL dbt compares them as text.
unit_tests:
  - name: screen_keeps_only_usable_readings
    model: stg_readings_screened
    overrides:
      macros: {is_incremental: false}
      vars: {meter_source: sample}
    given:
      - {input: ref('meter_deliveries'), rows: []}
      - input: ref('meter_readings')
        format: sql
        rows: |
          select subscriber, period, region, 'home' as type, index, 'm3' as unit, 1 as delivery
          from (values
            ('text', '2026-07', 'north', ' 120.5'),
            ('no number', '2026-07', 'north', 'n/a'),
            ('no index', '2026-07', 'north', null),
            ('blank region', '2026-07', ' ', '120'),
            ('no month', '2026-13', 'north', '120')
          ) as readings (subscriber, period, region, index)
    expect:
      rows:
        - {subscriber: text, index: "120.5000"}
