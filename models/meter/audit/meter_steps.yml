models:
  - name: meter_steps
    description: One row per deduped read, with what its counter turned since the read before and what became of that.
    columns:
      - name: outcome
        description: >
          `served`; `first` for a counter's first read; `held` for a doubtful read; or `lost` after a restart or a gap
          of more than the var `max_gap_months`.
      - name: turned
        description: In the base unit, with any rollover. It is 0 for a held read between two others.
      - name: volume
        description: "`turned` times the multiplier."
