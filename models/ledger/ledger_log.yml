sources:
  - name: dyetest_log
    description: The details behind the ledger's verdicts, written with it.
    schema: "{{ target.schema }}_dyetest"
    config:
      enabled: "{{ (var('dyetest_ledger', target.profile_name == 'dyetest') and not var('dyetest_sandbox', false)) | as_bool }}"
    tables:
      - name: failed_partition
        description: Where a failing verdict found its rows.
        columns:
          - {name: failure_id, data_type: string}
          - {name: verdict_id, data_type: string}
          - {name: partition_key, data_type: string}
          - {name: format, data_type: bigint}

      - name: event
        description: A failure, an anomaly or an error, once for as long as it lasts. `dyetest notify` sends these.
        columns:
          - {name: event_id, data_type: string}
          - {name: kind, data_type: string}
          - {name: check_name, data_type: string}
          - {name: dataset, data_type: string}
          - {name: action, data_type: string}
          - {name: period, data_type: string}
          - {name: group_value, data_type: string}
          - {name: metric, data_type: string}
          - {name: observed, data_type: double}
          - {name: expected_low, data_type: double}
          - {name: expected_high, data_type: double}
          - {name: score, data_type: double}
          - {name: message, data_type: string}
          - {name: owner, data_type: string}
          - {name: recorded_at, data_type: timestamp}
          - {name: format, data_type: bigint}
