"""`dyetest review`: what a pull request did, from two builds on the same data."""
