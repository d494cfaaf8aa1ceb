models:
  - name: fct_consumption
    description: >
      Stage 3, consumption. One row per subscriber, period, region and unit. The use between two accepted reads of a
      counter is spread evenly over the days between them.
    config:
      meta: {tier: 2, partition: period, watermark: period}
    columns:
      - name: consumption
        description: The month's share of each step from read to read, times the multiplier, over all of the subscriber's meters.
      - name: unit
        description: The base unit of the var `units`.
      - name: is_estimated
        description: One of the steps ends at an estimate.
      - name: is_correction
        description: It takes back part of an estimate that was too high.
      - name: meter_days
        description: The days of the month that reads cover, summed over the meters.

# Expected numbers have four decimals, since on PostgreSQL dbt compares them as text.
unit_tests:
  - name: use_is_spread_over_the_days_between_two_reads
    model: fct_consumption
    overrides:
      macros: {is_incremental: false}
      vars: {meter_source: sample, max_gap_months: 2, hold_doubtful_reads: false}
    given:
      - input: ref('int_readings_deduped')
        format: csv
        rows: |
          subscriber,counter_id,read_day,base_index,register_size,multiplier,is_estimated,is_usage
          two months,a,2026-05-15,100,,,false,false
          two months,a,2026-07-15,161,,,false,false
          too far apart,b,2026-05-31,100,,,false,false
          too far apart,b,2026-08-31,130,,,false,false
          new year,c,2026-12-31,100,,80,false,false
          new year,c,2027-01-31,112,,80,false,false
          rolls over,d,2026-06-30,99990,100000,,false,false
          rolls over,d,2026-07-31,15,100000,,false,false
          estimated past zero,e,2026-06-30,15,100000,,true,false
          estimated past zero,e,2026-07-31,99995,100000,,false,false
          usage,f,2026-07-31,301,,,false,true
    expect:
      format: csv
      rows: |
        subscriber,period,consumption,meter_days,is_correction
        two months,2026-05,16.0000,16,false
        two months,2026-06,30.0000,30,false
        two months,2026-07,15.0000,15,false
        new year,2027-01,960.0000,31,false
        rolls over,2026-07,25.0000,31,false
        estimated past zero,2026-07,-20.0000,31,true
        usage,2026-07,301.0000,31,false
