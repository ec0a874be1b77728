-- A forecast may be made late, for a missed night or with `--as-of`. This says when it was made.
CREATE TABLE IF NOT EXISTS issue_times (
    problem TEXT NOT NULL,
    unit TEXT NOT NULL,
    issued TEXT NOT NULL,
    made TEXT NOT NULL,  -- by the clock, in UTC
    PRIMARY KEY (problem, unit, issued)
);
