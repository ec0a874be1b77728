-- How many transactions have changed the ledger, which tells an older copy from the latest.
CREATE TABLE IF NOT EXISTS edition (id INTEGER PRIMARY KEY CHECK (id = 1), number INTEGER NOT NULL);
-- Each file of readings, entered before it is written. Only a file listed here is ever deleted.
CREATE TABLE IF NOT EXISTS reading_files (
    path TEXT PRIMARY KEY,  -- under state/readings/
    size INTEGER NOT NULL,
    checksum TEXT NOT NULL
);
-- The first and last time of a plant batch's readings, in ms.
CREATE TABLE IF NOT EXISTS batch_spans (
    batch INTEGER PRIMARY KEY,
    first INTEGER NOT NULL,
    last INTEGER NOT NULL
);
-- Batches whose file has since been replaced by one in which their lines may lie elsewhere.
CREATE TABLE IF NOT EXISTS replaced_batches (batch INTEGER PRIMARY KEY);
-- Batches that are read again if their content is still in the inbox.
CREATE TABLE IF NOT EXISTS rereads (batch INTEGER PRIMARY KEY);
-- Batches that a person took back. Their rows stay stored, and count for nothing.
CREATE TABLE IF NOT EXISTS withdrawals (batch INTEGER PRIMARY KEY, day TEXT NOT NULL);
-- Batches that replaced too many stored values to be an ordinary correction.
CREATE TABLE IF NOT EXISTS overwrites (
    batch INTEGER PRIMARY KEY,
    worst_column TEXT,  -- of a plant batch
    account TEXT NOT NULL,  -- what was replaced, in words
    night TEXT  -- the first that reported it
);
-- Each `formerly` that has been followed, since its old name may be in use again.
CREATE TABLE IF NOT EXISTS source_renames (old TEXT, new TEXT, PRIMARY KEY (old, new));
