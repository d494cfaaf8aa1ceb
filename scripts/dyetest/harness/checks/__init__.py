"""What may notice a change: data tests, freshness rules, and checks outside dbt."""
