fixture:
  target: spark
  outputs:
    spark: {type: spark, method: session, host: localhost, schema: analytics}
