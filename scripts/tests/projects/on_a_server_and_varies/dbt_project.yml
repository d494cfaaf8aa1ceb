name: fixture
profile: fixture
flags:
  send_anonymous_usage_stats: false
