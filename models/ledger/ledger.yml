# The tables are created from this file. The first column of each is its key, and times are in UTC.
sources:
  - name: dyetest
    description: Which data each test evaluated, who owns it, and what was built from it.
    schema: "{{ target.schema }}_dyetest"
    config:
      enabled: "{{ (var('dyetest_ledger', target.profile_name == 'dyetest') and not var('dyetest_sandbox', false)) | as_bool }}"
    tables:
      - name: dataset
        description: One row per model, seed, snapshot and tested source.
        columns:
          - {name: dataset_id, data_type: string, description: "Its unique full name in dbt, such as model.dyetest.fct_consumption."}
          - {name: name, data_type: string}
          - {name: relation_name, data_type: string}
          - {name: tier, data_type: bigint, description: "1 (served) to 3."}
          - {name: owner_team, data_type: string, description: "Its dbt group, or NULL."}
          - {name: staleness_limit_minutes, data_type: bigint}
          - {name: built_at, data_type: timestamp}
          - {name: is_held, data_type: boolean, description: "The last build that had it selected skipped it, or failed on it."}
          - {name: is_retired, data_type: boolean, description: "It is no longer in the project."}
          - {name: format, data_type: bigint}

      - name: dataset_version
        description: One row each time that a dataset's content was found changed.
        columns:
          - {name: version_id, data_type: string}
          - {name: dataset_id, data_type: string}
          - {name: version_number, data_type: bigint}
          - {name: fingerprint, data_type: string}
          - {name: committed_at, data_type: timestamp}
          - {name: watermark, data_type: string}
          - {name: row_count, data_type: bigint}
          - {name: deliveries, data_type: string, description: "In the meter project, the live deliveries, with commas between."}
          - {name: landed, data_type: string, description: "Their rows and total index, by which a recheck knows that they are still the same."}
          - {name: is_promoted, data_type: boolean, description: "A build passed it on to downstream models."}
          - {name: format, data_type: bigint}

      - name: assertion
        description: One row per test on a dataset.
        columns:
          - {name: assertion_id, data_type: string}
          - {name: name, data_type: string}
          - {name: dataset_id, data_type: string}
          - {name: type, data_type: string, description: "The generic test, or singular."}
          - {name: dimension, data_type: string}
          - {name: action, data_type: string, description: "alert, quarantine or halt."}
          - {name: owner, data_type: string, description: "The group that receives its findings. NULL is nobody."}
          - {name: status, data_type: string, description: "active, probation or retired."}
          - {name: format, data_type: bigint}

      - name: assertion_version
        description: One row per version of a test's definition.
        columns:
          - {name: assertion_version_id, data_type: string}
          - {name: assertion_id, data_type: string}
          - {name: expression_hash, data_type: string}
          - {name: expression, data_type: string}
          - {name: published_at, data_type: timestamp}
          - {name: probation_ends_at, data_type: timestamp}
          - {name: format, data_type: bigint}

      - name: verdict
        description: The result of one test version on one data version. Never updated.
        columns:
          - {name: verdict_id, data_type: string}
          - {name: version_id, data_type: string}
          - {name: assertion_version_id, data_type: string}
          - {name: assertion_id, data_type: string}
          - {name: revision, data_type: bigint, description: "For a data version and a test, the highest revision is the current one."}
          - {name: supersedes, data_type: string}
          - {name: outcome, data_type: string, description: "pass, sample_pass, fail or error."}
          - {name: action_taken, data_type: string, description: "What the failure did: alert, quarantine or halt."}
          - {name: failing_rows, data_type: bigint}
          - {name: message, data_type: string, description: "A summary of what failed, or the error."}
          - {name: retroactive, data_type: boolean}
          - {name: sample_fraction, data_type: double}
          - {name: judged_at, data_type: timestamp}
          - {name: format, data_type: bigint}

      - name: dataset_state
        description: One row per dataset and partition, and one for the partition (all).
        columns:
          - {name: state_id, data_type: string}
          - {name: dataset_id, data_type: string}
          - {name: partition_key, data_type: string}
          - {name: state, data_type: string}
          - {name: version_id, data_type: string}
          - {name: last_good_version_id, data_type: string}
          - {name: format, data_type: bigint}

      - name: baseline
        description: The history that an anomaly test had when it gave a verdict, one row per metric.
        columns:
          - {name: baseline_id, data_type: string}
          - {name: verdict_id, data_type: string}
          - {name: metric, data_type: string}
          - {name: trained_from, data_type: string}
          - {name: trained_to, data_type: string}
          - {name: points, data_type: bigint}
          - {name: mean, data_type: double}
          - {name: stddev, data_type: double}
          - {name: minimum, data_type: double}
          - {name: maximum, data_type: double}
          - {name: format, data_type: bigint}

      - name: quarantine_batch
        description: The rows of one delivery that one test rejected.
        columns:
          - {name: batch_id, data_type: string}
          - {name: verdict_id, data_type: string, description: "The verdict that first rejected them."}
          - {name: assertion_id, data_type: string}
          - {name: delivery, data_type: bigint}
          - {name: row_count, data_type: bigint}
          - {name: share_of_batch, data_type: double}
          - {name: quarantined_at, data_type: timestamp}
          - {name: expires_at, data_type: timestamp, description: "When a debt item opens for the batch. Nothing is deleted."}
          - {name: released_at, data_type: timestamp}
          - {name: format, data_type: bigint}

      - name: corruption_window
        description: One row per series of consecutive data versions that fail a test.
        columns:
          - {name: window_id, data_type: string}
          - {name: assertion_id, data_type: string}
          - {name: dataset_id, data_type: string}
          - {name: first_failing_version_id, data_type: string}
          - {name: first_passing_version_id, data_type: string, description: "NULL while the window is open."}
          - {name: discovered_at, data_type: timestamp}
          - {name: format, data_type: bigint}

      - name: override
        description: A test failure that a person overrode. The latest override of a verdict applies.
        columns:
          - {name: override_id, data_type: string}
          - {name: verdict_id, data_type: string}
          - {name: granted_by, data_type: string}
          - {name: justification, data_type: string}
          - {name: granted_at, data_type: timestamp}
          - {name: expires_at, data_type: timestamp}
          - {name: format, data_type: bigint}

      - name: debt_item
        description: Overrides and expired quarantine batches that need a follow-up. Its age counts from opened_at.
        columns:
          - {name: debt_id, data_type: string, description: "The id of its override or quarantine batch."}
          - {name: kind, data_type: string, description: "override or expired_quarantine."}
          - {name: subject, data_type: string}
          - {name: owner, data_type: string}
          - {name: opened_at, data_type: timestamp}
          - {name: closed_at, data_type: timestamp}
          - {name: format, data_type: bigint}

      - name: suspect_mark
        description: A dataset that was built downstream of a failing one, during its corruption window.
        columns:
          - {name: mark_id, data_type: string}
          - {name: window_id, data_type: string}
          - {name: assertion_id, data_type: string}
          - {name: dataset_id, data_type: string}
          - {name: hops, data_type: bigint}
          - {name: marked_at, data_type: timestamp}
          - {name: cleared_at, data_type: timestamp}
          - {name: cleared_by, data_type: string}
          - {name: cleared_because, data_type: string}
          - {name: format, data_type: bigint}
