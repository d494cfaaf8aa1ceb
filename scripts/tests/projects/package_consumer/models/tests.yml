models:
  - name: good
    data_tests:
      - dyetest.volume_anomalies:
          name: good_volume
          arguments: &volume {period: day, grain: day, by: region}
      - dyetest.metric_anomalies:
          name: good_level
          arguments: &level {period: day, grain: day, by: region, metrics: [sum(amount)]}
      - dyetest.metric_anomalies:
          name: good_entity_level
          arguments: &entity_level {period: day, grain: day, by: till, metrics: [sum(amount)]}
      - dyetest.column_anomalies:
          name: good_missing
          arguments: &missing {period: day, grain: day, missing: [payment, amount]}
      - dyetest.column_anomalies:
          name: good_mix
          arguments: &mix {period: day, grain: day, categories: payment}
      - dyetest.column_anomalies:
          name: good_format
          arguments: &format {period: day, grain: day, formats: till}
      - dyetest.no_gaps:
          name: good_gaps
          arguments: &gaps {period: day, grain: day}
      - dyetest.no_gaps:
          name: good_entities
          arguments: &entities {period: day, grain: day, by: till}
      - dyetest.is_fresh:
          name: good_fresh
          arguments: &fresh {period: day, grain: day, by: region}
      - dyetest.change_anomalies:
          name: good_counter
          arguments: &counter {period: day, grain: day, column_name: receipts, by: till, never: [fall, leap, stall]}
      - dyetest.reconciles:
          name: good_reconciled
          arguments: &reconciled {to: ref('good'), metric: sum(amount), by: region}
      - dyetest.satisfies:
          name: good_rule
          arguments: &rule {condition: amount > 0}
      - dyetest.satisfies_overall:
          name: good_totals
          arguments: &totals {conditions: ["count(*) > 10", "count(amount) = count(*) and min(amount) > 0"]}
      - dyetest.stays_the_same:
          name: good_details
          arguments: &details {period: day, grain: day, by: till, columns: [region, payment]}
      - dyetest.has_columns:
          name: good_columns
          arguments: {columns: {day: date, till: text, amount: number, region: any}}
      - dyetest.has_fields:
          name: good_fields
          arguments: &fields {fields: [till, payment]}
      - dyetest.row_count_near:
          name: good_count
          arguments: &count {expected: 600, tolerance: 0.01}
      - dyetest.same_groups:
          name: good_groups
          arguments: &groups {columns: [day], expected: ref('good')}
      - dyetest.unique_key:
          name: good_key
          arguments: &key {columns: [receipts]}
      - dyetest.is_number_column:
          name: good_number
          arguments: {column_name: amount}
      - dyetest.usual_volume:
          name: good_usual_volume
          arguments: &usual_volume {period: day, grain: day, latest: 4}
      - dyetest.usual_average:
          name: good_usual_average
          arguments: &usual_average {column_name: amount, period: day, grain: day, by: region, season: 1, latest: 13}
      - dyetest.keeps_up_with:
          name: good_keeping_up
          arguments: &keeping_up {column_name: day, to: ref('good'), field: day, period: day, grain: day, latest: 4}

  - name: bad
    data_tests:
      - dyetest.usual_volume: {name: bad_usual_volume, arguments: *usual_volume}
      - dyetest.usual_volume: {name: good_closed_day, arguments: {<<: *usual_volume, closed: ["03-27"]}}
      - dyetest.usual_volume: {name: good_old_incident, arguments: {<<: *usual_volume, latest: 3}}
      - dyetest.usual_average: {name: bad_usual_average, arguments: *usual_average}
      - dyetest.keeps_up_with: {name: bad_keeping_up, arguments: *keeping_up}
      - dyetest.stays_the_same: {name: bad_details, arguments: *details}
      - dyetest.has_fields: {name: bad_fields, arguments: *fields}
      - dyetest.row_count_near: {name: bad_count, arguments: *count}
      - dyetest.same_groups: {name: bad_groups, arguments: *groups}
      - dyetest.unique_key: {name: bad_key, arguments: *key}
      - dyetest.volume_anomalies: {name: bad_volume, arguments: *volume}
      - dyetest.metric_anomalies: {name: bad_level, arguments: *level}
      - dyetest.metric_anomalies: {name: bad_entity_level, arguments: *entity_level}
      - dyetest.column_anomalies: {name: bad_missing, arguments: *missing}
      - dyetest.column_anomalies: {name: bad_mix, arguments: *mix}
      - dyetest.column_anomalies: {name: bad_format, arguments: *format}
      - dyetest.no_gaps: {name: bad_gaps, arguments: *gaps}
      - dyetest.no_gaps: {name: bad_entities, arguments: *entities}
      - dyetest.is_fresh: {name: bad_fresh, arguments: *fresh}
      - dyetest.change_anomalies: {name: bad_counter, arguments: *counter}
      - dyetest.reconciles: {name: bad_reconciled, arguments: *reconciled}
      - dyetest.satisfies: {name: bad_rule, arguments: *rule}
      - dyetest.satisfies_overall: {name: bad_totals, arguments: *totals}
      - dyetest.has_columns:
          name: bad_columns
          arguments: {columns: {day: date, till: number, total: number}}
      - dyetest.is_number_column:
          name: bad_number
          arguments: {column_name: total}
      - dyetest.volume_anomalies:
          name: latest_volume
          arguments: {<<: *volume, latest: 1}
      - dyetest.metric_anomalies:
          name: insensitive_level
          arguments: {<<: *level, sensitivity: 0.0001}
      - dyetest.reconciles:
          name: tolerant_reconciled
          arguments: {to: ref('good'), tolerance: 0.1}
      - dyetest.no_gaps:
          name: most_entities
          arguments: {<<: *entities, min_share: 0.6}
      - dyetest.change_anomalies:
          name: most_counters
          arguments: {<<: *counter, min_share: 0.5}
      - dyetest.change_anomalies:
          name: wrapping_counter
          arguments:
            <<: *counter
            never: fall
            wraps_at: 3000
            provisional: day = date '2026-03-24' and till <> '00405'
            min_share: 0.01
      - dyetest.satisfies:
          name: sampled_rule
          arguments: {condition: amount >= 0, sample_fraction: 0.5}
      - dyetest.has_columns:
          name: north_columns
          arguments: {columns: {day: date, till: text, amount: number}}
          config: {where: region = 'north'}
      - dyetest.column_anomalies:
          name: north_format
          arguments: {<<: *format}
          config: {where: region = 'north'}
      - dyetest.volume_anomalies:
          name: accepted_volume
          arguments:
            <<: *volume
            accepted:
              - {period: 2026-03-27, reason: "A holiday: every shop's closed."}
              - {period: 2026-03-30, group: north, reason: Not the region that is missing.}

  - name: empty
    data_tests:
      - dyetest.usual_volume: {name: empty_usual_volume, arguments: *usual_volume}
      - dyetest.usual_average: {name: empty_usual_average, arguments: *usual_average}
      - dyetest.stays_the_same: {name: empty_details, arguments: *details}
      - dyetest.volume_anomalies: {name: empty_volume, arguments: *volume}
      - dyetest.metric_anomalies: {name: empty_level, arguments: *level}
      - dyetest.column_anomalies: {name: empty_mix, arguments: *mix}
      - dyetest.no_gaps: {name: empty_gaps, arguments: *gaps}
      - dyetest.is_fresh: {name: empty_fresh, arguments: *fresh}
      - dyetest.change_anomalies: {name: empty_counter, arguments: *counter}
      - dyetest.reconciles:
          name: empty_reconciled
          arguments: {to: ref('empty')}
      - dyetest.row_count_near: {name: empty_count, arguments: *count}
      - dyetest.satisfies_overall: {name: empty_totals, arguments: {conditions: count(*) > 0}}

  - name: journal
    data_tests:
      - dyetest.reconciles:
          name: good_balance
          arguments: &balance {to: ref('journal'), metric: sum(amount), to_metric: sum(exact), by: region}
      - dyetest.reconciles:
          name: good_debits_less_credits
          arguments:
            <<: *balance
            metric: sum(exact)
            to_metric: SUM(greatest(amount, 0)) - sum(case when region <> ':)' then abs(least(amount, 0)) end)
            tolerance: 0.01
      - dyetest.reconciles: {name: bad_cent, arguments: {<<: *balance, metric: sum(amount) + 0.01}}
      - dyetest.reconciles: {name: bad_exact_cent, arguments: {<<: *balance, metric: sum(exact * 100000000) + 0.01}}
      - dyetest.metric_anomalies:
          name: good_balanced_days
          arguments: {period: day, grain: day, by: region, metrics: "sum(greatest(amount, 0)) + sum(least(amount, 0))"}
      - dyetest.usual_average: {name: good_balanced_average, arguments: {<<: *usual_average}}
      - dyetest.keeps_up_with:
          name: good_north_keeping_up
          arguments: {column_name: day, to: ref('good'), field: day, period: day, grain: day}
          config: {where: region = 'north'}

  - name: odd
    data_tests:
      - dyetest.satisfies:
          name: null_fails
          arguments: {condition: b > a}
      - dyetest.satisfies:
          name: null_allowed
          arguments: {condition: b > a, allow_null: true}
      - dyetest.satisfies:
          name: null_in_list
          arguments: {condition: "b in (4, 5)"}
      - dyetest.metric_anomalies:
          name: short_history
          arguments: {period: moment, grain: hour, metrics: count(*)}
      - dyetest.no_gaps:
          name: hour_gaps
          arguments: {period: moment, grain: hour}
      - dyetest.no_gaps:
          name: week_gaps
          arguments: {period: day, grain: week}
      - dyetest.no_gaps:
          name: quarter_gaps
          arguments: {period: day, grain: quarter}
      - dyetest.is_fresh:
          name: future_row
          arguments: {period: day, grain: day}
      - dyetest.no_gaps:
          name: quoted_group
          arguments: {period: moment, grain: hour, by: owner, accepted: [{period: "2026-03-02 00:00", group: O'Neill, reason: Left.}]}
      - dyetest.is_fresh:
          name: unknown_group
          arguments: {period: day, grain: day, max_age: 999, accepted: [{period: 2026-03-16, group: 417, reason: Left.}]}

  - name: interrupted
    data_tests:
      - dyetest.is_fresh: {name: only_future, arguments: {period: day, grain: day}, config: {where: day > date '2098-01-01'}}
      - dyetest.volume_anomalies: {name: outage_in_window, arguments: {period: day, grain: day, latest: 7}}
      - dyetest.no_gaps: {name: gap_in_window, arguments: {period: day, grain: day, latest: 3}}

  - name: shifted
    data_tests:
      - dyetest.metric_anomalies: {name: open_incident, arguments: *level}
      - dyetest.metric_anomalies: {name: old_incident, arguments: {<<: *level, latest: 1}}
      - dyetest.metric_anomalies:
          name: accepted_range
          arguments:
            <<: *level
            accepted:
              - {from: 2026-03-17, to: 2026-03-28, reason: Being fixed.}
              - {period: 2026-03-29, group: North, reason: The group is misspelt.}
      - dyetest.metric_anomalies:
          name: accepted_level
          arguments: {<<: *level, accepted: [{new_level_from: 2026-03-17, group: north, reason: Cents from now on.}]}

  - name: exported
    data_tests:
      - dyetest.no_gaps: {name: zoned_gaps, arguments: {period: Order Date, grain: hour, by: group}}
      - dyetest.usual_volume: {name: zoned_volume, arguments: {period: '"Order Date"', grain: hour, season: 1}}
      - dyetest.satisfies_overall: {name: blank_rule, arguments: {conditions: [sum(discount) is null, max(discount) > 0]}}
      - dyetest.metric_anomalies: {name: blank_metric, arguments: {period: Order Date, grain: hour, metrics: sum(discount)}}

  - name: fleeting
    data_tests:
      - dyetest.satisfies: {name: good_ephemeral_rule, arguments: *rule}
