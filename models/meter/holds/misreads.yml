# Which reads are wrong. Each counter is named for its case, and its reads are 30 days apart.
unit_tests:
  - name: only_a_counter_that_does_not_rise_evenly_is_looked_at
    model: int_reads_unsteady
    config: &while_reads_are_held
      enabled: "{{ (target.profile_name == 'dyetest' and var('hold_doubtful_reads', var('meter_source', 'sample') == 'landing')) | as_bool }}"
    overrides:
      macros: {counter_links: "(select 'changed hands' as linked_counter_id)"}
    given:
      - input: ref('int_readings_deduped')
        format: csv
        rows: |
          counter_id,read_day,read_time,base_index,is_usage,is_estimated
          slows down,2026-04-01,,100,false,false
          slows down,2026-05-01,,130,false,false
          slows down,2026-05-31,,135,false,false
          just doubles,2026-04-01,,30,false,false
          just doubles,2026-05-01,,60,false,false
          just doubles,2026-05-31,,120,false,false
          more than doubles,2026-04-01,,100,false,false
          more than doubles,2026-05-01,,201,false,false
          speeds up,2026-04-01,,100,false,false
          speeds up,2026-05-01,,110,false,false
          speeds up,2026-05-31,,131,false,false
          stands still,2026-04-01,,100,false,false
          stands still,2026-05-01,,100,false,false
          falls,2026-04-01,,100,false,false
          falls,2026-05-01,,90,false,false
          falls within a day,2026-04-01,08:00:00,100,false,false
          falls within a day,2026-04-01,,90,false,false
          usage,2026-04-01,,30,true,false
          estimated,2026-04-01,,100,false,true
          changed hands,2026-04-01,,100,false,false
    expect:
      format: csv
      rows: |
        counter_id,read_number,base_index
        more than doubles,1,100
        more than doubles,2,201
        speeds up,1,100
        speeds up,2,110
        speeds up,3,131
        stands still,1,100
        stands still,2,100
        falls,1,100
        falls,2,90
        falls within a day,1,100
        falls within a day,2,90
        usage,1,30
        estimated,1,100
        changed hands,1,100

  - name: a_zero_is_not_a_read_unless_the_counter_goes_on_from_it
    model: int_reads_implausible
    config: *while_reads_are_held
    given:
      - input: ref('int_reads_unsteady')
        format: csv
        rows: |
          counter_id,read_number,base_index,is_usage,is_estimated
          comes back,1,55030,false,false
          comes back,2,0,false,false
          comes back,3,0,false,false
          comes back,4,55030,false,false
          newest,1,55030,false,false
          newest,2,0,false,false
          goes on from zero,1,55030,false,false
          goes on from zero,2,0,false,false
          goes on from zero,3,12,false,false
          never ran,1,0,false,false
          never ran,2,0,false,false
          usage,1,30,true,false
          usage,2,0,true,false
    expect:
      format: csv
      rows: |
        counter_id,read_number,reason,out_of_line
        comes back,2,the index is zero,lower
        comes back,3,the index is zero,lower
        newest,2,the index is zero,lower

  - name: an_estimate_is_wrong_below_the_last_read_or_at_500_times_it
    model: int_reads_implausible
    config: *while_reads_are_held
    given:
      - input: ref('int_reads_unsteady')
        format: csv
        rows: |
          counter_id,read_number,base_index,register_size,is_usage,is_estimated
          below,1,100,,false,false
          below,2,150,,false,true
          below,3,100,,false,true
          below,4,99,,false,true
          below an older read,1,900,,false,false
          below an older read,2,100,,false,false
          below an older read,3,110,,false,true
          rolls over,1,99990,100000,false,false
          rolls over,2,15,100000,false,true
          in litres,1,10,,false,false
          in litres,2,4999,,false,true
          in litres,3,5000,,false,true
          barely used,1,9,,false,false
          barely used,2,5000,,false,true
    expect:
      format: csv
      rows: |
        counter_id,read_number,reason,out_of_line
        below,4,the estimate is below the last actual read,
        in litres,3,the estimate is a thousandfold of the last actual read,

  - name: the_usual_pace_is_the_median_rise_that_no_fall_follows
    model: int_fallen_counters
    config: *while_reads_are_held
    given:
      - input: ref('int_reads_unsteady')
        format: csv
        rows: |
          counter_id,read_number,read_day,base_index,is_usage,is_estimated
          typo,1,2026-04-01,1000,false,false
          typo,2,2026-05-01,1060,false,false
          typo,3,2026-05-31,1060,false,false
          typo,4,2026-06-30,1660,false,false
          typo,5,2026-07-30,1120,false,false
          typo,6,2026-08-29,1150,false,false
          no usual pace,1,2026-04-01,1000,false,false
          no usual pace,2,2026-05-01,1500,false,true
          no usual pace,3,2026-05-31,0,false,false
          no usual pace,4,2026-06-30,910,false,false
          never falls,1,2026-04-01,1000,false,false
          never falls,2,2026-05-01,1000,false,false
          usage,1,2026-04-01,30,true,false
          usage,2,2026-05-01,20,true,false
      - input: ref('int_reads_implausible')
        rows:
          - {counter_id: no usual pace, read_number: 3, reason: the index is zero}
    expect:
      format: csv
      rows: |
        counter_id,read_number,place,pace,usual_pace
        typo,1,1,,1
        typo,2,2,2,1
        typo,3,3,0,1
        typo,4,4,20,1
        typo,5,5,-18,1
        typo,6,6,1,1
        no usual pace,1,1,,
        no usual pace,4,2,-1,

  - name: a_fall_is_bridged_by_the_reads_that_keep_the_usual_pace
    model: int_fall_bridges
    config: *while_reads_are_held
    given:
      - input: ref('int_fallen_counters')
        format: csv
        rows: |
          counter_id,place,read_day,base_index,register_size,pace,usual_pace
          too high,1,2026-04-01,1000,,,1
          too high,2,2026-05-01,10000,,300,1
          too high,3,2026-05-31,1060,,-298,1
          a little too high,1,2026-04-01,1000,,,1
          a little too high,2,2026-05-01,1090,,3,1
          a little too high,3,2026-05-31,1060,,-1,1
          a little too high,4,2026-06-30,1090,,1,1
          a little too low,1,2026-04-01,1000,,,1
          a little too low,2,2026-05-01,1030,,1,1
          a little too low,3,2026-05-31,1000,,-1,1
          a little too low,4,2026-06-30,1090,,3,1
          too soon to tell,1,2026-04-01,1000,,,1
          too soon to tell,2,2026-05-01,1090,,3,1
          too soon to tell,3,2026-05-31,1060,,-1,1
          never comes back,1,2026-04-01,1000,,,1
          never comes back,2,2026-05-01,10,,-33,1
          never comes back,3,2026-05-31,40,,1,1
          rolls over,1,2026-04-01,9990,10000,,
          rolls over,2,2026-05-01,20,,-332,
    expect:
      format: csv
      rows: |
        counter_id,fall,near_place,far_place
        too high,3,1,3
        a little too high,3,1,3
        a little too low,3,2,4
        rolls over,2,1,2

  - name: a_bridge_skips_up_to_six_reads_between_two_abrupt_steps
    model: int_fall_bridges
    config: *while_reads_are_held
    given:
      - input: ref('int_fallen_counters')
        format: csv
        # The reads that are left out of "six" and "seven" would change nothing.
        rows: |
          counter_id,place,read_day,base_index,pace,usual_pace
          six,1,2026-04-01,1000,,1
          six,2,2026-05-01,100,-30,1
          six,8,2026-10-28,1210,36,1
          seven,1,2026-04-01,1000,,1
          seven,2,2026-05-01,100,-30,1
          seven,9,2026-11-27,1240,37,1
          catches up slowly,1,2026-04-01,100,,1
          catches up slowly,2,2026-05-01,40,-2,1
          catches up slowly,3,2026-05-31,70,1,1
          catches up slowly,4,2026-06-30,100,1,1
          three too high,1,2026-04-01,1000,,1
          three too high,2,2026-05-01,10000,300,1
          three too high,3,2026-05-31,7000,-100,1
          three too high,4,2026-06-30,10060,102,1
          three too high,5,2026-07-30,1120,-298,1
    expect:
      format: csv
      rows: |
        counter_id,fall,near_place,far_place
        six,2,1,8
        three too high,3,1,5
        three too high,5,1,5

  - name: a_skipped_read_is_too_high_before_the_fall_and_else_too_low
    model: int_reads_misread
    config: *while_reads_are_held
    given:
      - input: ref('int_fall_bridges')
        rows:
          - {counter_id: bridged, near_place: 1, fall: 3, far_place: 4}
      - input: ref('int_fallen_counters')
        format: csv
        rows: |
          counter_id,place,read_number
          bridged,1,1
          bridged,2,3
          bridged,3,4
          bridged,4,5
          not bridged,2,2
      - input: ref('int_reads_implausible')
        rows:
          - {counter_id: bridged, read_number: 2, reason: the index is zero, out_of_line: lower}
    expect:
      format: csv
      rows: |
        counter_id,read_number,reason,out_of_line
        bridged,2,the index is zero,lower
        bridged,3,the reads around it show that it is too high,higher
        bridged,4,the reads around it show that it is too low,lower
