-- Counts that never need a scan of history. A commit appends to `tally_deltas`, where it waits for no
-- other commit, and a background pass folds those rows into the other two tables.
--
-- Kinds: accepted, reconciled and imported (together, the claims); repeated; refused; completed, skipped
-- and rejected (the ended jobs); failed (a job entered dead-letter or needs-review).

-- +goose Up
CREATE TABLE hookonce.tally_deltas (
    at        timestamptz NOT NULL DEFAULT now(),
    count     bigint NOT NULL,
    source_id smallint NOT NULL,
    route_id  smallint NOT NULL DEFAULT 0,
    kind      text NOT NULL
) WITH (
    autovacuum_vacuum_scale_factor = 0,
    autovacuum_vacuum_threshold = 2000,
    autovacuum_vacuum_cost_delay = 0
);

CREATE TABLE hookonce.tally_totals (
    last_at   timestamptz NOT NULL,
    count     bigint NOT NULL,
    source_id smallint NOT NULL,
    route_id  smallint NOT NULL,
    kind      text NOT NULL,
    PRIMARY KEY (source_id, route_id, kind)
) WITH (fillfactor = 50);

CREATE TABLE hookonce.tally_minutes (
    minute timestamptz NOT NULL,
    count  bigint NOT NULL,
    kind   text NOT NULL,
    PRIMARY KEY (minute, kind)
) WITH (fillfactor = 80);

-- The exact totals.
CREATE VIEW hookonce.tallies AS
SELECT source_id, route_id, kind, sum(count)::bigint AS count, max(last_at) AS last_at
FROM (
    SELECT source_id, route_id, kind, count, last_at FROM hookonce.tally_totals
    UNION ALL
    SELECT source_id, route_id, kind, count, at FROM hookonce.tally_deltas
) AS both_parts
GROUP BY source_id, route_id, kind;
