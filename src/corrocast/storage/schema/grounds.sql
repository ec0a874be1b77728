-- This holds what an alert rests on. An alert from before format 4 has no row.
CREATE TABLE IF NOT EXISTS alert_grounds (
    id INTEGER PRIMARY KEY,  -- the alert's
    by_coupons INTEGER NOT NULL,
    repeats TEXT NOT NULL
);
