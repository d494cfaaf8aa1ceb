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
        description: The start or the end of a failure, an anomaly or an error. `dyetest notify` sends these.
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

      - name: event_detail
        description: More about each event. Events of release 0.1.0 have no row here.
        columns:
          - {name: event_id, data_type: string}
          - {name: cause, data_type: string}
          - {name: row_count, data_type: bigint}
          - {name: examples, data_type: string, description: "Up to three, one on each line."}
          - {name: resolves, data_type: string, description: "For an end, the last event of its cause."}
          - {name: format, data_type: bigint}

      - name: cause
        description: One row for each thing that has gone wrong, as of its latest event.
        columns:
          - {name: cause_id, data_type: string}
          - {name: subject_id, data_type: string, description: "The test, dataset, unit test or source that failed."}
          - {name: cause, data_type: string, description: "The value in the test's column `cause`, if it has one."}
          - {name: check_name, data_type: string}
          - {name: dataset, data_type: string}
          - {name: owner, data_type: string}
          - {name: kind, data_type: string}
          - {name: action, data_type: string}
          - {name: period, data_type: string}
          - {name: group_value, data_type: string}
          - {name: is_open, data_type: boolean}
          - {name: event_id, data_type: string}
          - {name: event_count, data_type: bigint}
          - {name: format, data_type: bigint}

      - name: known_anomaly
        description: The anomalies that an open cause has had, so that only a new one makes another event.
        columns:
          - {name: anomaly_id, data_type: string}
          - {name: cause_id, data_type: string}
          - {name: series, data_type: string, description: "Its group and metric, or (many) for over 20 in one period."}
          - {name: period, data_type: string}
          - {name: step, data_type: bigint, description: "The period as a number that grows by one."}
          - {name: format, data_type: bigint}
