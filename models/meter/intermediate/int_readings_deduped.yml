models:
  - name: int_readings_deduped
    description: Stage 2, dedupe. One row per counter and read, from the latest delivery that has it.
    config:
      group: pipeline
      meta: {tier: 2, partition: period, watermark: period}
    columns:
      - name: counter_id
        description: The counter, named by its first subscriber, its meter and its base unit.
      - name: opening_index
        description: Where a meter with an id started this month, if that was read too.
      - name: meters_in_use
        description: How many of the subscriber's meters were read this month, leaving out those that started in it.

unit_tests:
  - name: corrections_and_actual_reads_stand
    model: int_readings_deduped
    overrides:
      macros: {is_incremental: false}
      vars: {meter_source: sample}
    given:
      - input: ref('stg_readings_screened')
        format: csv
        rows: |
          subscriber,counter_id,period,read_day,index,delivery,read_kind,is_current
          corrected,a,2026-07,2026-07-31,900,1,actual,true
          corrected,a,2026-07,2026-07-31,130,2,actual,true
          read twice,b,2026-07,2026-07-31,131,1,actual,true
          read twice,b,2026-07,2026-07-10,110,2,actual,true
          estimated,c,2026-07,2026-07-29,141,1,actual,true
          estimated,c,2026-07,2026-07-31,171,2,estimated,true
          nobody home,d,2026-07,2026-07-31,0,1,no_access,true
    expect:
      rows:
        - {subscriber: corrected, index: 130}
        - {subscriber: read twice, index: 110}
        - {subscriber: read twice, index: 131}
        - {subscriber: estimated, index: 141}

  - name: a_meter_that_starts_in_the_month_is_not_a_second_one
    model: int_readings_deduped
    overrides:
      macros: {is_incremental: false}
      vars: {meter_source: sample}
    given:
      - input: ref('stg_readings_screened')
        format: csv
        rows: |
          subscriber,counter_id,meter_id,period,read_day,index,delivery,read_kind,is_current
          exchanged,a,old,2026-07,2026-07-10,500,1,actual,true
          exchanged,b,new,2026-07,2026-07-10,0,1,actual,true
          exchanged,b,new,2026-07,2026-07-31,30,1,actual,true
          two meters,c,house,2026-07,2026-07-31,700,1,actual,true
          two meters,d,barn,2026-07,2026-07-31,80,1,actual,true
    expect:
      rows:
        - {subscriber: exchanged, index: 500, meters_in_use: 1}
        - {subscriber: exchanged, index: 0, meters_in_use: 1}
        - {subscriber: exchanged, index: 30, meters_in_use: 1}
        - {subscriber: two meters, index: 700, meters_in_use: 2}
        - {subscriber: two meters, index: 80, meters_in_use: 2}
