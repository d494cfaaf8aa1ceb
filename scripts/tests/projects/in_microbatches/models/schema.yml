sources: [{name: raw, tables: [{name: events, config: {event_time: happened_at}}]}]
models: [{name: yearly, columns: [{name: amount, data_tests: [not_null]}]}]
