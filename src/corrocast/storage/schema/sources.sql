-- A batch is one version of one file. Of two readings for the same time, the higher id wins.
CREATE TABLE IF NOT EXISTS batches (
    id INTEGER PRIMARY KEY,
    source TEXT NOT NULL,
    role TEXT NOT NULL,  -- "plant" or "lab"
    file TEXT NOT NULL,
    digest TEXT NOT NULL,
    received INTEGER NOT NULL,
    recipe TEXT NOT NULL,  -- the keys that it was read with
    rows INTEGER NOT NULL,
    remarks TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS lab_sheets (batch INTEGER PRIMARY KEY, sheet TEXT NOT NULL);
-- A signature spares hashing a file that has not been touched.
CREATE TABLE IF NOT EXISTS seen_files (
    file TEXT PRIMARY KEY,
    signature TEXT NOT NULL,
    digest TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS cell_notes (id INTEGER PRIMARY KEY, text TEXT NOT NULL);
-- One Parquet file holds a source's readings of one UTC month.
CREATE TABLE IF NOT EXISTS reading_months (
    source TEXT NOT NULL,
    month TEXT NOT NULL,
    file TEXT NOT NULL,
    revisions TEXT NOT NULL,  -- by column, in the order of the file's row groups
    PRIMARY KEY (source, month)
);
