# Expected numbers have all their decimals, since on PostgreSQL dbt compares them as text.
unit_tests:
  - name: coverage_is_the_share_of_meter_days_that_reads_cover
    model: fct_region_summary
    overrides:
      macros: {last_archived_period: "'2026-03'"}
    given:
      - input: ref('fct_consumption')
        format: csv
        rows: |
          region,period,unit,consumption,meter_days,is_estimated
          east,2026-03,m3,10,31,false
          east,2026-04,m3,10,30,false
          east,2026-04,m3,10,30,true
          east,2026-05,m3,10,31,false
          east,2026-04,kWh,7,30,false
          west,2026-04,m3,5,15,false
          north,2026-04,m3,1,30,false
      - input: ref('int_counters_in_service')
        format: csv
        rows: |
          region,unit,after_day,until_day
          east,m3,2026-02-28,2026-07-31
          east,m3,2026-02-28,2026-07-31
          east,m3,2026-03-31,2026-07-31
          east,m3,2026-01-31,2026-03-15
          east,m3,2026-06-30,2026-08-31
          east,kWh,2026-03-31,2026-04-30
          east,kWh,2026-04-10,2026-04-20
          west,m3,2026-04-15,2026-07-31
    expect:
      format: csv
      rows: |
        region,period,unit,consumption,subscribers,estimated_subscribers,share_covered
        east,2026-04,m3,20.0000,2,1,0.6667
        east,2026-05,m3,10.0000,1,0,0.3333
        east,2026-04,kWh,7.0000,1,0,0.7500
        west,2026-04,m3,5.0000,1,0,1.0000
        north,2026-04,m3,1.0000,1,0,1.0000

  - name: the_newest_month_joins_the_mean_once_it_is_half_covered
    model: rpt_region_mean
    # It is off on the demo data, where the walkthrough shows what `dyetest mutate` finds in a model without one.
    config:
      enabled: "{{ (target.profile_name == 'dyetest' and var('meter_source', 'sample') == 'landing') | as_bool }}"
    given:
      - input: ref('fct_region_summary')
        format: csv
        rows: |
          region,unit,period,consumption,share_covered
          east,m3,2026-04,10,0.2
          east,m3,2026-05,10,1
          east,m3,2026-06,40,0.5
          east,kWh,2026-04,100,1
          east,kWh,2026-05,1,0.49
          west,m3,2026-04,10,1
          west,m3,2026-05,1,0.49
    expect:
      format: csv
      rows: |
        region,unit,mean_consumption
        east,m3,20.00
        east,kWh,100.00
        west,m3,10.00
