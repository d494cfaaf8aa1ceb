sources:
  - name: till
    schema: "{{ target.schema }}"
    tables:
      - name: orders
        config:
          loaded_at_field: loaded_at
          freshness: {warn_after: {count: 1, period: day}, error_after: {count: 10, period: day}}
        data_tests:
          - dyetest.satisfies:
              name: positive
              arguments: {condition: amount > 0}
              config: {error_if: "> 5"}
      - name: held
      - name: rates
      - name: visits
        data_tests:
          - dyetest.metric_anomalies:
              name: usual_visits
              arguments: {period: month, grain: month, metrics: sum(visitors), by: shop}
              config: {severity: warn}
      - name: payments
        config: {event_time: paid_at}

unit_tests:
  - name: doubles
    model: doubled
    given:
      - {input: "source('till', 'rates')", rows: [{rate: 2}]}
    expect:
      rows: [{rate: 4}]
