models:
  - name: meter_readings
    description: Stage 0, source. One row per reading as it arrived, uncleaned, with its delivery.
    columns:
      - name: period
        description: The month of the reading, as YYYY-MM.
      - name: index
        description: What the meter's cumulative counter showed.
      - name: delivery
        description: The load that brought the row. A higher number is a later load.

    data_tests:
      - has_fields:
          name: schema
          arguments:
            fields: "{{ var('required_fields') }}"
          config:
            tags: [standard, flawed]
            meta: {dimension: validity}

      - is_number_column:
          name: type
          arguments:
            column_name: index
          config:
            tags: [standard, flawed]
            meta: {dimension: validity}

      - unique_key:
          name: uniqueness
          arguments:
            columns: [subscriber, period, delivery]
          config:
            tags: [standard, flawed]
            meta: {dimension: uniqueness}

      - row_count_near:
          name: row_count
          arguments:
            expected: "{{ var('expected_rows') }}"
            tolerance: "{{ var('row_count_tolerance') }}"
          config:
            enabled: &on_the_sample "{{ (target.profile_name == 'dyetest' and var('meter_source', 'sample') == 'sample') | as_bool }}"
            tags: [standard]
            meta: {dimension: completeness}

      # Flawed on purpose: a region that is absent for one month is still in the set.
      - same_groups:
          name: partition
          arguments:
            columns: [region]
            expected: ref('expected_partitions')
          config:
            enabled: *on_the_sample
            tags: [standard, flawed]
            meta: {dimension: completeness}

      - same_groups:
          name: partition_period
          arguments:
            columns: [region, period]
            expected: ref('expected_partitions')
          config:
            enabled: *on_the_sample
            tags: [standard]
            meta: {dimension: completeness}
