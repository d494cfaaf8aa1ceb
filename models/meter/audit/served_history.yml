models:
  - name: served_history
    description: >
      One row each time that a build found a served figure new, changed or gone. Rows are only ever added, and
      `--full-refresh` keeps them.
    columns:
      - name: figure
        description: "`total` for a row of rpt_region_month, and `mean` for one of rpt_region_mean, which has no period."
      - name: value
        description: NULL if the figure was no longer served.
      - name: recorded_at
        description: When the build started, in UTC.
      - name: last_delivery
        description: The newest delivery that the build saw.
      - name: changed_by
        description: The region's loads, withdrawals and releases since the record before.
      - name: subscribers
        description: How many a total rested on. NULL for a mean, and in the records of releases before 0.2.0.

  - name: served_on_record
    description: A step of served_history. Its rows so far, or those of served_before_history while it has none.

  - name: served_changes
    description: A step of served_history. One row per figure that is new, changed or gone since its last record.

  - name: served_causes
    description: A step of served_history. One row per delivery that was loaded, withdrawn or released since the last record.

  - name: served_before_history
    description: One row per figure that was served before served_history was first built, which starts with them.

  - name: restatements
    description: One row each time that a served figure got another value or vanished, with its value before and after.
