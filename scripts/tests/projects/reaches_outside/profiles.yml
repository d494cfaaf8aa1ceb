fixture:
  target: dev
  outputs:
    dev:
      type: duckdb
      path: ":memory:"
      attach: [{path: ../attached.duckdb, alias: second}]
      secrets: [{type: http, name: api, bearer_token: hunter2-token}]
