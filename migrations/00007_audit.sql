-- What operators did beside deciding on jobs, and the indexes that only their reading needs.

-- +goose Up
-- Each time that a person was shown a payload.
CREATE TABLE hookonce.looks (
    claim_id bigint NOT NULL,
    at       timestamptz NOT NULL DEFAULT now(),
    actor    text NOT NULL
);
CREATE INDEX looks_claim ON hookonce.looks (claim_id, at);

-- Who erased how much. The text that they searched for is a person's data, and is never kept.
CREATE TABLE hookonce.erasures (
    id       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at       timestamptz NOT NULL DEFAULT now(),
    payloads bigint NOT NULL DEFAULT 0,
    -- Kept fields, notes and refusal samples.
    texts    bigint NOT NULL DEFAULT 0,
    actor    text NOT NULL
);

-- A job that simply runs and completes enters neither.
CREATE INDEX jobs_for_a_person ON hookonce.jobs (received_at, id) WHERE state IN ('needs-review', 'dead-letter');
CREATE INDEX ended_jobs_cause ON hookonce.ended_jobs (source_id, route_id, state, cause, received_at) WHERE cause IS NOT NULL;
