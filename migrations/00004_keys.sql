-- Effect keys, order keys and `after`: what one job's start has to do with other jobs.

-- +goose Up
CREATE TYPE hookonce.effect_state AS ENUM ('held', 'done', 'rejected');

CREATE TABLE hookonce.effects (
    key    uuid PRIMARY KEY,
    job_id bigint, -- null when imported
    state  hookonce.effect_state NOT NULL
) WITH (fillfactor = 90);

CREATE TABLE hookonce.order_keys (
    key    uuid PRIMARY KEY,
    holder bigint,
    mark   numeric -- the highest `by` that has completed
) WITH (fillfactor = 80);

-- What stands in a job's way now, or null. Starting a job and waking one ask this same question.
-- +goose StatementBegin
CREATE FUNCTION hookonce.obstacle(
    job bigint, claim bigint, received timestamptz,
    effect uuid, line uuid, place numeric, skips_late boolean, first_route smallint, first_effect uuid
) RETURNS text LANGUAGE plpgsql STABLE AS $$
DECLARE
    twin  hookonce.effects;
    turn  hookonce.order_keys;
    first record;
BEGIN
    IF effect IS NOT NULL THEN
        SELECT * INTO twin FROM hookonce.effects WHERE key = effect;
        IF twin.state = 'done' THEN RETURN 'effect-done'; END IF;
        IF twin.state = 'rejected' THEN RETURN 'effect-rejected'; END IF;
        IF twin.job_id <> job THEN RETURN 'waits-for-twin'; END IF;
    END IF;

    IF first_route IS NOT NULL THEN
        SELECT * INTO twin FROM hookonce.effects WHERE key = first_effect;
        IF twin.state = 'rejected' THEN RETURN 'after-not-done'; END IF;
        IF twin.state IS DISTINCT FROM 'done' THEN
            SELECT state, cause INTO first FROM hookonce.all_jobs WHERE claim_id = claim AND route_id + 0 = first_route;
            IF NOT FOUND THEN
                -- That route did not take this notice. A twin may still bring the effect while its sender retries.
                IF twin.state = 'held' OR received > now() - interval '3 days'
                   AND (SELECT shares_keys FROM hookonce.routes WHERE id = first_route) THEN
                    RETURN 'waits-for-after';
                END IF;
                RETURN 'after-not-done';
            ELSIF first.state = 'completed' OR first.cause = 'effect-done' THEN
                NULL;
            ELSIF first.state IN ('skipped', 'rejected') AND twin.state IS NULL THEN
                RETURN 'after-not-done';
            ELSE
                RETURN 'waits-for-after';
            END IF;
        END IF;
    END IF;

    IF line IS NOT NULL THEN
        SELECT * INTO turn FROM hookonce.order_keys WHERE key = line;
        IF turn.holder = job THEN RETURN NULL; END IF;
        IF skips_late AND place < turn.mark THEN RETURN 'stale'; END IF;
        IF turn.holder IS NOT NULL THEN RETURN 'waits-for-order'; END IF;
        SELECT id, order_by INTO first FROM hookonce.jobs WHERE waits_on = line ORDER BY order_by, id LIMIT 1;
        IF (first.order_by, first.id) < (place, job) THEN RETURN 'waits-for-order'; END IF;
    END IF;
    RETURN NULL;
END $$;
-- +goose StatementEnd

-- Takes a job's keys for its start, or says why not. The caller holds the job's row and the keys' advisory
-- locks, so no other start comes between the check and the taking.
-- +goose StatementBegin
CREATE FUNCTION hookonce.take_keys(
    job bigint, expected_version integer,
    effect uuid, line uuid, place numeric, skips_late boolean, first_route smallint, first_effect uuid
) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    locked record;
    found_obstacle text;
BEGIN
    SELECT claim_id, received_at, version INTO locked FROM hookonce.jobs WHERE id = job;
    -- The caller's guard will then match no row, so no key may be taken.
    IF locked.version IS DISTINCT FROM expected_version THEN RETURN NULL; END IF;

    found_obstacle := hookonce.obstacle(
        job, locked.claim_id, locked.received_at, effect, line, place, skips_late, first_route, first_effect);
    IF found_obstacle IS NOT NULL THEN RETURN found_obstacle; END IF;

    IF effect IS NOT NULL THEN
        INSERT INTO hookonce.effects VALUES (effect, job, 'held') ON CONFLICT DO NOTHING;
        -- An import or a late answer takes no advisory lock, and may have come first.
        IF NOT FOUND THEN
            PERFORM FROM hookonce.effects WHERE key = effect AND job_id = job AND state = 'held';
            IF NOT FOUND THEN RETURN 'waits-for-twin'; END IF;
        END IF;
    END IF;
    IF line IS NOT NULL THEN
        INSERT INTO hookonce.order_keys AS o VALUES (line, job)
        ON CONFLICT (key) DO UPDATE SET holder = job;
    END IF;
    RETURN NULL;
END $$;
-- +goose StatementEnd

-- Brings a job's keys in line with the state that it has just reached.
-- +goose StatementBegin
CREATE FUNCTION hookonce.settle_keys(
    job bigint, reached hookonce.state, in_doubt boolean, effect uuid, line uuid, place numeric
) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    IF effect IS NULL THEN
        NULL;
    ELSIF reached = 'completed' THEN
        INSERT INTO hookonce.effects AS e VALUES (effect, job, 'done')
        ON CONFLICT (key) DO UPDATE SET job_id = job, state = 'done' WHERE e.state <> 'done';
    ELSIF reached = 'rejected' AND in_doubt THEN
        INSERT INTO hookonce.effects AS e VALUES (effect, job, 'rejected')
        ON CONFLICT (key) DO UPDATE SET state = 'rejected' WHERE e.job_id = job AND e.state = 'held';
    ELSIF in_doubt THEN
        -- Doubt from a restore comes without a start, so the key may not be held yet.
        INSERT INTO hookonce.effects VALUES (effect, job, 'held') ON CONFLICT DO NOTHING;
    ELSE
        DELETE FROM hookonce.effects WHERE key = effect AND job_id = job AND state = 'held';
    END IF;

    IF line IS NULL THEN
        NULL;
    ELSIF reached = 'completed' THEN
        -- A person may say "done" of a job that never started, so the row may not exist yet.
        INSERT INTO hookonce.order_keys AS o VALUES (line, NULL, place)
        ON CONFLICT (key) DO UPDATE SET mark = greatest(o.mark, place), holder = nullif(o.holder, job);
    ELSIF reached = 'rejected' OR NOT in_doubt THEN
        UPDATE hookonce.order_keys SET holder = NULL WHERE key = line AND holder = job;
    END IF;
    RETURN NULL;
END $$;
-- +goose StatementEnd
