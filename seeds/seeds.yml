seeds:
  - name: sample_readings
    description: Synthetic readings of 200 subscribers in 12 months. One row per subscriber and period.
    config:
      enabled: &on_the_sample "{{ (target.profile_name == 'dyetest' and var('meter_source', 'sample') == 'sample') | as_bool }}"
      column_types:
        subscriber: varchar(64)
        period: varchar(7)
        index: bigint

  - name: expected_partitions
    description: What the sample must hold. One row per region and period.
    config:
      enabled: *on_the_sample
      column_types:
        period: varchar(7)

  - name: approved_summary
    description: The sample's approved consumption. One row per region and period.
    config:
      enabled: *on_the_sample
      column_types:
        period: varchar(7)
        consumption: bigint
