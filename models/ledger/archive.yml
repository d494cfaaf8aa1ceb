sources:
  - name: dyetest_archive
    description: What `dyetest retain` archives for the periods that can no longer be recomputed.
    schema: "{{ target.schema }}_dyetest"
    config:
      enabled: "{{ (target.profile_name == 'dyetest' and var('dyetest_ledger', true) and not var('dyetest_sandbox', false)) | as_bool }}"
    tables:
      - name: deleted_period
        description: One row each time that a period's readings were deleted.
        columns:
          - {name: deletion_id, data_type: string}
          - {name: period, data_type: string}
          - {name: row_count, data_type: bigint}
          - {name: deleted_at, data_type: timestamp}
          - {name: format, data_type: bigint}

      - name: archived_summary
        description: The rows of rpt_region_month as they were last published.
        columns:
          - {name: cell_id, data_type: string}
          - {name: region, data_type: string}
          - {name: period, data_type: string}
          - {name: unit, data_type: string}
          - {name: consumption, data_type: "decimal(28, 4)"}
          - {name: share_covered, data_type: "decimal(5, 4)"}
          - {name: share_estimated, data_type: "decimal(5, 4)"}
          - {name: archived_at, data_type: timestamp}
          - {name: format, data_type: bigint}

      - name: archived_lineage
        description: The links of row_lineage that led to them, without any subscriber or read.
        columns:
          - {name: link_id, data_type: string}
          - {name: from_stage, data_type: string}
          - {name: from_key, data_type: string}
          - {name: from_period, data_type: string}
          - {name: to_stage, data_type: string}
          - {name: to_key, data_type: string}
          - {name: to_period, data_type: string}
          - {name: region, data_type: string}
          - {name: subscriber, data_type: string}
          - {name: from_value, data_type: "decimal(28, 4)"}
          - {name: source_file, data_type: string}
          - {name: source_line, data_type: bigint}
          - {name: format, data_type: bigint}
