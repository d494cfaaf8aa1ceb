"""What report.html is made of: its markup, style and scripts, and the sentences that they show."""
