-- Workers take turns at this row, so that a digest of alerts is sent once for all of them.

-- +goose Up
CREATE TABLE hookonce.alerts (
    singleton   boolean PRIMARY KEY DEFAULT true CHECK (singleton),
    holder      bigint,
    started_at  timestamptz NOT NULL DEFAULT 'epoch',
    lease_until timestamptz NOT NULL DEFAULT 'epoch',
    succeeded   boolean NOT NULL DEFAULT true,
    -- What each channel has been told, and the counts against which a jump is measured.
    memory      jsonb NOT NULL DEFAULT '{}'
) WITH (fillfactor = 30);
INSERT INTO hookonce.alerts DEFAULT VALUES;
