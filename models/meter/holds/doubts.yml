# Which reads wait for the next, and where a counter restarts. Each counter is named for its case, and its reads are
# 30 days apart.
unit_tests:
  - name: a_newest_read_that_falls_or_leaps_waits_for_the_next
    model: int_reads_doubted
    config: &while_reads_are_held
      enabled: "{{ (target.profile_name == 'dyetest' and var('hold_doubtful_reads', var('meter_source', 'sample') == 'landing')) | as_bool }}"
    overrides: &nothing_is_released
      macros: {released_reads: "(select 0 as delivery, 0 as source_line)"}
    given:
      - input: ref('int_reads_unsteady')
        format: csv
        rows: |
          counter_id,read_number,read_day,base_index,is_usage,is_estimated
          falls,1,2026-04-01,1110,false,false
          falls,2,2026-05-01,12,false,false
          doubles at ten times the pace,1,2026-04-01,100,false,false
          doubles at ten times the pace,2,2026-05-01,110,false,false
          doubles at ten times the pace,3,2026-05-31,230,false,false
          only doubles,1,2026-04-01,10,false,false
          only doubles,2,2026-05-01,20,false,false
          only doubles,3,2026-05-31,60,false,false
          only ten times the pace,1,2026-04-01,1000,false,false
          only ten times the pace,2,2026-05-01,1010,false,false
          only ten times the pace,3,2026-05-31,1200,false,false
          a hundred times the pace,1,2026-04-01,5000,false,false
          a hundred times the pace,2,2026-05-01,5010,false,false
          a hundred times the pace,3,2026-05-31,6100,false,false
          500 times the index,1,2026-04-01,10,false,false
          500 times the index,2,2026-05-01,5000,false,false
          barely used,1,2026-04-01,9,false,false
          barely used,2,2026-05-01,5000,false,false
          from zero to 10000,1,2026-04-01,0,false,false
          from zero to 10000,2,2026-05-01,10000,false,false
          from zero to 9999,1,2026-04-01,0,false,false
          from zero to 9999,2,2026-05-01,9999,false,false
          doubles from a standstill,1,2026-04-01,10,false,false
          doubles from a standstill,2,2026-05-01,10,false,false
          doubles from a standstill,3,2026-05-31,30,false,false
      - {input: ref('int_net_reads_doubted'), rows: []}
      - input: ref('int_reads_misread')
        rows: []
    expect:
      format: csv
      rows: |
        counter_id,read_number,held_because,restarted_because,out_of_line
        falls,1,,,
        falls,2,the index fell with no explanation,,lower
        doubles at ten times the pace,1,,,
        doubles at ten times the pace,2,,,
        doubles at ten times the pace,3,the index leapt with no explanation,,higher
        only doubles,1,,,
        only doubles,2,,,
        only doubles,3,,,higher
        only ten times the pace,1,,,
        only ten times the pace,2,,,
        only ten times the pace,3,,,higher
        a hundred times the pace,1,,,
        a hundred times the pace,2,,,
        a hundred times the pace,3,it shows a hundred times the highest use,,higher
        500 times the index,1,,,
        500 times the index,2,the index rose a thousandfold,,higher
        barely used,1,,,
        barely used,2,,,
        from zero to 10000,1,,,
        from zero to 10000,2,the index leapt with no explanation,,higher
        from zero to 9999,1,,,
        from zero to 9999,2,,,
        doubles from a standstill,1,,,
        doubles from a standstill,2,,,
        doubles from a standstill,3,the index leapt with no explanation,,higher

  - name: the_next_read_bears_a_leap_out_or_shows_a_restart
    model: int_reads_doubted
    config: *while_reads_are_held
    overrides: *nothing_is_released
    given:
      - input: ref('int_reads_unsteady')
        format: csv
        rows: |
          counter_id,read_number,read_day,base_index,is_usage,is_estimated,register_size
          burst pipe,1,2026-04-01,55010,false,false,
          burst pipe,2,2026-05-01,55020,false,false,
          burst pipe,3,2026-05-31,60020,false,false,
          burst pipe,4,2026-06-30,60030,false,false,
          rolls over,1,2026-04-01,99990,false,false,100000
          rolls over,2,2026-05-01,15,false,false,
          rolls over,3,2026-05-31,40,false,false,
          new and starts with a rush,1,2026-04-01,0,false,false,
          new and starts with a rush,2,2026-05-01,5000,false,false,
          new and starts with a rush,3,2026-05-31,5010,false,false,
          replaced by a new meter,1,2026-04-01,55206,false,false,
          replaced by a new meter,2,2026-05-01,12,false,false,
          replaced by a new meter,3,2026-05-31,20,false,false,
          replaced by a used meter,1,2026-04-01,1031,false,false,
          replaced by a used meter,2,2026-05-01,1062,false,false,
          replaced by a used meter,3,2026-05-31,55062,false,false,
          replaced by a used meter,4,2026-06-30,55093,false,false,
          replaced after its first read,1,2026-04-01,100,false,false,
          replaced after its first read,2,2026-05-01,5000,false,false,
          replaced after its first read,3,2026-05-31,5010,false,false,
          now in litres,1,2026-04-01,1000,false,false,
          now in litres,2,2026-05-01,1030,false,false,
          now in litres,3,2026-05-31,1060000,false,false,
          now in litres,4,2026-06-30,1090000,false,false,
          no longer in litres,1,2026-04-01,100000,false,false,
          no longer in litres,2,2026-05-01,130000,false,false,
          no longer in litres,3,2026-05-31,160,false,false,
          no longer in litres,4,2026-06-30,190,false,false,
      - {input: ref('int_net_reads_doubted'), rows: []}
      - input: ref('int_reads_misread')
        rows: []
    expect:
      format: csv
      rows: |
        counter_id,read_number,held_because,restarted_because,out_of_line
        burst pipe,1,,,
        burst pipe,2,,,
        burst pipe,3,,,
        burst pipe,4,,,
        rolls over,1,,,
        rolls over,2,,,
        rolls over,3,,,
        new and starts with a rush,1,,,
        new and starts with a rush,2,,,
        new and starts with a rush,3,,,
        replaced by a new meter,1,,,
        replaced by a new meter,2,,the index fell with no explanation,
        replaced by a new meter,3,,,
        replaced by a used meter,1,,,
        replaced by a used meter,2,,,
        replaced by a used meter,3,,the index leapt with no explanation,
        replaced by a used meter,4,,,
        replaced after its first read,1,,,
        replaced after its first read,2,,the index leapt with no explanation,
        replaced after its first read,3,,,
        now in litres,1,,,
        now in litres,2,,,
        now in litres,3,,the index rose a thousandfold,higher
        now in litres,4,,,higher
        no longer in litres,1,,,
        no longer in litres,2,,,
        no longer in litres,3,,the index fell with no explanation,lower
        no longer in litres,4,,,lower

  - name: estimates_and_misreads_are_stepped_over
    model: int_reads_doubted
    config: *while_reads_are_held
    overrides: *nothing_is_released
    given:
      - input: ref('int_reads_unsteady')
        format: csv
        rows: |
          counter_id,read_number,read_day,base_index,is_usage,is_estimated
          estimate,1,2026-04-01,100,false,false
          estimate,2,2026-05-01,900,false,true
          estimate,3,2026-05-31,120,false,false
          misread,1,2026-04-01,100,false,false
          misread,2,2026-05-01,900,false,false
          misread,3,2026-05-31,120,false,false
          starts with a high estimate,1,2026-04-01,150,false,true
          starts with a high estimate,2,2026-05-01,140,false,false
          starts with a tenfold estimate,1,2026-04-01,1500,false,true
          starts with a tenfold estimate,2,2026-05-01,140,false,false
      - {input: ref('int_net_reads_doubted'), rows: []}
      - input: ref('int_reads_misread')
        rows:
          - {counter_id: misread, read_number: 2, reason: too high}
    expect:
      format: csv
      rows: |
        counter_id,read_number,held_because,out_of_line
        estimate,1,,
        estimate,3,,
        misread,1,,
        misread,3,,
        starts with a high estimate,1,,
        starts with a high estimate,2,,
        starts with a tenfold estimate,1,,
        starts with a tenfold estimate,2,the index fell with no explanation,lower

  - name: a_handover_usage_and_a_standstill_have_signs_of_their_own
    model: int_reads_doubted
    config: *while_reads_are_held
    overrides: *nothing_is_released
    given:
      - input: ref('int_reads_unsteady')
        format: csv
        rows: |
          counter_id,read_number,read_day,base_index,is_usage,is_estimated,subscriber
          changes hands at once,1,2026-04-01,100,false,false,A
          changes hands at once,2,2026-05-01,130,false,false,B
          changes hands evenly,1,2026-04-01,100,false,false,A
          changes hands evenly,2,2026-05-01,130,false,false,A
          changes hands evenly,3,2026-05-31,160,false,false,B
          changes hands with a leap,1,2026-04-01,1000,false,false,A
          changes hands with a leap,2,2026-05-01,1010,false,false,A
          changes hands with a leap,3,2026-05-31,1200,false,false,B
          changes hands with a leap,4,2026-06-30,1210,false,false,B
          usage,1,2026-04-01,30,true,false,A
          usage,2,2026-05-01,4000,true,false,A
          usage,3,2026-05-31,32,true,false,A
          stands still once,1,2026-04-01,100,false,false,A
          stands still once,2,2026-05-01,110,false,false,A
          stands still once,3,2026-05-31,110,false,false,A
          stands still twice,1,2026-04-01,100,false,false,A
          stands still twice,2,2026-05-01,110,false,false,A
          stands still twice,3,2026-05-31,110,false,false,A
          stands still twice,4,2026-06-30,110,false,false,A
      - {input: ref('int_net_reads_doubted'), rows: []}
      - input: ref('int_reads_misread')
        rows: []
    expect:
      format: csv
      rows: |
        counter_id,read_number,held_because,restarted_because,out_of_line
        changes hands at once,1,,,
        changes hands at once,2,nothing shows yet that it is the last subscriber's meter,,higher
        changes hands evenly,1,,,
        changes hands evenly,2,,,
        changes hands evenly,3,,,
        changes hands with a leap,1,,,
        changes hands with a leap,2,,,
        changes hands with a leap,3,,the index leapt with no explanation,
        changes hands with a leap,4,,,
        usage,1,,,
        usage,2,it shows a hundred times the highest use,,higher
        usage,3,,,
        stands still once,1,,,
        stands still once,2,,,
        stands still once,3,,,unchanged
        stands still twice,1,,,
        stands still twice,2,,,
        stands still twice,3,,,
        stands still twice,4,,,

  - name: a_release_accepts_a_leap_and_makes_a_fall_a_restart
    model: int_reads_doubted
    config: *while_reads_are_held
    overrides:
      macros:
        released_reads: (select 2 as delivery, null as source_line union all select 3, 7)
    given:
      - input: ref('int_reads_unsteady')
        format: csv
        rows: |
          counter_id,read_number,read_day,base_index,is_usage,is_estimated,delivery,source_line
          leap in a released file,1,2026-04-01,10,false,false,1,2
          leap in a released file,2,2026-05-01,5000,false,false,2,2
          fall on a released line,1,2026-04-01,1110,false,false,1,2
          fall on a released line,2,2026-05-01,12,false,false,3,7
          fall on another line,1,2026-04-01,1110,false,false,1,2
          fall on another line,2,2026-05-01,12,false,false,3,8
      - {input: ref('int_net_reads_doubted'), rows: []}
      - input: ref('int_reads_misread')
        rows: []
    expect:
      format: csv
      rows: |
        counter_id,read_number,held_because,restarted_because,out_of_line,is_released
        leap in a released file,1,,,,false
        leap in a released file,2,,,,true
        fall on a released line,1,,,,false
        fall on a released line,2,,the index fell with no explanation,,true
        fall on another line,1,,,,false
        fall on another line,2,the index fell with no explanation,,lower,false
