-- A job lives in `jobs` while it is open, and moves to `ended_jobs` in the statement that ends it.
-- So the table that churns stays small and cheap to vacuum, and the one that grows is only appended to.

-- +goose Up
CREATE TYPE hookonce.state AS ENUM
    ('new', 'started', 'needs-review', 'dead-letter', 'completed', 'skipped', 'rejected');

CREATE SEQUENCE hookonce.job_ids;

CREATE TABLE hookonce.jobs (
    id            bigint PRIMARY KEY DEFAULT nextval('hookonce.job_ids'),
    claim_id      bigint NOT NULL,
    received_at   timestamptz NOT NULL DEFAULT now(),
    source_id     smallint NOT NULL,
    route_id      smallint NOT NULL, -- 0 is no route
    state         hookonce.state NOT NULL,
    version       integer NOT NULL DEFAULT 0,
    attempt       integer NOT NULL DEFAULT 0,
    failures      integer NOT NULL DEFAULT 0,
    lost_leases   integer NOT NULL DEFAULT 0,
    dispatched_at timestamptz,
    due_at        timestamptz,
    token         bigint,
    started_at    timestamptz,
    lease_until   timestamptz,
    safe_until    timestamptz,
    released_at   timestamptz,
    doubts        integer[],
    cause         text,
    waits_on      uuid,
    effect_key    uuid,
    order_key     uuid,
    order_by      numeric,
    skip_late     boolean,
    after_route   smallint,
    after_key     uuid,
    -- No row can fall out of the sweeper's sight, and no dead letter can be in doubt.
    CONSTRAINT jobs_state_is_whole CHECK (CASE state
        WHEN 'new' THEN dispatched_at IS NOT NULL OR due_at IS NOT NULL OR waits_on IS NOT NULL
        WHEN 'started' THEN lease_until IS NOT NULL
        WHEN 'dead-letter' THEN doubts IS NULL
        WHEN 'needs-review' THEN true
        ELSE false END)
) WITH (
    autovacuum_vacuum_scale_factor = 0.02,
    autovacuum_vacuum_threshold = 2000,
    autovacuum_vacuum_cost_delay = 0
);
CREATE INDEX jobs_claim ON hookonce.jobs (claim_id);
CREATE INDEX jobs_dispatched ON hookonce.jobs (route_id, dispatched_at) WHERE dispatched_at IS NOT NULL;
CREATE INDEX jobs_due ON hookonce.jobs (route_id, state, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX jobs_leased ON hookonce.jobs (lease_until) WHERE lease_until IS NOT NULL;
CREATE INDEX jobs_waiting ON hookonce.jobs (waits_on, order_by, id) WHERE waits_on IS NOT NULL;

CREATE TABLE hookonce.ended_jobs (
    id          bigint PRIMARY KEY,
    claim_id    bigint NOT NULL,
    received_at timestamptz NOT NULL,
    started_at  timestamptz,
    ended_at    timestamptz NOT NULL DEFAULT now(),
    source_id   smallint NOT NULL,
    route_id    smallint NOT NULL,
    state       hookonce.state NOT NULL,
    version     integer NOT NULL,
    attempt     integer NOT NULL,
    effect_key  uuid,
    cause       text
);
CREATE INDEX ended_jobs_claim ON hookonce.ended_jobs (claim_id);
CREATE INDEX ended_jobs_listing ON hookonce.ended_jobs (source_id, route_id, state, received_at);
CREATE INDEX ended_jobs_effect ON hookonce.ended_jobs (effect_key) WHERE effect_key IS NOT NULL;

CREATE VIEW hookonce.all_jobs AS
SELECT id, claim_id, received_at, source_id, route_id, state, version, attempt, failures, lost_leases,
       dispatched_at, due_at, token, started_at, lease_until, safe_until, released_at, doubts, cause,
       waits_on, effect_key, order_key, order_by, skip_late, after_route, after_key, NULL::timestamptz AS ended_at
FROM hookonce.jobs
UNION ALL
SELECT id, claim_id, received_at, source_id, route_id, state, version, attempt, 0, 0,
       NULL, NULL, NULL, started_at, NULL, NULL, NULL, NULL, cause,
       NULL, effect_key, NULL, NULL, NULL, NULL, NULL, ended_at
FROM hookonce.ended_jobs;

-- A job's timeline. A job that completes at its first attempt, or is simply skipped, has no row here.
CREATE TABLE hookonce.history (
    job_id     bigint NOT NULL,
    at         timestamptz NOT NULL DEFAULT now(),
    started_at timestamptz,
    version    integer NOT NULL,
    attempt    integer NOT NULL,
    state      hookonce.state NOT NULL, -- afterwards
    kind       text NOT NULL,
    outcome    text,
    cause      text,
    detail     text,
    actor      text,
    kept       jsonb,
    PRIMARY KEY (job_id, version)
);
