-- What a build sent to the hosts that the operator lists, and the uploads that it was refused elsewhere.
CREATE TABLE uploads (
    build BIGINT NOT NULL REFERENCES builds (id),
    host TEXT NOT NULL,
    sent_bytes BIGINT NOT NULL,
    refused BIGINT NOT NULL,
    PRIMARY KEY (build, host)
);

-- Deliveries and records that cannot be read. A build that cannot be read has the reason 'unreadable' in its own row.
CREATE TABLE unreadable_rows (
    name TEXT PRIMARY KEY, -- what the operator calls it
    delivery TEXT, -- its guid, unless it is a record
    problem TEXT NOT NULL,
    is_cancelled BIGINT NOT NULL DEFAULT 0,
    changed_at BIGINT NOT NULL,
    text TEXT NOT NULL -- a copy, since the row itself may be pruned for its size
);

-- The queue's name for the worker that claimed the build last. Its heartbeat has taken the place of `pulse`.
ALTER TABLE builds ADD COLUMN holder TEXT NOT NULL DEFAULT '';

ALTER TABLE builds ADD COLUMN is_issue_closed BIGINT NOT NULL DEFAULT 0;
-- The epoch in which its worker waits for GitHub's limit on writes. A new claim ends the wait with the epoch.
ALTER TABLE builds ADD COLUMN paced_epoch BIGINT;

-- The last hour's writes to GitHub, which all workers count against one allowance for each installation.
CREATE TABLE github_writes (
    installation BIGINT NOT NULL,
    at_millis BIGINT NOT NULL
);
CREATE INDEX github_writes_by_time ON github_writes (installation, at_millis);

-- A build's repository, issue and title in lower case. Each search first adds the builds that are new since the last.
CREATE TABLE search_texts (
    build BIGINT PRIMARY KEY REFERENCES builds (id),
    text TEXT NOT NULL
);

-- The retro reads the flakes of its period alone.
CREATE INDEX flakes_by_time ON flakes (at);
