models:
  - name: restated_reads
    description: One row per reading that a load, withdrawal or release changed between the last two records of served_history.
    columns:
      - name: earlier_region
        description: The region of the row that stood before. NULL for a new reading.

  - name: restated_spans
    description: One row per delivery of restated_reads and span of months in which its reads can move use.
    columns:
      - name: first_month_judged
        description: Where the span starts if the delivery bears out a read that was held.

  - name: restatement_causes
    description: >
      One row per figure that a build recorded anew, with what moved it. It is worked out in that build, since later
      reads and retention change the evidence. Rows are only ever added, and `--full-refresh` keeps them.
    columns:
      - name: period
        description: NULL for a mean.
