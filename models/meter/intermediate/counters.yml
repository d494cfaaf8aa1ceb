models:
  - name: int_handovers
    description: >
      One row per read of a meter that passed from one subscriber to another, or whose reads were sent again under
      another subscriber. The first subscriber's standing reads are not listed.
    config: &on_the_landing_table
      enabled: "{{ (target.profile_name == 'dyetest' and var('meter_source', 'sample') == 'landing') | as_bool }}"
      group: pipeline
      meta: {ledger: false}

  - name: int_counter_links
    description: One row per screened read that continues another counter than its own ids name.
    config: *on_the_landing_table
    columns:
      - name: linked_counter_id
        description: The counter that it continues.
      - name: is_resent
        description: Another subscriber has the same read of the same meter, and that one stands.

  - name: int_counters_in_service
    description: One row per counter, subscriber and region, with the days on which reads of it are expected.
    config:
      meta: {ledger: false}
    columns:
      - name: after_day
        description: The day before its first day in service.
      - name: until_day
        description: Its last day in service. For a meter that has gone silent, see the var `silent_months`.
      - name: is_retired
        description: It went to another subscriber or region, or a newer meter took its place.
