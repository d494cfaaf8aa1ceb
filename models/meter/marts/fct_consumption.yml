models:
  - name: fct_consumption
    description: >
      Stage 3, consumption. One row per subscriber and period that has a reading in that month
      and in the calendar month before.
    config:
      meta: {tier: 2, partition: period, watermark: period}
    columns:
      - name: consumption
        description: This month's index minus the index of the month before, summed over the subscriber's meters.
      - name: unit
        description: The base unit of the var `units`.
      - name: is_correction
        description: It takes back part of an estimate that was too high.

# Expected numbers have four decimals, since on PostgreSQL dbt compares them as text.
unit_tests:
  - name: only_the_calendar_month_before_counts
    model: fct_consumption
    overrides: &on_landing
      macros: {is_incremental: false}
      vars: {meter_source: landing}
    given:
      - input: ref('int_readings_deduped')
        format: csv
        rows: |
          subscriber,period,index,unit
          gap,2026-05,100,m3
          gap,2026-06,110,m3
          gap,2026-08,150,m3
          gap,2026-09,175,m3
          new year,2026-12,100,m3
          new year,2027-01,112,m3
          a year apart,2026-12,100,m3
          a year apart,2026-01,40,m3
    expect:
      rows:
        - {subscriber: gap, period: 2026-06, consumption: "10.0000"}
        - {subscriber: gap, period: 2026-09, consumption: "25.0000"}
        - {subscriber: new year, period: 2027-01, consumption: "12.0000"}

  - name: real_meters
    model: fct_consumption
    overrides: *on_landing
    given:
      - input: ref('int_readings_deduped')
        format: csv
        rows: |
          subscriber,period,index,unit,meter_id,opening_index,digits,read_type
          replaced,2026-06,55206,m3,old,,,
          replaced,2026-07,55210,m3,old,,,
          replaced,2026-07,12,m3,new,0,,
          start unknown,2026-06,55206,m3,old,,,
          start unknown,2026-07,55210,m3,old,,,
          start unknown,2026-07,40012,m3,new,,,
          id since July,2026-06,10,m3,,,,
          id since July,2026-07,15,m3,only,,,
          rolls over,2026-06,99990,m3,,,5,
          rolls over,2026-07,15,m3,,,5,
          dropped digit,2026-06,85010,m3,,,5,
          dropped digit,2026-07,8502,m3,,,5,
          estimated,2026-05,100,m3,,,,actual
          estimated,2026-06,150,m3,,,,estimated
          estimated,2026-07,140,m3,,,,actual
          estimated past zero,2026-06,15,m3,,,5,E
          estimated past zero,2026-07,99995,m3,,,5,A
          litres,2026-06,1,m3,,,,
          litres,2026-07,1500,L,,,,
          other kind,2026-06,1,m3,,,,
          other kind,2026-07,1500,kWh,,,,
    expect:
      format: csv
      rows: |
        subscriber,period,consumption,unit,is_correction
        replaced,2026-07,16.0000,m3,false
        id since July,2026-07,5.0000,m3,false
        rolls over,2026-07,25.0000,m3,false
        estimated,2026-06,50.0000,m3,false
        estimated,2026-07,-10.0000,m3,true
        estimated past zero,2026-07,-20.0000,m3,true
        litres,2026-07,0.5000,m3,false

  - name: a_fall_is_held_back_and_later_months_recover
    model: fct_consumption
    overrides: *on_landing
    given:
      - input: ref('int_readings_deduped')
        format: csv
        rows: |
          subscriber,period,index,unit,read_type
          restarted,2026-06,55206,m3,
          restarted,2026-07,12,m3,
          restarted,2026-08,20,m3,
          misread,2026-06,55206,m3,
          misread,2026-07,12,m3,
          misread,2026-08,55230,m3,
          misread,2026-09,55241,m3,
          behind its last actual,2026-06,100,m3,actual
          behind its last actual,2026-07,150,m3,estimated
          behind its last actual,2026-08,160,m3,estimated
          behind its last actual,2026-09,90,m3,actual
          far below its estimate,2026-06,55206,m3,estimated
          far below its estimate,2026-07,12,m3,actual
          zero for not read,2026-05,55196,m3,
          zero for not read,2026-07,0,m3,
          zero for not read,2026-08,0,m3,
          zero for not read,2026-09,55226,m3,
    expect:
      rows:
        - {subscriber: restarted, period: 2026-08, consumption: "8.0000"}
        - {subscriber: misread, period: 2026-09, consumption: "11.0000"}
        - {subscriber: behind its last actual, period: 2026-07, consumption: "50.0000"}
        - {subscriber: behind its last actual, period: 2026-08, consumption: "10.0000"}
        - {subscriber: zero for not read, period: 2026-08, consumption: "0.0000"}
