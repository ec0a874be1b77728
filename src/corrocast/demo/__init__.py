"""Makes the demo site from simulated circuits and the casing paper's coupons."""
