# What may make a region's totals wrong although its meters count as read. `dyetest status` and `export` stop at each row.
# Releasing the row's delivery ends the doubt.
models:
  - name: steady_falls
    description: One row per read at which a counter that is not declared `net` fell for the second time in a row.
    config: &on_the_landing_table
      enabled: "{{ (target.profile_name == 'dyetest' and var('meter_source', 'sample') == 'landing') | as_bool }}"
      tags: [bookkeeping]
      meta: {ledger: false}

  - name: bulk_replacements
    description: One row per delivery, region and period in which it replaced many reads that it may not be correcting.
    config: *on_the_landing_table
    columns:
      - name: differing_column
        description: The column outside the contract in which they differ. NULL where one row replaced many.

  - name: odd_registers
    description: One row per delivery, region and period with a register whose name says that it must not be added.
    config: *on_the_landing_table

  - name: bulk_rejections
    description: One row per delivery, region and period with many rejected rows that don't show as missed meters.
    config: *on_the_landing_table
    columns:
      - name: region
        description: NULL if the rows may be any region's.

unit_tests:
  - name: two_like_falls_in_a_row_are_a_counter_that_runs_backwards
    model: steady_falls
    config:
      enabled: "{{ (target.profile_name == 'dyetest' and var('meter_source', 'sample') == 'landing' and var('hold_doubtful_reads', true)) | as_bool }}"
    overrides:
      macros: {released_reads: "(select 9 as delivery, 2 as source_line)"}
    given:
      - input: ref('int_reads_unsteady')
        format: csv
        rows: |
          subscriber,counter_id,read_day,base_index,is_usage,is_estimated,is_net,delivery,source_line
          backwards,backwards,2026-04-01,1000,false,false,false,1,2
          backwards,backwards,2026-05-01,900,false,false,false,1,2
          backwards,backwards,2026-05-31,850,false,false,false,1,2
          falls once,falls once,2026-04-01,1000,false,false,false,1,2
          falls once,falls once,2026-05-01,900,false,false,false,1,2
          falls once,falls once,2026-05-31,950,false,false,false,1,2
          unlike falls,unlike falls,2026-04-01,1000,false,false,false,1,2
          unlike falls,unlike falls,2026-05-01,999,false,false,false,1,2
          unlike falls,unlike falls,2026-05-31,700,false,false,false,1,2
          down to zero,down to zero,2026-04-01,200,false,false,false,1,2
          down to zero,down to zero,2026-05-01,110,false,false,false,1,2
          down to zero,down to zero,2026-05-31,0,false,false,false,1,2
          typos,typos,2026-04-01,11000,false,false,false,1,2
          typos,typos,2026-05-01,1120,false,false,false,1,2
          typos,typos,2026-05-31,113,false,false,false,1,2
          declared,declared,2026-04-01,1000,false,false,true,1,2
          declared,declared,2026-05-01,900,false,false,false,1,2
          declared,declared,2026-05-31,850,false,false,false,1,2
          released,released,2026-04-01,1000,false,false,false,9,2
          released,released,2026-05-01,900,false,false,false,9,2
          released,released,2026-05-31,850,false,false,false,9,2
    expect:
      format: csv
      rows: |
        subscriber
        backwards

  - name: a_register_of_export_or_of_the_total_is_not_to_be_added
    model: odd_registers
    config:
      enabled: "{{ (target.profile_name == 'dyetest' and var('meter_source', 'sample') == 'landing') | as_bool }}"
    overrides:
      macros: {released_reads: "(select 9 as delivery, 2 as source_line)"}
    given:
      - input: ref('int_readings_deduped')
        format: csv
        rows: |
          region,subscriber,register,base_index,delivery
          two rates,A,1.8.1,100,1
          two rates,A,1.8.2,100,1
          with their total,B,1.8.0,100,1
          with their total,B,1.8.1,100,1
          only a total,C,total,100,1
          export,D,export,100,1
          export with a minus,E,export,-100,1
          released,F,2.8.0,100,9
    expect:
      rows:
        - {region: with their total, register: 1.8.0}
        - {region: export, register: export}
