-- One row for each source whose sender's events are listed. Its lease is a row and not a session's lock,
-- so that it passes through PgBouncer and ends when its holder freezes.

-- +goose Up
CREATE TABLE hookonce.reconciliations (
    source_id      smallint PRIMARY KEY,
    reference_rule text NOT NULL,
    -- No event before this is fetched unless a person asks.
    earliest       timestamptz NOT NULL,
    cursor_before  timestamptz NOT NULL,
    cursor_after   text NOT NULL DEFAULT '',

    -- A holder whose lease has ended is a run that was cut short.
    holder         bigint,
    lease_until    timestamptz NOT NULL DEFAULT 'epoch',
    -- The end of a wait that the sender has asked for.
    hold_until     timestamptz NOT NULL DEFAULT 'epoch',

    started_at     timestamptz,
    finished_at    timestamptz,
    succeeded_at   timestamptz,
    error          text NOT NULL DEFAULT '',
    found          bigint NOT NULL DEFAULT 0,
    found_in_all   bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 30);
