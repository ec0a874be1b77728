CREATE TABLE IF NOT EXISTS runs (
    id INTEGER PRIMARY KEY,
    as_of TEXT NOT NULL,
    scope TEXT NOT NULL,  -- night, ingest or backfill
    started TEXT NOT NULL,
    outcome TEXT  -- JSON; NULL while it runs, and for good if it was killed
);
-- Each problem's latest training is kept, whether or not it gave a new champion.
CREATE TABLE IF NOT EXISTS trainings (
    problem TEXT PRIMARY KEY,
    fingerprint TEXT NOT NULL,
    reason TEXT NOT NULL,
    leaderboard TEXT NOT NULL
);
