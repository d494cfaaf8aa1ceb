# Which files are held, and what that and the doubts mean for each read.
unit_tests:
  - name: a_region_is_held_if_most_reads_are_off_or_a_third_unchanged
    model: int_files_held
    config: &while_reads_are_held
      enabled: "{{ (target.profile_name == 'dyetest' and var('hold_doubtful_reads', var('meter_source', 'sample') == 'landing')) | as_bool }}"
    overrides: &delivery_10_and_a_line_of_11_are_released
      macros:
        released_reads: (select 10 as delivery, null as source_line union all select 11, 2)
    given:
      - input: ref('int_readings_deduped')
        format: sql
        # Each line stands for so many reads, of which so many show the sign.
        rows: &reads |
          select
              delivery, region, region as counter_id, n as read_number, case when n <= signs then sign end as out_of_line,
              '2026-11' as period, 'november.csv' as source_file, false as is_estimated
          from (
              values
              (1, 'over half', 5, 3, 'higher'),
              (2, 'half', 6, 3, 'higher'),
              (3, 'lower', 3, 3, 'lower'),
              (4, 'only two', 2, 2, 'higher'),
              (5, 'over a third', 14, 5, 'unchanged'),
              (6, 'a third', 15, 5, 'unchanged'),
              (7, 'only four', 9, 4, 'unchanged'),
              (8, 'two that another region bears out', 2, 2, 'higher'),
              (8, 'one that another region bears out', 1, 1, 'higher'),
              (9, 'two in a sound file', 2, 2, 'higher'),
              (9, 'the rest of that file', 4, 1, 'higher'),
              (10, 'released', 3, 3, 'higher'),
              (11, 'one line released', 3, 3, 'higher')
          ) as regions (delivery, region, total, signs, sign)
          inner join (
              values (1), (2), (3), (4), (5), (6), (7), (8), (9), (10), (11), (12), (13), (14), (15)
          ) as numbers (n) on n <= total
      - {input: ref('int_reads_unsteady'), format: sql, rows: *reads}
      - {input: ref('int_reads_doubted'), format: sql, rows: *reads}
      - {input: ref('int_reads_misread'), rows: []}
    expect:
      format: csv
      rows: |
        region,reads,doubtful_reads,reason
        over half,5,3,most of its meters show far more use than they ever did
        lower,3,3,most of its meters are far lower than their history
        over a third,14,5,many of its meters show the same index as at their last read
        two that another region bears out,2,2,most of its meters show far more use than they ever did
        one that another region bears out,1,1,most of its meters show far more use than they ever did
        one line released,3,3,most of its meters show far more use than they ever did

  - name: misreads_count_against_their_month_and_estimates_do_not
    model: int_files_held
    config: *while_reads_are_held
    overrides: *delivery_10_and_a_line_of_11_are_released
    given:
      - input: ref('int_readings_deduped')
        format: csv
        rows: |
          counter_id,delivery,period,region,is_estimated
          a,1,2026-11,east,false
          b,1,2026-11,east,false
          c,1,2026-11,east,false
          d,1,2026-11,east,false
          e,1,2026-11,east,true
          a,1,2026-12,east,false
      - input: ref('int_reads_unsteady')
        format: csv
        rows: |
          counter_id,read_number,delivery,period,region,is_estimated
          a,1,1,2026-11,east,false
          b,1,1,2026-11,east,false
          c,1,1,2026-11,east,false
          d,1,1,2026-11,east,false
          e,1,1,2026-11,east,true
          a,2,1,2026-12,east,false
      - input: ref('int_reads_misread')
        format: csv
        rows: |
          counter_id,read_number,out_of_line
          a,1,higher
          b,1,higher
          c,1,lower
          d,1,lower
          e,1,lower
          a,2,lower
      - {input: ref('int_reads_doubted'), rows: []}
    expect:
      format: csv
      rows: |
        period,reads,doubtful_reads,reason
        2026-11,4,4,most of its meters show far more use than they ever did

  - name: a_read_is_held_for_its_own_fault_and_counts_restarts
    model: int_reads_held
    config: *while_reads_are_held
    given:
      - input: ref('int_reads_unsteady')
        format: csv
        rows: |
          counter_id,read_number,period
          misread,1,2026-10
          misread,2,2026-11
          doubted,1,2026-11
          restarts,1,2026-09
          restarts,2,2026-10
          restarts,3,2026-11
          released restart,1,2026-11
      - input: ref('int_reads_misread')
        rows:
          - {counter_id: misread, read_number: 1, reason: too high}
      - input: ref('int_reads_doubted')
        format: csv
        rows: |
          counter_id,read_number,held_because,restarted_because,is_released
          doubted,1,it leapt,,false
          restarts,2,,it fell,false
          restarts,3,,,false
          released restart,1,,it fell,true
      - {input: ref('int_files_held'), rows: []}
      - {input: ref('int_readings_deduped'), rows: []}
    expect:
      format: csv
      rows: |
        counter_id,period,held_by,held_because,restarted_because,restarts
        misread,2026-10,counter_falls,too high,,0
        doubted,2026-11,counter_falls,it leapt,,0
        restarts,2026-10,counter_falls,,it fell,1
        restarts,2026-11,,,,1
        released restart,2026-11,,,it fell,1

  - name: a_held_file_holds_its_regions_month_but_no_released_read
    model: int_reads_held
    config: *while_reads_are_held
    given:
      - input: ref('int_files_held')
        rows:
          - {delivery: 2, period: 2026-11, region: east, reason: too high}
      - input: ref('int_readings_deduped')
        format: csv
        rows: |
          counter_id,delivery,period,region
          steady,2,2026-11,east
          doubted,2,2026-11,east
          released,2,2026-11,east
          other delivery,1,2026-11,east
          other month,2,2026-10,east
          other region,2,2026-11,west
      - input: ref('int_reads_unsteady')
        format: csv
        rows: |
          counter_id,read_number,delivery,period,region
          doubted,1,2,2026-11,east
          released,1,2,2026-11,east
      - input: ref('int_reads_doubted')
        format: csv
        rows: |
          counter_id,read_number,held_because,is_released
          doubted,1,it leapt,false
          released,1,,true
      - {input: ref('int_reads_misread'), rows: []}
    expect:
      format: csv
      rows: |
        counter_id,held_by,held_because,restarts
        steady,held_files,its file is held: too high,0
        doubted,held_files,its file is held: too high,0
