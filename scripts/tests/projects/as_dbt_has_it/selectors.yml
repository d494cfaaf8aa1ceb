selectors:
  - name: nightly
    default: true
    definition:
      union: ["fqn:*", "source:*", exclude: ["tag:weekly"]]
