-- These batches came from a database.
CREATE TABLE IF NOT EXISTS fetches (batch INTEGER PRIMARY KEY, asked TEXT NOT NULL);  -- query, keys
-- A plant source without a row here is fetched from the start of its history.
CREATE TABLE IF NOT EXISTS fetch_marks (
    source TEXT PRIMARY KEY,
    basis TEXT NOT NULL,  -- the query, the keys and the columns
    resume TEXT,  -- the day from which rows are still owed
    timezone TEXT  -- the one in which the stored history was read
);
-- These batches replaced stored values, of which a morning page tells.
CREATE TABLE IF NOT EXISTS corrections (batch INTEGER PRIMARY KEY, account TEXT NOT NULL, night TEXT);
