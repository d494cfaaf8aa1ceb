models:
  - name: fct_consumption
    description: >
      Stage 3, consumption. One row per subscriber, period, region and unit. The use between two accepted reads of a
      counter is spread evenly over the days between them.
    config:
      meta: {tier: 2, partition: period, watermark: period}
    columns:
      - name: consumption
        description: The month's share of each step from read to read, times the multiplier, over all of the subscriber's meters.
      - name: unit
        description: The base unit of the var `units`.
      - name: is_estimated
        description: One of the steps ends at an estimate.
      - name: is_correction
        description: It takes back part of an estimate that was too high.
      - name: meter_days
        description: The days of the month that reads cover, summed over the meters.
