models:
  - name: int_net_reads_doubted
    description: One row per read of an unsteady counter that runs both ways, with the columns of int_reads_doubted.
    config:
      enabled: &while_reads_are_held "{{ (target.profile_name == 'dyetest' and var('hold_doubtful_reads', var('meter_source', 'sample') == 'landing')) | as_bool }}"
      group: pipeline
      meta: {ledger: false}

unit_tests:
  - name: a_net_counter_may_fall_but_not_leap
    model: int_net_reads_doubted
    config: {enabled: *while_reads_are_held}
    overrides:
      macros: {released_reads: "(select 9 as delivery, 2 as source_line)"}
    given:
      - input: ref('int_reads_unsteady')
        format: csv
        rows: |
          counter_id,read_number,read_day,base_index,is_net
          exports,1,2026-04-01,1000,true
          exports,2,2026-05-01,1300,true
          exports,3,2026-05-31,1100,true
          exports,4,2026-06-30,700,true
          typo,1,2026-04-01,1000,true
          typo,2,2026-05-01,990,true
          typo,3,2026-05-31,9800,true
          typo,4,2026-06-30,970,true
          newest leaps,1,2026-04-01,1000,true
          newest leaps,2,2026-05-01,990,true
          newest leaps,3,2026-05-31,98,true
          another meter,1,2026-04-01,55000,true
          another meter,2,2026-05-01,54990,true
          another meter,3,2026-05-31,12,true
          another meter,4,2026-06-30,20,true
          through zero,1,2026-04-01,250,true
          through zero,2,2026-05-01,200,true
          through zero,3,2026-05-31,-50,true
          through zero,4,2026-06-30,-300,true
          new with one slow month,1,2026-04-01,0,true
          new with one slow month,2,2026-05-01,-200,true
          new with one slow month,3,2026-05-31,-450,true
          new with one slow month,4,2026-06-30,-440,true
          new with one slow month,5,2026-07-30,-150,true
          new and then leaps,1,2026-04-01,0,true
          new and then leaps,2,2026-05-01,-200,true
          new and then leaps,3,2026-05-31,-450,true
          new and then leaps,4,2026-06-30,-7000,true
    expect:
      format: csv
      rows: |
        counter_id,read_number,held_because,restarted_because,out_of_line
        exports,1,,,
        exports,2,,,
        exports,3,,,
        exports,4,,,
        typo,1,,,
        typo,2,,,
        typo,3,the reads around it show that it is wrong,,higher
        typo,4,,,
        newest leaps,1,,,
        newest leaps,2,,,
        newest leaps,3,the index leapt with no explanation,,lower
        another meter,1,,,
        another meter,2,,,
        another meter,3,,the index leapt with no explanation,
        another meter,4,,,
        through zero,1,,,
        through zero,2,,,
        through zero,3,,,
        through zero,4,,,
        new with one slow month,1,,,
        new with one slow month,2,,,
        new with one slow month,3,,,
        new with one slow month,4,,,
        new with one slow month,5,,,
        new and then leaps,1,,,
        new and then leaps,2,,,
        new and then leaps,3,,,
        new and then leaps,4,the index leapt with no explanation,,lower
