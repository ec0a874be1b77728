"""Wells and their surveys from sheets, and caliper and thickness logs."""
