-- Times are seconds since the Unix epoch. Money is in millionths of a dollar.

CREATE TABLE deliveries (
    sequence BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    guid TEXT NOT NULL UNIQUE,
    event TEXT NOT NULL,
    received_at BIGINT NOT NULL,
    due_at BIGINT, -- NULL once it is handled
    tries BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX deliveries_due ON deliveries (sequence) WHERE due_at IS NOT NULL;

CREATE TABLE builds (
    id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    key TEXT NOT NULL UNIQUE, -- marks our comments, and names the build's directory
    repository TEXT NOT NULL,
    repository_name TEXT NOT NULL,
    subject TEXT NOT NULL, -- the issue's number, or a digest of a local spec
    delivery TEXT, -- the one that asked for it
    request TEXT NOT NULL,
    base TEXT,
    state TEXT NOT NULL,
    epoch BIGINT NOT NULL DEFAULT 0, -- rises with every claim, and fences earlier holders out
    wake BIGINT NOT NULL DEFAULT 0, -- only the queued job with this number may claim the build
    place TEXT NOT NULL, -- waiting (for a slot), queued, held, resting, local or settled
    pulse BIGINT NOT NULL DEFAULT 0, -- rises while its holder lives
    starts BIGINT NOT NULL DEFAULT 0, -- since the last progress
    stuck_since BIGINT, -- when an outage first kept it from progress
    last_input BIGINT NOT NULL DEFAULT 0,
    comment_id BIGINT,
    pull_request BIGINT,
    may_go_on BIGINT NOT NULL DEFAULT 1, -- 0 once no retry or follow-up can come
    created_at BIGINT NOT NULL,
    roused_at BIGINT NOT NULL, -- when it was admitted, or last taken up again
    settled_at BIGINT,
    in_line_at BIGINT, -- since when it has waited for a worker
    seconds_in_line BIGINT NOT NULL DEFAULT 0,
    -- The rest follows from `state`, so that lists and sums need not read that.
    status TEXT NOT NULL DEFAULT 'running',
    reason TEXT NOT NULL DEFAULT '',
    changed_at BIGINT NOT NULL, -- of the status, the reason or the pull request's fate
    needs_person BIGINT NOT NULL DEFAULT 0, -- 0 again once it is dismissed, or another build has the subject
    is_polishing BIGINT NOT NULL DEFAULT 0,
    approved_in BIGINT, -- the rounds that its first approval took
    fate TEXT -- of its pull request: open, merged_unchanged, merged_changed or closed
);
CREATE UNIQUE INDEX one_active_build ON builds (repository, subject) WHERE settled_at IS NULL;
CREATE INDEX builds_of_subject ON builds (repository, subject);
CREATE INDEX builds_of_pull ON builds (repository, pull_request) WHERE pull_request IS NOT NULL;
CREATE INDEX builds_going_on ON builds (repository) WHERE may_go_on = 1;
CREATE INDEX builds_in_line ON builds (repository, place, id) WHERE settled_at IS NULL;
CREATE INDEX builds_active ON builds (id) WHERE settled_at IS NULL;
CREATE INDEX builds_needing_person ON builds (id) WHERE needs_person = 1;
CREATE INDEX builds_in_review ON builds (id) WHERE fate = 'open';
CREATE INDEX builds_with_base ON builds (settled_at) WHERE base IS NOT NULL;
CREATE INDEX builds_by_change ON builds (changed_at, status, approved_in, fate, seconds_in_line);
CREATE INDEX builds_by_status ON builds (status, reason);

-- Each status that a build has had after its first.
CREATE TABLE changes (
    id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    build BIGINT NOT NULL REFERENCES builds (id),
    at BIGINT NOT NULL,
    status TEXT NOT NULL,
    reason TEXT NOT NULL
);
CREATE INDEX changes_of_build ON changes (build, id);
CREATE INDEX changes_by_time ON changes (at);

-- What another machine needs to take an active build over: git packs and agents' sessions.
CREATE TABLE keepsakes (
    build BIGINT NOT NULL REFERENCES builds (id),
    name TEXT NOT NULL,
    content BYTEA NOT NULL,
    PRIMARY KEY (build, name)
);

CREATE TABLE inputs (
    id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    build BIGINT NOT NULL REFERENCES builds (id),
    input TEXT NOT NULL
);
CREATE INDEX inputs_of_build ON inputs (build, id);

CREATE TABLE records (
    id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    key TEXT, -- a digest of repository, tree and check; NULL when the result must not be reused
    record TEXT NOT NULL,
    used_at BIGINT NOT NULL
);
CREATE INDEX records_by_key ON records (key);

-- One launch of an agent, or one check.
CREATE TABLE spans (
    id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    build BIGINT NOT NULL REFERENCES builds (id),
    repository TEXT NOT NULL,
    stage TEXT NOT NULL,
    role TEXT,
    round BIGINT NOT NULL,
    started_at BIGINT NOT NULL,
    millis BIGINT NOT NULL DEFAULT 0,
    setup_millis BIGINT NOT NULL DEFAULT 0, -- the repository's set-up, which `millis` leaves out
    task TEXT,
    is_repair BIGINT NOT NULL DEFAULT 0,
    is_polish BIGINT NOT NULL DEFAULT 0,
    outcome TEXT, -- NULL while it runs, and for good if its worker died
    record BIGINT, -- a check's, which may have been pruned
    -- The sums of its calls in the ledger, so that a check against a cap does not grow with their number.
    spent BIGINT NOT NULL DEFAULT 0,
    spent_unpriced BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX spans_of_build ON spans (build);
CREATE INDEX spans_by_time ON spans (started_at);

-- What agents do, as it happens.
CREATE TABLE logs (
    id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    span BIGINT NOT NULL REFERENCES spans (id),
    at BIGINT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX logs_of_span ON logs (span, id);

-- Tests that failed, and passed on a second run.
CREATE TABLE flakes (
    record BIGINT NOT NULL,
    name TEXT NOT NULL,
    build BIGINT NOT NULL REFERENCES builds (id),
    at BIGINT NOT NULL,
    PRIMARY KEY (record, name)
);

CREATE TABLE ledger (
    id TEXT PRIMARY KEY,
    span BIGINT NOT NULL REFERENCES spans (id),
    at BIGINT NOT NULL,
    model TEXT, -- NULL for a cost that the agent reported itself
    input_tokens BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    cache_read_tokens BIGINT NOT NULL,
    cache_write_tokens BIGINT NOT NULL,
    cost BIGINT, -- NULL when the price is unknown
    unpriced_tokens BIGINT NOT NULL,
    estimated BIGINT NOT NULL
);
CREATE INDEX ledger_of_span ON ledger (span);
CREATE INDEX ledger_by_time ON ledger (at);

-- The ledger's sums, which every model call is checked against. Triggers keep them.
CREATE TABLE daily_spend (
    day BIGINT NOT NULL, -- its first second
    repository TEXT NOT NULL,
    stage TEXT NOT NULL,
    calls BIGINT NOT NULL,
    input BIGINT NOT NULL,
    output BIGINT NOT NULL,
    cache_read BIGINT NOT NULL,
    cache_write BIGINT NOT NULL,
    cost BIGINT NOT NULL,
    unpriced BIGINT NOT NULL,
    estimated BIGINT NOT NULL,
    PRIMARY KEY (day, repository, stage)
);

CREATE FUNCTION count_entry(entry ledger, times BIGINT) RETURNS void LANGUAGE sql AS $$
    INSERT INTO daily_spend
    SELECT entry.at / 86400 * 86400, repository, stage, times, times * entry.input_tokens, times * entry.output_tokens,
        times * entry.cache_read_tokens, times * entry.cache_write_tokens, times * COALESCE(entry.cost, 0),
        times * entry.unpriced_tokens, times * entry.estimated
    FROM spans WHERE id = entry.span
    ON CONFLICT (day, repository, stage) DO UPDATE SET calls = daily_spend.calls + excluded.calls,
        input = daily_spend.input + excluded.input, output = daily_spend.output + excluded.output,
        cache_read = daily_spend.cache_read + excluded.cache_read,
        cache_write = daily_spend.cache_write + excluded.cache_write, cost = daily_spend.cost + excluded.cost,
        unpriced = daily_spend.unpriced + excluded.unpriced,
        estimated = daily_spend.estimated + excluded.estimated;
    UPDATE spans SET spent = spent + times * COALESCE(entry.cost, 0),
        spent_unpriced = spent_unpriced + times * entry.unpriced_tokens WHERE id = entry.span;
$$;
CREATE FUNCTION count_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP <> 'INSERT' THEN PERFORM count_entry(OLD, -1); END IF;
    IF TG_OP <> 'DELETE' THEN PERFORM count_entry(NEW, 1); END IF;
    RETURN NULL;
END
$$;
CREATE TRIGGER count_change AFTER INSERT OR UPDATE OR DELETE ON ledger FOR EACH ROW EXECUTE FUNCTION count_change();

CREATE TABLE blocked_hosts (
    build BIGINT NOT NULL REFERENCES builds (id),
    host TEXT NOT NULL,
    PRIMARY KEY (build, host)
);

-- Our labels are created once in a repository, so one that people delete stays deleted.
CREATE TABLE created_labels (
    repository TEXT NOT NULL,
    label TEXT NOT NULL,
    PRIMARY KEY (repository, label)
);

-- What implementers have learnt about a repository.
CREATE TABLE insights (
    id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    repository TEXT NOT NULL,
    repository_name TEXT NOT NULL,
    advice TEXT NOT NULL,
    tags TEXT NOT NULL, -- with commas between them
    words TEXT NOT NULL, -- of both, for the search
    build BIGINT NOT NULL REFERENCES builds (id), -- the first to give it
    done BIGINT NOT NULL DEFAULT 0, -- how the tasks that were shown it ended
    failed BIGINT NOT NULL DEFAULT 0,
    touched_at BIGINT NOT NULL
);
CREATE INDEX insights_of_repository ON insights (repository);
CREATE INDEX insight_words ON insights USING GIN (to_tsvector('english', words));

-- The insights that a task was shown, until it ends.
CREATE TABLE insight_uses (
    build BIGINT NOT NULL REFERENCES builds (id),
    task TEXT NOT NULL, -- empty for the work as a whole
    insight BIGINT NOT NULL REFERENCES insights (id) ON DELETE CASCADE,
    PRIMARY KEY (build, task, insight)
);
