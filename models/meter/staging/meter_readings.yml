models:
  - name: meter_readings
    description: Stage 0, source. One row per reading as it arrived, uncleaned, with its delivery. None is withdrawn.
    config:
      # A month, and two weeks for the file to come.
      meta: {tier: 2, partition: period, watermark: period, staleness_minutes: 64800}
    columns:
      - name: period
        description: The month of the reading, as YYYY-MM.
      - name: index
        description: What the meter's cumulative counter showed.
      - name: delivery
        description: The load that brought the row. A higher number is a later load.
      - name: is_accepted
        description: On the landing table. The row passes the screen, and its delivery is not quarantined.
      - name: is_current
        description: On the landing table. No later delivery has an accepted row in its place.
      - name: is_contradicted
        description: On the landing table. Its delivery has another value for the same read, so it is not accepted.

    data_tests:
      - has_fields:
          name: schema
          arguments:
            fields: "{{ dyetest.required_fields(var('meter_contract')) }}"
          config:
            # The sample is known to be whole, so there one absent field fails the build too.
            severity: "{{ 'warn' if var('meter_source', 'sample') == 'landing' else 'error' }}"
            where: "{{ 'unreadable is null and (index is not null or read_class is distinct from \\'no_access\\')' if var('meter_source', 'sample') == 'landing' else '' }}"
            tags: [standard, flawed, hardened]
            meta: {action: quarantine, dimension: validity}

      - satisfies:
          name: readable
          arguments:
            condition: "coalesce({{ dyetest.rejection('check', var('meter_contract'), []) }}, '') <> 'readable'"
          config:
            enabled: "{{ (target.profile_name == 'dyetest' and var('meter_source', 'sample') == 'landing') | as_bool }}"
            severity: warn
            tags: [hardened]
            meta: {action: quarantine, dimension: validity}

      - satisfies:
          name: future_reads
          arguments:
            condition: "coalesce({{ dyetest.rejection('check', var('meter_contract'), []) }}, '') <> 'future_reads'"
          config:
            enabled: "{{ (target.profile_name == 'dyetest' and var('meter_source', 'sample') == 'landing') | as_bool }}"
            severity: warn
            meta: {action: quarantine, dimension: validity}

      - is_number_column:
          name: type
          arguments:
            column_name: index
          config:
            tags: [standard, flawed, hardened]
            meta: {action: halt, dimension: validity}

      - unique_key:
          name: uniqueness
          arguments:
            columns: "{{ ['subscriber', 'period', 'delivery'] + (['meter_id', 'register', 'read_date', 'read_time', 'read_offset', 'unit_family', 'read_class'] if var('meter_source') == 'landing' else []) }}"
          config:
            # A new meter's zero stands beside its first read, with or without a date.
            where: "{{ '(meter_id is null or index <> 0) and (is_accepted or is_contradicted) and read_class <> \\'no_access\\'' if var('meter_source', 'sample') == 'landing' else '' }}"
            # On the landing table, rows that agree count once and rows that differ are held back, so nothing need halt.
            severity: "{{ 'warn' if var('meter_source', 'sample') == 'landing' else 'error' }}"
            tags: [standard, flawed, hardened]
            meta: >-
              {{ {'action': 'quarantine' if var('meter_source', 'sample') == 'landing' else 'halt',
              'dimension': 'uniqueness'} | as_native }}

      - row_count_near:
          name: row_count
          arguments:
            expected: "{{ var('expected_rows') }}"
            tolerance: "{{ var('row_count_tolerance') }}"
          config:
            enabled: &on_the_sample "{{ (target.profile_name == 'dyetest' and var('meter_source', 'sample') == 'sample') | as_bool }}"
            tags: [standard]
            meta: {action: halt, dimension: completeness}

      # Flawed on purpose: a region that is absent for one month is still in the set.
      - same_groups:
          name: partition
          arguments:
            columns: [region]
            expected: ref('expected_partitions')
          config:
            enabled: *on_the_sample
            tags: [standard, flawed]
            meta: {action: halt, dimension: completeness}

      - same_groups:
          name: partition_period
          arguments:
            columns: [region, period]
            expected: ref('expected_partitions')
          config:
            enabled: *on_the_sample
            tags: [standard]
            meta: {action: halt, dimension: completeness}

      # The rest of `hardened` holds no constants. What can't be right is an error, what may be real is a warning.
      - has_columns:
          name: contract
          arguments:
            columns: "{{ dyetest.contract_kinds(var('meter_contract')) if execute else {'delivery': 'number'} }}"
          config:
            tags: [hardened]
            meta: {action: halt, dimension: validity}

      # One meter may be replaced. Most of a month's meters can't be, and not one may be read in litres.
      # Where doubtful reads are held, nothing need halt, and `held_files` tells people.
      - change_anomalies:
          name: counters_together
          arguments:
            <<: &index_of_a_meter
              column_name: index
              period: period
              grain: month
              by: "concat_ws(' / ', subscriber, {{ dyetest.on_landing('meter_id, register, unit_family') }})"
              factor: "{{ dyetest.unit_factor() }}"
              wraps_at: "{{ dyetest.on_landing(dyetest.register_size()) }}"
              provisional: "{{ dyetest.on_landing(dyetest.is_estimate() ~ ' or ' ~ dyetest.is_of_kind(['usage', 'net']), none) }}"
            never: [fall, leap, thousandfold]
            min_share: 0.5
            min_rows: 3
            allow_empty: true
          config:
            severity: "{{ 'warn' if var('hold_doubtful_reads', var('meter_source') == 'landing') else 'error' }}"
            tags: [hardened]
            meta: >-
              {{ ({'action': 'quarantine', 'notify': false, 'dimension': 'consistency'}
              if var('hold_doubtful_reads', var('meter_source') == 'landing')
              else {'action': 'halt', 'dimension': 'consistency'}) | as_native }}

      # Single meters go to the work list. These tests alert when there are more of them than usual.
      - more_than_usual:
          name: counter
          arguments:
            test: change_anomalies
            <<: *index_of_a_meter
            never: [fall, leap, stall]
          config:
            severity: warn
            tags: [hardened]
            meta: {action: alert, dimension: consistency, explained_by: [held_files]}

      - more_than_usual:
          name: missing_meters
          arguments: {test: no_gaps, period: period, grain: month, by: subscriber}
          config:
            severity: warn
            tags: [hardened]
            meta: {action: alert, dimension: completeness, explained_by: [missing_delivery]}

      - more_than_usual:
          name: missing_delivery
          arguments: {test: no_gaps, period: period, grain: month, by: subscriber, min_share: 0.15}
          config:
            severity: warn
            tags: [hardened]
            meta: {action: alert, dimension: completeness}

      - more_than_usual:
          name: meter_details
          arguments:
            test: stays_the_same
            period: period
            grain: month
            by: "concat_ws(' / ', subscriber, {{ dyetest.on_landing('unit_family') }})"
            columns: [region, type, unit]
          config:
            severity: warn
            tags: [hardened]
            meta: {action: alert, dimension: consistency}

      # Dedupe can't match a padded subscriber, nor rank a reading without its delivery.
      - satisfies:
          name: usable_key
          arguments:
            condition: delivery >= 1 and concat(subscriber) = trim(concat(subscriber))
          config:
            severity: warn
            tags: [hardened]
            meta: {action: alert, dimension: validity}

      - volume_anomalies:
          name: volume
          arguments: {period: period, grain: month, by: region}
          config:
            severity: warn
            tags: [hardened]
            meta: {action: alert, dimension: completeness, explained_by: [missing_delivery, missing_meters]}

      - is_fresh:
          name: freshness
          arguments: {period: period, grain: month}
          config:
            severity: warn
            tags: [hardened]
            meta: {action: alert, dimension: timeliness}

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
            meta: {action: alert, dimension: validity, explained_by: [held_files, missing_delivery, missing_meters]}
