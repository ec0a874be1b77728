-- This holds what an alert rests on. A ledger of format 3 may lack it until a night has run.
CREATE TABLE IF NOT EXISTS alert_grounds (
    id INTEGER PRIMARY KEY,  -- the alert's
    by_coupons INTEGER NOT NULL,
    repeats TEXT NOT NULL
);
