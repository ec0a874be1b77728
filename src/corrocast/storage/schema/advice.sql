-- This goes with an alert's message. An alert of format 1 has no row until a night renews it.
CREATE TABLE IF NOT EXISTS alert_advice (
    id INTEGER PRIMARY KEY,  -- the alert's
    action TEXT NOT NULL,
    verdict TEXT,
    link TEXT NOT NULL
);
