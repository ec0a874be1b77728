"""Child processes, and the loopback addresses on which they listen."""
