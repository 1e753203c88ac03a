-- The installation, and the sources and routes that it has known. Other tables name these by id, so
-- a rename touches one row. They do so without foreign keys, which would lock that row on every insert.

-- +goose Up
CREATE TABLE hookonce.installation (
    singleton    boolean PRIMARY KEY DEFAULT true CHECK (singleton),
    -- Part of the stream's name, so that installations can share a NATS.
    id           text NOT NULL DEFAULT left(md5(gen_random_uuid()::text), 12),
    -- Workers count this up. One that finds it lower than it has seen knows that the database went back.
    pulse        bigint NOT NULL DEFAULT 0,
    pulse_at     timestamptz NOT NULL DEFAULT now(),
    -- Set from such a finding until `hookonce restored` has run.
    went_back_to timestamptz
);
INSERT INTO hookonce.installation DEFAULT VALUES;

-- Intervals whose writes a restore lost.
CREATE TABLE hookonce.restores (
    lost_until timestamptz PRIMARY KEY,
    lost_from  timestamptz NOT NULL,
    actor      text NOT NULL
);

CREATE TABLE hookonce.sources (
    id         smallint PRIMARY KEY,
    name       text NOT NULL,
    -- Every name that it has had. The first goes into effect keys.
    names      text[] NOT NULL,
    -- Digests of the ways to make a reference that an operator has agreed to.
    key_rules  text[] NOT NULL,
    in_config  boolean NOT NULL,
    -- Set once `was: null` has said that it is gone for good, so that no later name is taken for it.
    dismissed  boolean NOT NULL,
    sender     text NOT NULL,
    first_seen timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE hookonce.routes (
    id            smallint PRIMARY KEY,
    name          text NOT NULL,
    names         text[] NOT NULL,
    key_rules     text[] NOT NULL,
    in_config     boolean NOT NULL,
    dismissed     boolean NOT NULL,

    -- What the operator's command needs of the config, as the last service to start had it.
    action        text NOT NULL,
    source_ids    smallint[] NOT NULL,
    events        text[] NOT NULL,
    effect        text NOT NULL,
    shares_keys   boolean NOT NULL,
    safe_for      interval NOT NULL,
    has_confirm   boolean NOT NULL,

    paused_at     timestamptz,
    paused_by     text,
    pause_note    text,

    -- The breaker: the different jobs that have failed in a row, and how many of them went to review.
    failing       bigint[] NOT NULL DEFAULT '{}',
    failing_cost  integer NOT NULL DEFAULT 0,
    -- When the first of them started. An attempt from before then says nothing of the destination now.
    failing_since timestamptz,
    opened_at     timestamptz,
    -- Null while open means that it waits for `resume`.
    probe_at      timestamptz,
    probe_job     bigint,
    probes        integer NOT NULL DEFAULT 0,
    probes_cost   integer NOT NULL DEFAULT 0,

    -- The last start time that `rate` has handed out.
    last_slot     timestamptz NOT NULL DEFAULT 'epoch'
) WITH (fillfactor = 30);

CREATE TABLE hookonce.workers (
    id        bigint PRIMARY KEY,
    route_ids smallint[] NOT NULL,
    seen_at   timestamptz NOT NULL
);
