models:
  - name: int_reads_unsteady
    description: One row per deduped read of a counter that may have a doubtful one.
    config: &while_reads_are_held
      enabled: "{{ (target.profile_name == 'dyetest' and var('hold_doubtful_reads', var('meter_source', 'sample') == 'landing')) | as_bool }}"
      group: pipeline
      meta: {ledger: false}

  - name: int_reads_implausible
    description: One row per zero that stands for "not read", and per estimate that the last actual read rules out.
    config: *while_reads_are_held

  - name: int_fallen_counters
    description: One row per other actual read of a counter whose index falls somewhere.
    config: *while_reads_are_held
    columns:
      - name: place
        description: Its number among these reads of its counter.
      - name: pace
        description: The use per day since the read before. It is negative at a fall.
      - name: usual_pace
        description: The median pace at which the counter rises.

  - name: int_fall_bridges
    description: One row per fall that the counter comes back from, with the places of the good reads on either side.
    config: *while_reads_are_held

  - name: int_reads_misread
    description: One row per read that is implausible, or that the reads around it show to be wrong.
    config: *while_reads_are_held
    columns:
      - name: out_of_line
        description: "`higher` or `lower`. NULL for an estimate that is not zero."

  - name: int_reads_doubted
    description: One row per other actual read of an unsteady counter.
    config: *while_reads_are_held
    columns:
      - name: held_because
        description: Why the read waits for the next one.
      - name: restarted_because
        description: Why the counter starts anew at this read. The volume since the read before is lost.
      - name: out_of_line
        description: "`higher`, `lower` or `unchanged`, where the read speaks against its file."

  - name: int_files_held
    description: One row per delivery, period and region whose reads are held together.
    config: *while_reads_are_held

  - name: int_reads_held
    description: One row per deduped read that is held, or that comes at or after a restart of its counter.
    config: *while_reads_are_held
    columns:
      - name: held_by
        description: The test that reports it.
      - name: restarts
        description: How often the counter has restarted up to this read.
