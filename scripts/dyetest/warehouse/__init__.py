"""The meter warehouse's own commands. The harness never imports this."""
