-- Adds @count copies of the finished builds, spread over their repositories and over the last year.
-- Of ten, one stopped, one had its pull request closed and two were approved in the second round.
-- A turn of the last 30 days has 30 model calls. Older ones, which no timed page shows, have one.
BEGIN;
CREATE TEMP TABLE copies AS
    WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < @count)
    SELECT originals + n AS copy, 1 + n / 10 % originals AS original,
           unixepoch() - 86400 - (@count - n) * 365 * 86400 / @count AS at,
           IIF(n % 10 = 0, 'escalated', 'approved') AS ending, IIF(n % 10 = 0, 'gate_red', '') AS cause,
           CASE n % 10 WHEN 0 THEN NULL WHEN 1 THEN 'closed' ELSE 'merged_unchanged' END AS pulled,
           IIF(n % 10 IN (2, 3), 2, 1) AS rounds
    FROM numbers, (SELECT MAX(id) AS originals FROM builds);
INSERT INTO builds (id, key, repository, repository_name, subject, request, state, place, pull_request, may_go_on,
                    created_at, roused_at, settled_at, changed_at, status, reason, approved_in, fate)
    SELECT copy, 'old-' || copy, repository, repository_name, 1000000 + copy, request, state, 'settled',
           IIF(pulled IS NULL, NULL, 1000000 + copy), 0, at, at, at, at, ending, cause, IIF(pulled IS NULL, NULL, rounds), pulled
    FROM copies JOIN builds ON id = original;
INSERT INTO spans (build, repository, stage, role, round, started_at, millis, outcome)
    SELECT copy, repository, stage, role, rounds, at, millis, outcome FROM copies JOIN spans ON build = original ORDER BY copy;
INSERT INTO changes (build, at, status, reason) SELECT copy, at, ending, cause FROM copies;
INSERT INTO ledger (id, span, at, model, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, cost,
                    unpriced_tokens, estimated)
    WITH RECURSIVE calls (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM calls WHERE n < 30)
    SELECT 'old-' || id || '-' || n, id, started_at, 'a-model', 9000, 1000, 40000, 0, 50000, 0, 0
    FROM spans CROSS JOIN calls WHERE build >= (SELECT MIN(copy) FROM copies) AND role IS NOT NULL
        AND (n = 1 OR started_at > unixepoch() - 30 * 86400);
COMMIT;
