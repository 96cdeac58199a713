-- Copies the one finished build @count times, as merged builds spread over the last year.
BEGIN;
CREATE TEMP TABLE copies AS
    WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < @count)
    SELECT n, unixepoch() - 86400 - (@count - n) * 365 * 86400 / @count AS at FROM numbers;
INSERT INTO builds (id, key, repository, repository_name, subject, request, state, place, pull_request, may_go_on,
                    created_at, roused_at, settled_at, changed_at, status, approved_in, fate)
    SELECT 1 + n, 'old-' || n, repository, repository_name, 1000000 + n, request, state, 'settled', 1000000 + n, 0,
           at, at, at, at, status, approved_in, 'merged_unchanged'
    FROM copies, builds WHERE id = 1;
INSERT INTO spans (build, repository, stage, role, round, started_at, millis, outcome)
    SELECT 1 + n, repository, stage, role, round, at, millis, outcome FROM copies, spans WHERE build = 1 ORDER BY n;
INSERT INTO changes (build, at, status, reason) SELECT 1 + n, at, 'approved', '' FROM copies;
INSERT INTO ledger (id, span, at, model, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, cost,
                    unpriced_tokens, estimated)
    SELECT 'old-' || id, id, started_at, 'a-model', 9000, 1000, 40000, 0, 50000, 0, 0
    FROM spans WHERE build > 1 AND role IS NOT NULL;
COMMIT;
