"""Which readings to trust, and the hourly and daily values that follow."""
