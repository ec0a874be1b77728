CREATE TABLE IF NOT EXISTS versions (
    problem TEXT NOT NULL,
    version INTEGER NOT NULL,
    model TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    error REAL NOT NULL,
    served INTEGER NOT NULL DEFAULT 0,    -- has been the champion
    rejected INTEGER NOT NULL DEFAULT 0,  -- a person rolled back from it
    pruned INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (problem, version)
);
CREATE TABLE IF NOT EXISTS champions (
    problem TEXT PRIMARY KEY,
    version INTEGER NOT NULL,
    held TEXT CHECK (held IN ('pin', 'rollback'))
);
CREATE TABLE IF NOT EXISTS promotions (
    id INTEGER PRIMARY KEY,
    problem TEXT NOT NULL,
    version INTEGER NOT NULL,
    action TEXT NOT NULL,
    day TEXT NOT NULL,
    reason TEXT NOT NULL
);
