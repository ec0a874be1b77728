CREATE TABLE IF NOT EXISTS alerts (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    subject TEXT NOT NULL,
    cause TEXT NOT NULL,
    since TEXT NOT NULL,
    message TEXT NOT NULL,
    opened TEXT NOT NULL,
    closed TEXT,
    queued INTEGER NOT NULL DEFAULT 0 -- whether its opening has reached the outbox
);

CREATE TABLE IF NOT EXISTS outbox (
    notice TEXT NOT NULL,
    variable TEXT NOT NULL, -- the name of the environment variable, never what it holds
    title TEXT NOT NULL,
    body TEXT NOT NULL,
    reached TEXT NOT NULL DEFAULT '[]', -- places, among the variable's URLs, that took it
    done INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (notice, variable)
);

CREATE TABLE IF NOT EXISTS issued (
    problem TEXT NOT NULL,
    unit TEXT NOT NULL,
    issued TEXT NOT NULL, -- the last day of the readings that it was made from
    day TEXT NOT NULL,
    backtest INTEGER NOT NULL, -- out of fold, from before the first champion
    version TEXT NOT NULL,
    expected_error REAL NOT NULL,
    rate REAL NOT NULL,
    low REAL NOT NULL,
    high REAL NOT NULL,
    PRIMARY KEY (problem, unit, issued, day)
);
