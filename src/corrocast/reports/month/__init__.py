"""The report of a month, worked out from what the site has stored."""
