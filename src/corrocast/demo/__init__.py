"""The demo site: simulated circuits and the casing paper's coupons."""
