-- The count of transactions that have changed the ledger tells an older copy from the latest.
CREATE TABLE IF NOT EXISTS edition (id INTEGER PRIMARY KEY CHECK (id = 1), number INTEGER NOT NULL);
-- Each file of readings is entered before it is written. Only a file listed here is ever deleted.
CREATE TABLE IF NOT EXISTS reading_files (
    path TEXT PRIMARY KEY,  -- under state/readings/
    size INTEGER NOT NULL,
    checksum TEXT NOT NULL
);
-- A span runs from the first to the last of a plant batch's readings, in ms.
CREATE TABLE IF NOT EXISTS batch_spans (
    batch INTEGER PRIMARY KEY,
    first INTEGER NOT NULL,
    last INTEGER NOT NULL
);
-- These batches' files have since been replaced by ones in which their lines may lie elsewhere.
CREATE TABLE IF NOT EXISTS replaced_batches (batch INTEGER PRIMARY KEY);
-- These batches are read again if their content is still in the inbox.
CREATE TABLE IF NOT EXISTS rereads (batch INTEGER PRIMARY KEY);
-- A person took these batches back. Their rows stay stored, and count for nothing.
CREATE TABLE IF NOT EXISTS withdrawals (batch INTEGER PRIMARY KEY, day TEXT NOT NULL);
-- These batches replaced too many stored values to be an ordinary correction.
CREATE TABLE IF NOT EXISTS overwrites (
    batch INTEGER PRIMARY KEY,
    worst_column TEXT,  -- of a plant batch
    account TEXT NOT NULL,  -- what was replaced, in words
    night TEXT  -- the first that reported it
);
-- Each `formerly` that has been followed is kept, since its old name may be in use again.
CREATE TABLE IF NOT EXISTS source_renames (old TEXT, new TEXT, PRIMARY KEY (old, new));
