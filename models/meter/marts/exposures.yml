exposures:
  - name: published_consumption
    description: The regional figures that the utility publishes.
    type: dashboard
    owner: {name: reporting}
    depends_on: [ref('rpt_region_mean'), ref('rpt_region_month')]
    config:
      enabled: "{{ (target.profile_name == 'dyetest') | as_bool }}"
