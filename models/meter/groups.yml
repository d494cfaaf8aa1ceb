# Who receives a finding. `can_read` lists the models that a team can look into.
groups:
  - name: pipeline
    owner: {name: Pipeline team}
    config:
      meta:
        can_read:
          - stg_readings_screened
          - stg_readings_quarantined
          - int_readings_deduped
          - fct_consumption
          - fct_region_summary

  - name: reporting
    owner: {name: Reporting team}
    config:
      meta:
        can_read: [fct_region_summary, rpt_region_mean, rpt_region_month]
