# The rules of consumption, one test each. Expected numbers have four decimals, since on PostgreSQL dbt compares text.
unit_tests:
  - name: use_is_spread_over_the_days_between_two_reads
    model: fct_consumption
    overrides: &two_months_apart_at_most
      macros: {is_incremental: false}
      vars: &vars {meter_source: sample, max_gap_months: 2, hold_doubtful_reads: false}
    given:
      - input: ref('int_readings_deduped')
        format: csv
        rows: |
          subscriber,counter_id,read_day,base_index,is_usage
          two months,a,2026-05-15,100,false
          two months,a,2026-07-15,161,false
          new year,b,2026-12-31,100,false
          new year,b,2027-01-31,112,false
          one read,c,2026-07-31,100,false
    expect:
      format: csv
      rows: |
        subscriber,period,consumption,meter_days
        two months,2026-05,16.0000,16
        two months,2026-06,30.0000,30
        two months,2026-07,15.0000,15
        new year,2027-01,12.0000,31

  - name: the_months_of_a_step_add_up_to_it_exactly
    model: fct_consumption
    overrides: *two_months_apart_at_most
    given:
      - input: ref('int_readings_deduped')
        format: csv
        rows: |
          subscriber,counter_id,read_day,base_index,is_usage
          thirds,a,2026-06-29,0,false
          thirds,a,2026-08-01,1,false
    expect:
      format: csv
      rows: |
        period,consumption
        2026-06,0.0303
        2026-07,0.9394
        2026-08,0.0303

  - name: reads_that_are_too_far_apart_give_no_use
    model: fct_consumption
    overrides: *two_months_apart_at_most
    given:
      - input: ref('int_readings_deduped')
        format: csv
        rows: |
          subscriber,counter_id,read_day,base_index,is_usage
          away,a,2026-05-31,100,false
          away,a,2026-08-01,130,false
          away,a,2026-08-31,135,false
    expect:
      format: csv
      rows: |
        period,consumption,meter_days
        2026-08,5.0000,30

  - name: a_blank_multiplier_is_that_of_the_read_before
    model: fct_consumption
    overrides: *two_months_apart_at_most
    given:
      - input: ref('int_readings_deduped')
        format: csv
        rows: |
          subscriber,counter_id,read_day,base_index,is_usage,multiplier
          factory,a,2026-05-31,100,false,40
          factory,a,2026-06-30,110,false,80
          factory,a,2026-07-31,112,false,
    expect:
      format: csv
      rows: |
        period,consumption
        2026-06,800.0000
        2026-07,160.0000

  - name: a_register_rolls_over_past_zero
    model: fct_consumption
    overrides: *two_months_apart_at_most
    given:
      - input: ref('int_readings_deduped')
        format: csv
        rows: |
          subscriber,counter_id,read_day,base_index,is_usage,register_size
          five digits,a,2026-06-30,99990,false,100000
          five digits,a,2026-07-31,15,false,
    expect:
      format: csv
      rows: |
        period,consumption,is_correction
        2026-07,25.0000,false

  - name: the_next_read_corrects_an_estimate
    model: fct_consumption
    overrides: *two_months_apart_at_most
    given:
      - input: ref('int_readings_deduped')
        format: csv
        rows: |
          subscriber,counter_id,read_day,base_index,is_usage,is_estimated,register_size
          too high,a,2026-05-31,100,false,false,
          too high,a,2026-06-30,150,false,true,
          too high,a,2026-07-31,140,false,false,
          past zero,b,2026-06-30,15,false,true,100000
          past zero,b,2026-07-31,99995,false,false,100000
          just right,c,2026-06-30,150,false,true,
          just right,c,2026-07-31,150,false,false,
    expect:
      format: csv
      rows: |
        subscriber,period,consumption,is_estimated,is_correction
        too high,2026-06,50.0000,true,false
        too high,2026-07,-10.0000,false,true
        past zero,2026-07,-20.0000,false,true
        just right,2026-07,0.0000,false,false

  - name: usage_is_its_months_own_or_that_since_the_dated_read_before
    model: fct_consumption
    overrides: *two_months_apart_at_most
    given:
      - input: ref('int_readings_deduped')
        format: csv
        rows: |
          subscriber,counter_id,read_day,base_index,is_usage,read_date
          undated,a,2026-05-31,301,true,
          undated,a,2026-07-31,342,true,
          dated,b,2026-06-20,40,true,2026-06-20
          dated,b,2026-07-20,90,true,2026-07-20
    expect:
      format: csv
      rows: |
        subscriber,period,consumption,meter_days
        undated,2026-05,301.0000,31
        undated,2026-07,342.0000,31
        dated,2026-06,70.0000,30
        dated,2026-07,60.0000,20

  - name: export_counts_against_use_and_is_no_correction
    model: fct_consumption
    overrides: *two_months_apart_at_most
    given:
      - input: ref('int_readings_deduped')
        format: csv
        rows: |
          subscriber,counter_id,read_day,base_index,is_usage,is_net,register_size
          signed usage,a,2026-07-30,9,true,false,
          signed usage,a,2026-07-31,-6,true,false,
          net counter,b,2026-06-30,1000,false,true,
          net counter,b,2026-07-31,880,false,true,
          back past zero,c,2026-06-30,15,false,true,100000
          back past zero,c,2026-07-31,99995,false,true,100000
    expect:
      format: csv
      rows: |
        subscriber,period,consumption,is_correction
        signed usage,2026-07,3.0000,false
        net counter,2026-07,-120.0000,false
        back past zero,2026-07,-20.0000,false

  - name: a_subscribers_counters_add_up_within_a_unit
    model: fct_consumption
    overrides: *two_months_apart_at_most
    given:
      - input: ref('int_readings_deduped')
        format: csv
        rows: |
          subscriber,counter_id,read_day,base_index,is_usage,base_unit,is_estimated
          two rates,day,2026-06-30,20000,false,kWh,false
          two rates,day,2026-07-31,20300,false,kWh,false
          two rates,night,2026-06-30,8000,false,kWh,false
          two rates,night,2026-07-15,8040,false,kWh,false
          two rates,night,2026-07-31,8100,false,kWh,true
          two rates,water,2026-06-30,50,false,m3,false
          two rates,water,2026-07-31,60,false,m3,false
    expect:
      format: csv
      rows: |
        unit,consumption,meters,meter_days,is_estimated
        kWh,400.0000,2,62,true
        m3,10.0000,1,31,false

  - name: use_belongs_to_the_subscriber_and_region_of_the_later_read
    model: fct_consumption
    overrides: *two_months_apart_at_most
    given:
      - input: ref('int_readings_deduped')
        format: csv
        rows: |
          subscriber,counter_id,read_day,base_index,is_usage,region
          leaves,a,2026-06-30,100,false,east
          arrives,a,2026-07-31,131,false,west
    expect:
      format: csv
      rows: |
        subscriber,region,consumption
        arrives,west,31.0000

  - name: the_read_that_closes_a_month_comes_last_in_its_day
    model: fct_consumption
    overrides: *two_months_apart_at_most
    given:
      - input: ref('int_readings_deduped')
        format: csv
        rows: |
          subscriber,counter_id,read_day,base_index,is_usage,read_time,is_net
          exports,a,2026-06-30,100,false,,true
          exports,a,2026-06-30,95,false,24:00:00,true
          exports,a,2026-06-30,110,false,08:00:00,true
          exports,a,2026-07-31,126,false,,true
    expect:
      format: csv
      rows: |
        period,consumption
        2026-06,-15.0000
        2026-07,31.0000

  - name: use_leads_past_a_held_read_and_not_across_a_restart
    model: fct_consumption
    overrides:
      vars: *vars
      macros:
        is_incremental: false
        held_reads: |
          (select *, '' as read_time from (values
            ('typo', 'a', '2026-06', date '2026-06-30', 1300, 'too high', 0),
            ('restart', 'b', '2026-06', date '2026-06-30', 12, null, 1),
            ('restart', 'b', '2026-07', date '2026-07-31', 20, null, 1)
          ) as held (subscriber, counter_id, period, read_day, base_index, held_because, restarts))
    given:
      - input: ref('int_readings_deduped')
        format: csv
        rows: |
          subscriber,counter_id,read_day,base_index,is_usage,period
          typo,a,2026-05-31,100,false,2026-05
          typo,a,2026-06-30,1300,false,2026-06
          typo,a,2026-07-31,161,false,2026-07
          restart,b,2026-05-31,55206,false,2026-05
          restart,b,2026-06-30,12,false,2026-06
          restart,b,2026-07-31,20,false,2026-07
    expect:
      format: csv
      rows: |
        subscriber,period,consumption
        typo,2026-06,30.0000
        typo,2026-07,31.0000
        restart,2026-07,8.0000
