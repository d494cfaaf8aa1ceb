"""What every part needs: errors, SQL quoting, options, YAML, secrets and the terminal."""
