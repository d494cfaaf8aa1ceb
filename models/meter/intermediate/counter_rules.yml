# Which reads form one counter, and when it is in service.
unit_tests:
  - name: a_meter_is_handed_over_unless_several_have_its_id_at_once
    model: int_handovers
    config: &on_the_landing_table
      enabled: "{{ (target.profile_name == 'dyetest' and var('meter_source', 'sample') == 'landing') | as_bool }}"
    given:
      - input: ref('stg_readings_screened')
        format: csv
        rows: |
          counter_id,subscriber,meter_id,read_day,base_index,delivery,read_kind,base_unit,is_current,is_usage
          moves out,A,M1,2026-04-30,100,1,actual,m3,true,false
          moves out,A,M1,2026-05-10,110,1,actual,m3,true,false
          moves in,B,M1,2026-05-10,110,2,actual,m3,true,false
          moves in,B,M1,2026-05-31,130,2,actual,m3,true,false
          wrong account,C,M2,2026-04-30,100,1,actual,m3,true,false
          right account,D,M2,2026-04-30,100,2,actual,m3,true,false
          at once,E,MAIN,2026-04-30,100,1,actual,m3,true,false
          at once,E,MAIN,2026-05-31,130,1,actual,m3,true,false
          in between,F,MAIN,2026-05-15,115,1,actual,m3,true,false
          same day,G,1,2026-04-30,100,1,actual,m3,true,false
          same day and other index,H,1,2026-04-30,700,1,actual,m3,true,false
          read,I,M3,2026-04-30,100,1,actual,m3,true,false
          not read,J,M3,2026-05-31,0,1,no_access,m3,true,false
          replaced read,K,M3,2026-06-30,160,1,actual,m3,false,false
          usage,L,M3,2026-07-31,30,1,actual,m3,true,true
    expect:
      format: csv
      rows: |
        counter_id,read_day,linked_counter_id,is_resent
        moves in,2026-05-10,moves out,true
        moves in,2026-05-31,moves out,false
        wrong account,2026-04-30,right account,true

  - name: a_blank_meter_id_continues_the_only_meter_of_its_day
    model: int_counter_links
    config: *on_the_landing_table
    given:
      - input: ref('stg_readings_screened')
        format: csv
        rows: |
          subscriber,counter_id,meter_id,read_day,base_index,read_kind,base_unit,is_current,is_usage
          A,only meter,M,2026-04-30,0,actual,m3,true,false
          A,after it,,2026-05-31,30,actual,m3,true,false
          A,other unit,,2026-05-31,30,actual,kWh,true,false
          A,usage,,2026-05-31,30,actual,m3,true,true
          B,before ids came,,2026-03-31,70,actual,m3,true,false
          B,running meter,M,2026-04-30,0,no_access,m3,true,false
          B,running meter,M,2026-05-31,130,actual,m3,true,false
          C,before a new meter,,2026-03-31,70,actual,m3,true,false
          C,meter from zero,M,2026-04-30,0,actual,m3,true,false
          C,meter from zero,M,2026-05-31,30,actual,m3,true,false
          D,one of two,M,2026-04-30,100,actual,m3,true,false
          D,the other,N,2026-04-30,500,actual,m3,true,false
          D,either,,2026-05-31,130,actual,m3,true,false
          E,old meter,M,2026-02-28,100,actual,m3,true,false
          E,before the swap,,2026-03-31,130,actual,m3,true,false
          E,new meter,N,2026-04-30,5,actual,m3,true,false
          E,after the swap,,2026-05-31,30,actual,m3,true,false
          F,tenant,M,2026-04-30,100,actual,m3,true,false
          F,blank of the tenant,,2026-05-31,130,actual,m3,true,false
      - input: ref('int_handovers')
        rows:
          - {counter_id: tenant, linked_counter_id: first tenant}
    expect:
      format: csv
      rows: |
        counter_id,linked_counter_id
        after it,only meter
        before ids came,running meter
        before the swap,old meter
        after the swap,new meter
        tenant,first tenant
        blank of the tenant,first tenant

  - name: a_meter_is_in_service_until_replaced_handed_on_or_silent
    model: int_counters_in_service
    overrides:
      vars: {silent_months: 3}
      macros:
        counter_links: >-
          (select 'blank' as counter_id, date '2026-06-30' as read_day, 'visited with no id' as linked_counter_id
          union all select 'visited', date '2026-05-31', 'another')
    given:
      - input: ref('int_readings_deduped')
        format: csv
        rows: |
          counter_id,subscriber,read_day,base_index,is_usage
          running,A,2026-05-15,100,false
          running,A,2026-06-15,130,false
          added beside it,A,2026-05-20,5,false
          from zero,B,2026-05-15,0,false
          from zero,B,2026-06-15,30,false
          usage,C,2026-05-31,30,true
          old meter,D,2026-04-30,100,false
          old meter,D,2026-05-10,110,false
          new meter,D,2026-05-10,5,false
          handed on,E,2026-04-30,100,false
          handed on,E,2026-05-10,110,false
          handed on,F,2026-05-31,130,false
          visited,G,2026-04-30,100,false
          visited with no id,H,2026-04-30,100,false
      - input: ref('stg_readings_screened')
        format: csv
        rows: |
          counter_id,subscriber,read_day,read_kind,is_current
          visited,G,2026-06-30,no_access,true
          visited,G,2026-07-31,no_access,false
          visited,G,2026-08-31,estimated,true
          blank,H,2026-06-30,no_access,true
    expect:
      format: csv
      rows: |
        counter_id,subscriber,after_day,until_day,is_retired
        running,A,2026-04-30,2026-09-30,false
        added beside it,A,2026-05-20,2026-08-31,false
        from zero,B,2026-05-15,2026-09-30,false
        usage,C,2026-04-30,2026-08-31,false
        old meter,D,2026-04-30,2026-05-10,true
        new meter,D,2026-05-10,2026-08-31,false
        handed on,E,2026-04-30,2026-05-10,true
        handed on,F,2026-05-10,2026-08-31,false
        visited,G,2026-04-30,2026-09-30,false
        visited with no id,H,2026-04-30,2026-09-30,false
