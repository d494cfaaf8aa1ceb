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
            tags: [standard, flawed, hardened]
            meta: {dimension: validity}

      - is_number_column:
          name: type
          arguments:
            column_name: index
          config:
            tags: [standard, flawed, hardened]
            meta: {dimension: validity}

      - unique_key:
          name: uniqueness
          arguments:
            columns: [subscriber, period, delivery]
          config:
            tags: [standard, flawed, hardened]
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

      # The rest of `hardened` holds no constants. What can't be right is an error, what may be real is a warning.
      - has_columns:
          name: contract
          arguments:
            columns: {subscriber: any, period: text, region: any, type: any, index: any, unit: any, delivery: number}
          config:
            tags: [hardened]
            meta: {dimension: validity}

      # One meter may be replaced. Most of a month's meters can't be.
      - change_anomalies:
          name: counters_together
          arguments:
            column_name: index
            period: period
            grain: month
            by: subscriber
            never: [fall, leap]
            min_share: 0.5
          config:
            tags: [hardened]
            meta: {dimension: consistency}

      - change_anomalies:
          name: counter
          arguments:
            column_name: index
            period: period
            grain: month
            by: subscriber
            never: [fall, leap, stall]
          config:
            severity: warn
            tags: [hardened]
            meta: {dimension: consistency}

      - no_gaps:
          name: missing_meters
          arguments: {period: period, grain: month, by: subscriber}
          config:
            severity: warn
            tags: [hardened]
            meta: {dimension: completeness}

      # Where meters come and go, `missing_meters` always warns, and a late delivery would be lost among its rows.
      - no_gaps:
          name: missing_delivery
          arguments: {period: period, grain: month, by: subscriber, min_share: 0.15}
          config:
            severity: warn
            tags: [hardened]
            meta: {dimension: completeness}

      - stays_the_same:
          name: meter_details
          arguments: {period: period, grain: month, by: subscriber, columns: [region, type, unit]}
          config:
            severity: warn
            tags: [hardened]
            meta: {dimension: consistency}

      # Dedupe can't match a padded subscriber, nor rank a reading without its delivery.
      - satisfies:
          name: usable_key
          arguments:
            condition: delivery >= 1 and concat(subscriber) = trim(concat(subscriber))
          config:
            severity: warn
            tags: [hardened]
            meta: {dimension: validity}

      - volume_anomalies:
          name: volume
          arguments: {period: period, grain: month, by: region}
          config:
            severity: warn
            tags: [hardened]
            meta: {dimension: completeness}

      - is_fresh:
          name: freshness
          arguments: {period: period, grain: month}
          config:
            severity: warn
            tags: [hardened]
            meta: {dimension: timeliness}

      - column_anomalies:
          name: value_mix
          arguments:
            period: period
            grain: month
            categories: [region, type, unit]
            formats: [subscriber, period, index]
          config:
            severity: warn
            tags: [hardened]
            meta: {dimension: validity}
