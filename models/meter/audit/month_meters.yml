models:
  - name: month_in_question
    description: One row, with the month that `dyetest status` answers for. It is the newest that was read or withdrawn.
    columns:
      - name: withdrawn_delivery
        description: The month's last file, if its reads were withdrawn and have not come again.

  - name: spread_totals
    description: One row per served total with subscribers whose meters were not read in its month.
    columns:
      - name: share_spread
        description: The share of its subscribers whose use in that month was spread from other months' reads.

  - name: month_meters
    description: One row per meter and kind of unit that is in service in the month that `dyetest status` answers for.
    columns:
      - name: state
        description: "`read`, `estimated`, `held`, `missed`, or `not due` if its usual round skips this month."
      - name: source_line
        description: With `delivery` and `source_file`, where its latest read stands.

  - name: month_regions
    description: One row per region and unit, with its meters of month_meters counted by state.
    columns:
      - name: state
        description: "`silent` if no read came, `incomplete` if too few did (the var `max_share_missed`), or `complete`."

  - name: attention
    description: The work list. One row per meter of month_meters that is held, missed or standing still.
    columns:
      - name: source_line
        description: The line that shows the problem. For a meter that no file mentions, that of its last read.
