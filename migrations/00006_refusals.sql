-- What receivers turned away, and which secrets matched. Each table stays bounded however much junk
-- arrives: source 0 stands for every unknown name, and writers trim the samples and the references.

-- +goose Up
CREATE TABLE hookonce.refusal_counts (
    count     bigint NOT NULL,
    first_at  timestamptz NOT NULL,
    last_at   timestamptz NOT NULL,
    source_id smallint NOT NULL,
    reason    text NOT NULL,
    PRIMARY KEY (source_id, reason)
) WITH (fillfactor = 50);

CREATE TABLE hookonce.refusal_samples (
    id           bigint GENERATED ALWAYS AS IDENTITY,
    at           timestamptz NOT NULL,
    skew_seconds bigint NOT NULL,
    source_id    smallint NOT NULL,
    reason       text NOT NULL,
    -- The name that was asked for, when no source has it.
    unknown_name text NOT NULL,
    cause        text NOT NULL,
    PRIMARY KEY (source_id, reason, id)
);

-- Genuine notices that were refused as expired before any copy of them was claimed.
CREATE TABLE hookonce.expired_notices (
    at           timestamptz NOT NULL,
    skew_seconds bigint NOT NULL,
    source_id    smallint NOT NULL,
    reference    text COLLATE "C" NOT NULL,
    event        text NOT NULL,
    PRIMARY KEY (source_id, reference)
);

CREATE TABLE hookonce.secret_uses (
    matched_at timestamptz,
    source_id  smallint NOT NULL,
    -- Its place in the source's `secrets`, from 1; null once it has left the config.
    place      smallint,
    -- Where the secret is, such as env:NAME. Never its content.
    ref        text NOT NULL,
    PRIMARY KEY (source_id, ref)
) WITH (fillfactor = 50);
