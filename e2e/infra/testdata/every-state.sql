-- A database with a job in every state, which every later version must open. Once a release has its
-- migrations, leave it as it is. Until then: go test ./e2e/infra -run KeptDump -regenerate
SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA hookonce;
CREATE TYPE hookonce.effect_state AS ENUM (
    'held',
    'done',
    'rejected'
);
CREATE TYPE hookonce.state AS ENUM (
    'new',
    'started',
    'needs-review',
    'dead-letter',
    'completed',
    'skipped',
    'rejected'
);
CREATE FUNCTION hookonce.obstacle(job bigint, claim bigint, received timestamp with time zone, effect uuid, line uuid, place numeric, skips_late boolean, first_route smallint, first_effect uuid) RETURNS text
    LANGUAGE plpgsql STABLE
    AS $$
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
CREATE FUNCTION hookonce.settle_keys(job bigint, reached hookonce.state, in_doubt boolean, effect uuid, line uuid, place numeric) RETURNS text
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION hookonce.take_keys(job bigint, expected_version integer, effect uuid, line uuid, place numeric, skips_late boolean, first_route smallint, first_effect uuid) RETURNS text
    LANGUAGE plpgsql
    AS $$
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
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE hookonce.alerts (
    singleton boolean DEFAULT true NOT NULL,
    holder bigint,
    started_at timestamp with time zone DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone NOT NULL,
    lease_until timestamp with time zone DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone NOT NULL,
    succeeded boolean DEFAULT true NOT NULL,
    memory jsonb DEFAULT '{}'::jsonb NOT NULL,
    CONSTRAINT alerts_singleton_check CHECK (singleton)
)
WITH (fillfactor='30');
CREATE TABLE hookonce.ended_jobs (
    id bigint NOT NULL,
    claim_id bigint NOT NULL,
    received_at timestamp with time zone NOT NULL,
    started_at timestamp with time zone,
    ended_at timestamp with time zone DEFAULT now() NOT NULL,
    source_id smallint NOT NULL,
    route_id smallint NOT NULL,
    state hookonce.state NOT NULL,
    version integer NOT NULL,
    attempt integer NOT NULL,
    effect_key uuid,
    cause text
);
CREATE SEQUENCE hookonce.job_ids
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE hookonce.jobs (
    id bigint DEFAULT nextval('hookonce.job_ids'::regclass) NOT NULL,
    claim_id bigint NOT NULL,
    received_at timestamp with time zone DEFAULT now() NOT NULL,
    source_id smallint NOT NULL,
    route_id smallint NOT NULL,
    state hookonce.state NOT NULL,
    version integer DEFAULT 0 NOT NULL,
    attempt integer DEFAULT 0 NOT NULL,
    failures integer DEFAULT 0 NOT NULL,
    lost_leases integer DEFAULT 0 NOT NULL,
    dispatched_at timestamp with time zone,
    due_at timestamp with time zone,
    token bigint,
    started_at timestamp with time zone,
    lease_until timestamp with time zone,
    safe_until timestamp with time zone,
    released_at timestamp with time zone,
    doubts integer[],
    cause text,
    waits_on uuid,
    effect_key uuid,
    order_key uuid,
    order_by numeric,
    skip_late boolean,
    after_route smallint,
    after_key uuid,
    CONSTRAINT jobs_state_is_whole CHECK (
CASE state
    WHEN 'new'::hookonce.state THEN ((dispatched_at IS NOT NULL) OR (due_at IS NOT NULL) OR (waits_on IS NOT NULL))
    WHEN 'started'::hookonce.state THEN (lease_until IS NOT NULL)
    WHEN 'dead-letter'::hookonce.state THEN (doubts IS NULL)
    WHEN 'needs-review'::hookonce.state THEN true
    ELSE false
END)
)
WITH (autovacuum_vacuum_scale_factor='0.02', autovacuum_vacuum_threshold='2000', autovacuum_vacuum_cost_delay='0');
CREATE VIEW hookonce.all_jobs AS
 SELECT jobs.id,
    jobs.claim_id,
    jobs.received_at,
    jobs.source_id,
    jobs.route_id,
    jobs.state,
    jobs.version,
    jobs.attempt,
    jobs.failures,
    jobs.lost_leases,
    jobs.dispatched_at,
    jobs.due_at,
    jobs.token,
    jobs.started_at,
    jobs.lease_until,
    jobs.safe_until,
    jobs.released_at,
    jobs.doubts,
    jobs.cause,
    jobs.waits_on,
    jobs.effect_key,
    jobs.order_key,
    jobs.order_by,
    jobs.skip_late,
    jobs.after_route,
    jobs.after_key,
    NULL::timestamp with time zone AS ended_at
   FROM hookonce.jobs
UNION ALL
 SELECT ended_jobs.id,
    ended_jobs.claim_id,
    ended_jobs.received_at,
    ended_jobs.source_id,
    ended_jobs.route_id,
    ended_jobs.state,
    ended_jobs.version,
    ended_jobs.attempt,
    0 AS failures,
    0 AS lost_leases,
    NULL::timestamp with time zone AS dispatched_at,
    NULL::timestamp with time zone AS due_at,
    NULL::bigint AS token,
    ended_jobs.started_at,
    NULL::timestamp with time zone AS lease_until,
    NULL::timestamp with time zone AS safe_until,
    NULL::timestamp with time zone AS released_at,
    NULL::integer[] AS doubts,
    ended_jobs.cause,
    NULL::uuid AS waits_on,
    ended_jobs.effect_key,
    NULL::uuid AS order_key,
    NULL::numeric AS order_by,
    NULL::boolean AS skip_late,
    NULL::smallint AS after_route,
    NULL::uuid AS after_key,
    ended_jobs.ended_at
   FROM hookonce.ended_jobs;
CREATE TABLE hookonce.claims (
    id bigint NOT NULL,
    received_at timestamp with time zone DEFAULT now() NOT NULL,
    event_time timestamp with time zone,
    source_id smallint NOT NULL,
    proof smallint NOT NULL,
    flaw smallint DEFAULT 0 NOT NULL,
    reference text NOT NULL COLLATE pg_catalog."C",
    event text NOT NULL
);
ALTER TABLE hookonce.claims ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME hookonce.claims_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE hookonce.effects (
    key uuid NOT NULL,
    job_id bigint,
    state hookonce.effect_state NOT NULL
)
WITH (fillfactor='90');
CREATE TABLE hookonce.erasures (
    id bigint NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    payloads bigint DEFAULT 0 NOT NULL,
    texts bigint DEFAULT 0 NOT NULL,
    actor text NOT NULL
);
ALTER TABLE hookonce.erasures ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME hookonce.erasures_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE hookonce.expired_notices (
    at timestamp with time zone NOT NULL,
    skew_seconds bigint NOT NULL,
    source_id smallint NOT NULL,
    reference text NOT NULL COLLATE pg_catalog."C",
    event text NOT NULL
);
CREATE TABLE hookonce.fingerprints (
    fingerprint uuid NOT NULL,
    round_ends timestamp with time zone,
    round integer NOT NULL,
    source_id smallint NOT NULL,
    first_value text NOT NULL
);
CREATE TABLE hookonce.history (
    job_id bigint NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    started_at timestamp with time zone,
    version integer NOT NULL,
    attempt integer NOT NULL,
    state hookonce.state NOT NULL,
    kind text NOT NULL,
    outcome text,
    cause text,
    detail text,
    actor text,
    kept jsonb
);
CREATE TABLE hookonce.installation (
    singleton boolean DEFAULT true NOT NULL,
    id text DEFAULT "left"(md5((gen_random_uuid())::text), 12) NOT NULL,
    pulse bigint DEFAULT 0 NOT NULL,
    pulse_at timestamp with time zone DEFAULT now() NOT NULL,
    went_back_to timestamp with time zone,
    CONSTRAINT installation_singleton_check CHECK (singleton)
);
CREATE TABLE hookonce.looks (
    claim_id bigint NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    actor text NOT NULL
);
CREATE TABLE hookonce.migrations (
    id integer NOT NULL,
    version_id bigint NOT NULL,
    is_applied boolean NOT NULL,
    tstamp timestamp without time zone DEFAULT now() NOT NULL
);
ALTER TABLE hookonce.migrations ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME hookonce.migrations_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE hookonce.order_keys (
    key uuid NOT NULL,
    holder bigint,
    mark numeric
)
WITH (fillfactor='80');
CREATE TABLE hookonce.payloads (
    claim_id bigint NOT NULL,
    stored_at timestamp with time zone DEFAULT now() NOT NULL,
    format smallint NOT NULL,
    headers bytea NOT NULL,
    body bytea NOT NULL
)
WITH (toast_tuple_target='8160', autovacuum_vacuum_scale_factor='0.05');
ALTER TABLE ONLY hookonce.payloads ALTER COLUMN headers SET STORAGE EXTERNAL;
ALTER TABLE ONLY hookonce.payloads ALTER COLUMN body SET STORAGE EXTERNAL;
CREATE TABLE hookonce.reconciliations (
    source_id smallint NOT NULL,
    reference_rule text NOT NULL,
    earliest timestamp with time zone NOT NULL,
    cursor_before timestamp with time zone NOT NULL,
    cursor_after text DEFAULT ''::text NOT NULL,
    holder bigint,
    lease_until timestamp with time zone DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone NOT NULL,
    hold_until timestamp with time zone DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone NOT NULL,
    started_at timestamp with time zone,
    finished_at timestamp with time zone,
    succeeded_at timestamp with time zone,
    error text DEFAULT ''::text NOT NULL,
    found bigint DEFAULT 0 NOT NULL,
    found_in_all bigint DEFAULT 0 NOT NULL
)
WITH (fillfactor='30');
CREATE TABLE hookonce.refusal_counts (
    count bigint NOT NULL,
    first_at timestamp with time zone NOT NULL,
    last_at timestamp with time zone NOT NULL,
    source_id smallint NOT NULL,
    reason text NOT NULL
)
WITH (fillfactor='50');
CREATE TABLE hookonce.refusal_samples (
    id bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    skew_seconds bigint NOT NULL,
    source_id smallint NOT NULL,
    reason text NOT NULL,
    unknown_name text NOT NULL,
    cause text NOT NULL
);
ALTER TABLE hookonce.refusal_samples ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME hookonce.refusal_samples_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE hookonce.repeats (
    claim_id bigint NOT NULL,
    count bigint NOT NULL,
    first_at timestamp with time zone NOT NULL,
    last_at timestamp with time zone NOT NULL
)
WITH (fillfactor='80');
CREATE TABLE hookonce.restores (
    lost_until timestamp with time zone NOT NULL,
    lost_from timestamp with time zone NOT NULL,
    actor text NOT NULL
);
CREATE TABLE hookonce.routes (
    id smallint NOT NULL,
    name text NOT NULL,
    names text[] NOT NULL,
    key_rules text[] NOT NULL,
    in_config boolean NOT NULL,
    dismissed boolean NOT NULL,
    action text NOT NULL,
    source_ids smallint[] NOT NULL,
    events text[] NOT NULL,
    effect text NOT NULL,
    shares_keys boolean NOT NULL,
    safe_for interval NOT NULL,
    has_confirm boolean NOT NULL,
    paused_at timestamp with time zone,
    paused_by text,
    pause_note text,
    failing bigint[] DEFAULT '{}'::bigint[] NOT NULL,
    failing_cost integer DEFAULT 0 NOT NULL,
    failing_since timestamp with time zone,
    opened_at timestamp with time zone,
    probe_at timestamp with time zone,
    probe_job bigint,
    probes integer DEFAULT 0 NOT NULL,
    probes_cost integer DEFAULT 0 NOT NULL,
    last_slot timestamp with time zone DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone NOT NULL
)
WITH (fillfactor='30');
CREATE TABLE hookonce.secret_uses (
    matched_at timestamp with time zone,
    source_id smallint NOT NULL,
    place smallint,
    ref text NOT NULL
)
WITH (fillfactor='50');
CREATE TABLE hookonce.sources (
    id smallint NOT NULL,
    name text NOT NULL,
    names text[] NOT NULL,
    key_rules text[] NOT NULL,
    in_config boolean NOT NULL,
    dismissed boolean NOT NULL,
    sender text NOT NULL,
    first_seen timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE hookonce.tally_deltas (
    at timestamp with time zone DEFAULT now() NOT NULL,
    count bigint NOT NULL,
    source_id smallint NOT NULL,
    route_id smallint DEFAULT 0 NOT NULL,
    kind text NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='2000', autovacuum_vacuum_cost_delay='0');
CREATE TABLE hookonce.tally_totals (
    last_at timestamp with time zone NOT NULL,
    count bigint NOT NULL,
    source_id smallint NOT NULL,
    route_id smallint NOT NULL,
    kind text NOT NULL
)
WITH (fillfactor='50');
CREATE VIEW hookonce.tallies AS
 SELECT both_parts.source_id,
    both_parts.route_id,
    both_parts.kind,
    (sum(both_parts.count))::bigint AS count,
    max(both_parts.last_at) AS last_at
   FROM ( SELECT tally_totals.source_id,
            tally_totals.route_id,
            tally_totals.kind,
            tally_totals.count,
            tally_totals.last_at
           FROM hookonce.tally_totals
        UNION ALL
         SELECT tally_deltas.source_id,
            tally_deltas.route_id,
            tally_deltas.kind,
            tally_deltas.count,
            tally_deltas.at
           FROM hookonce.tally_deltas) both_parts
  GROUP BY both_parts.source_id, both_parts.route_id, both_parts.kind;
CREATE TABLE hookonce.tally_minutes (
    minute timestamp with time zone NOT NULL,
    count bigint NOT NULL,
    kind text NOT NULL
)
WITH (fillfactor='80');
CREATE TABLE hookonce.workers (
    id bigint NOT NULL,
    route_ids smallint[] NOT NULL,
    seen_at timestamp with time zone NOT NULL
);
INSERT INTO hookonce.alerts (singleton, holder, started_at, lease_until, succeeded, memory) VALUES (true, NULL, '1970-01-01 00:00:00+00', '1970-01-01 00:00:00+00', true, '{}');
INSERT INTO hookonce.claims (id, received_at, event_time, source_id, proof, flaw, reference, event) VALUES (1, '2027-01-02 10:30:08.17452+00', NULL, 1, 1, 0, 'rejected', 'test');
INSERT INTO hookonce.claims (id, received_at, event_time, source_id, proof, flaw, reference, event) VALUES (2, '2027-01-02 10:30:09.312715+00', NULL, 1, 1, 0, 'completed', 'test');
INSERT INTO hookonce.claims (id, received_at, event_time, source_id, proof, flaw, reference, event) VALUES (3, '2027-01-02 10:30:09.325941+00', NULL, 1, 1, 0, 'skipped', 'test');
INSERT INTO hookonce.claims (id, received_at, event_time, source_id, proof, flaw, reference, event) VALUES (4, '2027-01-02 10:30:09.329862+00', NULL, 1, 1, 0, 'dead-letter', 'test');
INSERT INTO hookonce.claims (id, received_at, event_time, source_id, proof, flaw, reference, event) VALUES (5, '2027-01-02 10:30:09.334074+00', NULL, 1, 1, 0, 'needs-review', 'test');
INSERT INTO hookonce.claims (id, received_at, event_time, source_id, proof, flaw, reference, event) VALUES (6, '2027-01-02 10:30:09.338721+00', NULL, 1, 1, 0, 'started', 'test');
INSERT INTO hookonce.claims (id, received_at, event_time, source_id, proof, flaw, reference, event) VALUES (7, '2027-01-02 10:30:09.346493+00', NULL, 1, 1, 0, 'new', 'test');
INSERT INTO hookonce.effects (key, job_id, state) VALUES ('77915ef0-78e0-4dc3-c758-9d46179db11b', 2, 'done');
INSERT INTO hookonce.effects (key, job_id, state) VALUES ('c5b7cf3f-437e-4455-a6df-4fdc64301e69', 5, 'held');
INSERT INTO hookonce.effects (key, job_id, state) VALUES ('d85fe6a3-05ac-f481-b94e-dbd727ca2a88', 6, 'held');
INSERT INTO hookonce.ended_jobs (id, claim_id, received_at, started_at, ended_at, source_id, route_id, state, version, attempt, effect_key, cause) VALUES (1, 1, '2027-01-02 10:30:08.17452+00', '2027-01-02 10:30:08.178789+00', '2027-01-02 10:30:09.305963+00', 1, 1, 'rejected', 3, 1, 'ac334cc3-18c2-0e38-c1ed-24b153cae5e0', 'resolved');
INSERT INTO hookonce.ended_jobs (id, claim_id, received_at, started_at, ended_at, source_id, route_id, state, version, attempt, effect_key, cause) VALUES (2, 2, '2027-01-02 10:30:09.312715+00', '2027-01-02 10:30:09.317305+00', '2027-01-02 10:30:09.322433+00', 1, 1, 'completed', 2, 1, '77915ef0-78e0-4dc3-c758-9d46179db11b', NULL);
INSERT INTO hookonce.ended_jobs (id, claim_id, received_at, started_at, ended_at, source_id, route_id, state, version, attempt, effect_key, cause) VALUES (3, 3, '2027-01-02 10:30:09.325941+00', NULL, '2027-01-02 10:30:09.327033+00', 1, 1, 'skipped', 1, 0, NULL, 'when-false');
INSERT INTO hookonce.history (job_id, at, started_at, version, attempt, state, kind, outcome, cause, detail, actor, kept) VALUES (1, '2027-01-02 10:30:08.185216+00', '2027-01-02 10:30:08.178789+00', 2, 1, 'dead-letter', 'attempt', 'refused', 'http-422', 'the request was answered 422 Unprocessable Entity', NULL, NULL);
INSERT INTO hookonce.history (job_id, at, started_at, version, attempt, state, kind, outcome, cause, detail, actor, kept) VALUES (1, '2027-01-02 10:30:09.305963+00', NULL, 3, 1, 'rejected', 'decision', 'rejected', 'http-422', 'a test order', 'operator', NULL);
INSERT INTO hookonce.history (job_id, at, started_at, version, attempt, state, kind, outcome, cause, detail, actor, kept) VALUES (4, '2027-01-02 10:30:09.331744+00', '2027-01-02 10:30:09.33075+00', 2, 1, 'dead-letter', 'attempt', 'refused', 'http-422', 'the request was answered 422 Unprocessable Entity', NULL, NULL);
INSERT INTO hookonce.history (job_id, at, started_at, version, attempt, state, kind, outcome, cause, detail, actor, kept) VALUES (5, '2027-01-02 10:30:09.336444+00', '2027-01-02 10:30:09.335276+00', 2, 1, 'needs-review', 'attempt', 'uncertain', 'connection-lost', 'the request was sent, but no answer came: the connection was closed', NULL, NULL);
INSERT INTO hookonce.installation (singleton, id, pulse, pulse_at, went_back_to) VALUES (true, '69c3e907a488', 3, '2027-01-02 10:30:09.171824+00', NULL);
INSERT INTO hookonce.jobs (id, claim_id, received_at, source_id, route_id, state, version, attempt, failures, lost_leases, dispatched_at, due_at, token, started_at, lease_until, safe_until, released_at, doubts, cause, waits_on, effect_key, order_key, order_by, skip_late, after_route, after_key) VALUES (4, 4, '2027-01-02 10:30:09.329862+00', 1, 1, 'dead-letter', 2, 1, 1, 0, NULL, NULL, NULL, '2027-01-02 10:30:09.33075+00', NULL, '2027-01-02 10:30:09.330521+00', NULL, NULL, 'http-422', NULL, '0649f8df-7dd9-e31b-394d-4c6608bb1468', NULL, NULL, NULL, NULL, NULL);
INSERT INTO hookonce.jobs (id, claim_id, received_at, source_id, route_id, state, version, attempt, failures, lost_leases, dispatched_at, due_at, token, started_at, lease_until, safe_until, released_at, doubts, cause, waits_on, effect_key, order_key, order_by, skip_late, after_route, after_key) VALUES (5, 5, '2027-01-02 10:30:09.334074+00', 1, 1, 'needs-review', 2, 1, 1, 0, NULL, '2027-01-02 10:30:09.335778+00', NULL, '2027-01-02 10:30:09.335276+00', NULL, '2027-01-02 10:30:09.33494+00', NULL, '{1}', 'connection-lost', NULL, 'c5b7cf3f-437e-4455-a6df-4fdc64301e69', NULL, NULL, NULL, NULL, NULL);
INSERT INTO hookonce.jobs (id, claim_id, received_at, source_id, route_id, state, version, attempt, failures, lost_leases, dispatched_at, due_at, token, started_at, lease_until, safe_until, released_at, doubts, cause, waits_on, effect_key, order_key, order_by, skip_late, after_route, after_key) VALUES (6, 6, '2027-01-02 10:30:09.338721+00', 1, 1, 'started', 1, 1, 0, 0, NULL, NULL, 894928782603462148, '2027-01-02 10:30:09.339651+00', '2027-01-02 10:30:24.339651+00', '2027-01-02 10:30:09.339335+00', NULL, NULL, NULL, NULL, 'd85fe6a3-05ac-f481-b94e-dbd727ca2a88', NULL, NULL, NULL, NULL, NULL);
INSERT INTO hookonce.jobs (id, claim_id, received_at, source_id, route_id, state, version, attempt, failures, lost_leases, dispatched_at, due_at, token, started_at, lease_until, safe_until, released_at, doubts, cause, waits_on, effect_key, order_key, order_by, skip_late, after_route, after_key) VALUES (7, 7, '2027-01-02 10:30:09.346493+00', 1, 1, 'new', 0, 0, 0, 0, '2027-01-02 10:30:09.346493+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO hookonce.migrations (id, version_id, is_applied, tstamp) VALUES (1, 0, true, '2027-01-02 10:30:07.990188');
INSERT INTO hookonce.migrations (id, version_id, is_applied, tstamp) VALUES (2, 1, true, '2027-01-02 10:30:07.992126');
INSERT INTO hookonce.migrations (id, version_id, is_applied, tstamp) VALUES (3, 2, true, '2027-01-02 10:30:07.998226');
INSERT INTO hookonce.migrations (id, version_id, is_applied, tstamp) VALUES (4, 3, true, '2027-01-02 10:30:08.001286');
INSERT INTO hookonce.migrations (id, version_id, is_applied, tstamp) VALUES (5, 4, true, '2027-01-02 10:30:08.008474');
INSERT INTO hookonce.migrations (id, version_id, is_applied, tstamp) VALUES (6, 5, true, '2027-01-02 10:30:08.009981');
INSERT INTO hookonce.migrations (id, version_id, is_applied, tstamp) VALUES (7, 6, true, '2027-01-02 10:30:08.012098');
INSERT INTO hookonce.migrations (id, version_id, is_applied, tstamp) VALUES (8, 7, true, '2027-01-02 10:30:08.014722');
INSERT INTO hookonce.migrations (id, version_id, is_applied, tstamp) VALUES (9, 8, true, '2027-01-02 10:30:08.016707');
INSERT INTO hookonce.migrations (id, version_id, is_applied, tstamp) VALUES (10, 9, true, '2027-01-02 10:30:08.017577');
INSERT INTO hookonce.payloads (claim_id, stored_at, format, headers, body) VALUES (1, '2027-01-02 10:30:08.17452+00', 0, '\x776562686f6f6b2d69643a72656a65637465640a776562686f6f6b2d74696d657374616d703a313739383838353830380a757365722d6167656e743a476f2d687474702d636c69656e742f312e310a636f6e74656e742d747970653a6170706c69636174696f6e2f6a736f6e0a', '\x7b226964223a2272656a6563746564222c2274797065223a2274657374222c226f72646572223a327d');
INSERT INTO hookonce.payloads (claim_id, stored_at, format, headers, body) VALUES (2, '2027-01-02 10:30:09.312715+00', 0, '\x757365722d6167656e743a476f2d687474702d636c69656e742f312e310a636f6e74656e742d747970653a6170706c69636174696f6e2f6a736f6e0a776562686f6f6b2d69643a636f6d706c657465640a776562686f6f6b2d74696d657374616d703a313739383838353830390a', '\x7b226964223a22636f6d706c65746564222c2274797065223a2274657374222c226f72646572223a317d');
INSERT INTO hookonce.payloads (claim_id, stored_at, format, headers, body) VALUES (3, '2027-01-02 10:30:09.325941+00', 0, '\x776562686f6f6b2d74696d657374616d703a313739383838353830390a757365722d6167656e743a476f2d687474702d636c69656e742f312e310a636f6e74656e742d747970653a6170706c69636174696f6e2f6a736f6e0a776562686f6f6b2d69643a736b69707065640a', '\x7b226964223a22736b6970706564222c2274797065223a2274657374222c226f72646572223a307d');
INSERT INTO hookonce.payloads (claim_id, stored_at, format, headers, body) VALUES (4, '2027-01-02 10:30:09.329862+00', 0, '\x636f6e74656e742d747970653a6170706c69636174696f6e2f6a736f6e0a776562686f6f6b2d69643a646561642d6c65747465720a776562686f6f6b2d74696d657374616d703a313739383838353830390a757365722d6167656e743a476f2d687474702d636c69656e742f312e310a', '\x7b226964223a22646561642d6c6574746572222c2274797065223a2274657374222c226f72646572223a337d');
INSERT INTO hookonce.payloads (claim_id, stored_at, format, headers, body) VALUES (5, '2027-01-02 10:30:09.334074+00', 0, '\x757365722d6167656e743a476f2d687474702d636c69656e742f312e310a636f6e74656e742d747970653a6170706c69636174696f6e2f6a736f6e0a776562686f6f6b2d69643a6e656564732d7265766965770a776562686f6f6b2d74696d657374616d703a313739383838353830390a', '\x7b226964223a226e656564732d726576696577222c2274797065223a2274657374222c226f72646572223a347d');
INSERT INTO hookonce.payloads (claim_id, stored_at, format, headers, body) VALUES (6, '2027-01-02 10:30:09.338721+00', 0, '\x776562686f6f6b2d69643a737461727465640a776562686f6f6b2d74696d657374616d703a313739383838353830390a757365722d6167656e743a476f2d687474702d636c69656e742f312e310a636f6e74656e742d747970653a6170706c69636174696f6e2f6a736f6e0a', '\x7b226964223a2273746172746564222c2274797065223a2274657374222c226f72646572223a357d');
INSERT INTO hookonce.payloads (claim_id, stored_at, format, headers, body) VALUES (7, '2027-01-02 10:30:09.346493+00', 0, '\x636f6e74656e742d747970653a6170706c69636174696f6e2f6a736f6e0a776562686f6f6b2d69643a6e65770a776562686f6f6b2d74696d657374616d703a313739383838353830390a757365722d6167656e743a476f2d687474702d636c69656e742f312e310a', '\x7b226964223a226e6577222c2274797065223a2274657374222c226f72646572223a367d');
INSERT INTO hookonce.routes (id, name, names, key_rules, in_config, dismissed, action, source_ids, events, effect, shares_keys, safe_for, has_confirm, paused_at, paused_by, pause_note, failing, failing_cost, failing_since, opened_at, probe_at, probe_job, probes, probes_cost, last_slot) VALUES (1, 'forward', '{forward}', '{kedd7f327}', true, false, 'http', '{1}', '{}', 'forward', true, '00:00:00', false, NULL, NULL, NULL, '{5}', 1, '2027-01-02 10:30:09.33494+00', NULL, '2027-01-02 10:30:11.336444+00', NULL, 0, 0, '1970-01-01 00:00:00+00');
INSERT INTO hookonce.secret_uses (matched_at, source_id, place, ref) VALUES (NULL, 2, 1, 'env:GITHUB_SECRET');
INSERT INTO hookonce.secret_uses (matched_at, source_id, place, ref) VALUES (NULL, 3, 1, 'env:STRIPE_SECRET');
INSERT INTO hookonce.secret_uses (matched_at, source_id, place, ref) VALUES ('2027-01-02 10:30:09.346207+00', 1, 1, 'env:APP_SECRET');
INSERT INTO hookonce.sources (id, name, names, key_rules, in_config, dismissed, sender, first_seen) VALUES (1, 'app', '{app}', '{k802edca6}', true, false, 'standard-webhooks', '2027-01-02 10:30:08.018871+00');
INSERT INTO hookonce.sources (id, name, names, key_rules, in_config, dismissed, sender, first_seen) VALUES (2, 'github', '{github}', '{kc0b0109d}', true, false, 'github', '2027-01-02 10:30:08.018871+00');
INSERT INTO hookonce.sources (id, name, names, key_rules, in_config, dismissed, sender, first_seen) VALUES (3, 'stripe', '{stripe}', '{k2bed2032}', true, false, 'stripe', '2027-01-02 10:30:08.018871+00');
INSERT INTO hookonce.tally_deltas (at, count, source_id, route_id, kind) VALUES ('2027-01-02 10:30:08.17452+00', 1, 1, 0, 'accepted');
INSERT INTO hookonce.tally_deltas (at, count, source_id, route_id, kind) VALUES ('2027-01-02 10:30:08.185216+00', 1, 1, 1, 'failed');
INSERT INTO hookonce.tally_deltas (at, count, source_id, route_id, kind) VALUES ('2027-01-02 10:30:09.305963+00', 1, 1, 1, 'rejected');
INSERT INTO hookonce.tally_deltas (at, count, source_id, route_id, kind) VALUES ('2027-01-02 10:30:09.312715+00', 1, 1, 0, 'accepted');
INSERT INTO hookonce.tally_deltas (at, count, source_id, route_id, kind) VALUES ('2027-01-02 10:30:09.322433+00', 1, 1, 1, 'completed');
INSERT INTO hookonce.tally_deltas (at, count, source_id, route_id, kind) VALUES ('2027-01-02 10:30:09.325941+00', 1, 1, 0, 'accepted');
INSERT INTO hookonce.tally_deltas (at, count, source_id, route_id, kind) VALUES ('2027-01-02 10:30:09.327033+00', 1, 1, 1, 'skipped');
INSERT INTO hookonce.tally_deltas (at, count, source_id, route_id, kind) VALUES ('2027-01-02 10:30:09.329862+00', 1, 1, 0, 'accepted');
INSERT INTO hookonce.tally_deltas (at, count, source_id, route_id, kind) VALUES ('2027-01-02 10:30:09.331744+00', 1, 1, 1, 'failed');
INSERT INTO hookonce.tally_deltas (at, count, source_id, route_id, kind) VALUES ('2027-01-02 10:30:09.334074+00', 1, 1, 0, 'accepted');
INSERT INTO hookonce.tally_deltas (at, count, source_id, route_id, kind) VALUES ('2027-01-02 10:30:09.336444+00', 1, 1, 1, 'failed');
INSERT INTO hookonce.tally_deltas (at, count, source_id, route_id, kind) VALUES ('2027-01-02 10:30:09.338721+00', 1, 1, 0, 'accepted');
INSERT INTO hookonce.tally_deltas (at, count, source_id, route_id, kind) VALUES ('2027-01-02 10:30:09.346493+00', 1, 1, 0, 'accepted');
INSERT INTO hookonce.workers (id, route_ids, seen_at) VALUES (5123957300153894208, '{1}', '2027-01-02 10:30:09.171824+00');
SELECT pg_catalog.setval('hookonce.claims_id_seq', 7, true);
SELECT pg_catalog.setval('hookonce.erasures_id_seq', 1, false);
SELECT pg_catalog.setval('hookonce.job_ids', 7, true);
SELECT pg_catalog.setval('hookonce.migrations_id_seq', 10, true);
SELECT pg_catalog.setval('hookonce.refusal_samples_id_seq', 1, false);
ALTER TABLE ONLY hookonce.alerts
    ADD CONSTRAINT alerts_pkey PRIMARY KEY (singleton);
ALTER TABLE ONLY hookonce.claims
    ADD CONSTRAINT claims_pkey PRIMARY KEY (id);
ALTER TABLE ONLY hookonce.claims
    ADD CONSTRAINT claims_reference_source_id_key UNIQUE (reference, source_id);
ALTER TABLE ONLY hookonce.effects
    ADD CONSTRAINT effects_pkey PRIMARY KEY (key);
ALTER TABLE ONLY hookonce.ended_jobs
    ADD CONSTRAINT ended_jobs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY hookonce.erasures
    ADD CONSTRAINT erasures_pkey PRIMARY KEY (id);
ALTER TABLE ONLY hookonce.expired_notices
    ADD CONSTRAINT expired_notices_pkey PRIMARY KEY (source_id, reference);
ALTER TABLE ONLY hookonce.fingerprints
    ADD CONSTRAINT fingerprints_pkey PRIMARY KEY (fingerprint, source_id);
ALTER TABLE ONLY hookonce.history
    ADD CONSTRAINT history_pkey PRIMARY KEY (job_id, version);
ALTER TABLE ONLY hookonce.installation
    ADD CONSTRAINT installation_pkey PRIMARY KEY (singleton);
ALTER TABLE ONLY hookonce.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY hookonce.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (id);
ALTER TABLE ONLY hookonce.order_keys
    ADD CONSTRAINT order_keys_pkey PRIMARY KEY (key);
ALTER TABLE ONLY hookonce.payloads
    ADD CONSTRAINT payloads_pkey PRIMARY KEY (claim_id);
ALTER TABLE ONLY hookonce.reconciliations
    ADD CONSTRAINT reconciliations_pkey PRIMARY KEY (source_id);
ALTER TABLE ONLY hookonce.refusal_counts
    ADD CONSTRAINT refusal_counts_pkey PRIMARY KEY (source_id, reason);
ALTER TABLE ONLY hookonce.refusal_samples
    ADD CONSTRAINT refusal_samples_pkey PRIMARY KEY (source_id, reason, id);
ALTER TABLE ONLY hookonce.repeats
    ADD CONSTRAINT repeats_pkey PRIMARY KEY (claim_id);
ALTER TABLE ONLY hookonce.restores
    ADD CONSTRAINT restores_pkey PRIMARY KEY (lost_until);
ALTER TABLE ONLY hookonce.routes
    ADD CONSTRAINT routes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY hookonce.secret_uses
    ADD CONSTRAINT secret_uses_pkey PRIMARY KEY (source_id, ref);
ALTER TABLE ONLY hookonce.sources
    ADD CONSTRAINT sources_pkey PRIMARY KEY (id);
ALTER TABLE ONLY hookonce.tally_minutes
    ADD CONSTRAINT tally_minutes_pkey PRIMARY KEY (minute, kind);
ALTER TABLE ONLY hookonce.tally_totals
    ADD CONSTRAINT tally_totals_pkey PRIMARY KEY (source_id, route_id, kind);
ALTER TABLE ONLY hookonce.workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (id);
CREATE INDEX ended_jobs_cause ON hookonce.ended_jobs USING btree (source_id, route_id, state, cause, received_at) WHERE (cause IS NOT NULL);
CREATE INDEX ended_jobs_claim ON hookonce.ended_jobs USING btree (claim_id);
CREATE INDEX ended_jobs_effect ON hookonce.ended_jobs USING btree (effect_key) WHERE (effect_key IS NOT NULL);
CREATE INDEX ended_jobs_listing ON hookonce.ended_jobs USING btree (source_id, route_id, state, received_at);
CREATE INDEX jobs_claim ON hookonce.jobs USING btree (claim_id);
CREATE INDEX jobs_dispatched ON hookonce.jobs USING btree (route_id, dispatched_at) WHERE (dispatched_at IS NOT NULL);
CREATE INDEX jobs_due ON hookonce.jobs USING btree (route_id, state, due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX jobs_for_a_person ON hookonce.jobs USING btree (received_at, id) WHERE (state = ANY (ARRAY['needs-review'::hookonce.state, 'dead-letter'::hookonce.state]));
CREATE INDEX jobs_leased ON hookonce.jobs USING btree (lease_until) WHERE (lease_until IS NOT NULL);
CREATE INDEX jobs_waiting ON hookonce.jobs USING btree (waits_on, order_by, id) WHERE (waits_on IS NOT NULL);
CREATE INDEX looks_claim ON hookonce.looks USING btree (claim_id, at);
