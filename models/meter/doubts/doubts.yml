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
