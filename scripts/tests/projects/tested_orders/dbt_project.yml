name: tested_orders
version: "1.0.0"
profile: tested_orders

flags:
  send_anonymous_usage_stats: false
  require_generic_test_arguments_property: true
