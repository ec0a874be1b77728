-- No ruling is ever deleted. Its terms, and who made and undid it, are JSON.
CREATE TABLE IF NOT EXISTS rulings (
    id INTEGER PRIMARY KEY,
    terms TEXT NOT NULL,
    made TEXT NOT NULL,
    undone TEXT
);
-- This holds what people know of each alert, against which it is worse or due a reminder.
CREATE TABLE IF NOT EXISTS alert_watch (
    id INTEGER PRIMARY KEY,  -- of the alert
    signs TEXT NOT NULL,
    told TEXT NOT NULL,  -- the last night on which it spoke
    worsened TEXT NOT NULL DEFAULT '',  -- a sentence on how it last got worse
    acknowledgement INTEGER  -- a ruling, until the alert gets worse
);
