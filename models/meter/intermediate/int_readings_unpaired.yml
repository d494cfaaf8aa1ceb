models:
  - name: int_readings_unpaired
    description: One row per deduped reading that gives no consumption, with the `reason`.

    data_tests:
      - satisfies:
          name: counter_falls
          arguments: {condition: not has_fallen}
          config:
            enabled: "{{ (target.profile_name == 'dyetest' and var('meter_source', 'sample') == 'landing') | as_bool }}"
            severity: warn
            meta: {action: quarantine, dimension: consistency, dataset: int_readings_deduped}
