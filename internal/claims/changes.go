package claims

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"hookonce/internal/job"
)

// written is the database's answer to one change. The zero value means that the job's version had moved.
type written struct {
	applied  bool
	obstacle job.Obstacle
}

// changeSQL writes a group of changes, each guarded by its job's version.
//
// `judged` sorts twice: jobs of one order key must ask for it in their order, and all must have asked
// before the first row moves. The joins use BETWEEN so that the only plan is one index probe a job.
// An obstacle is told only for the job's current version: the caller's own lost start may have moved it.
const changeSQL = `
WITH change AS (
	SELECT unnest($1::int4[]) AS ordinal, unnest($2::int8[]) AS id, unnest($3::timestamptz[]) AS received_at,
		unnest($4::int2[]) AS route_id, unnest($5::int4[]) AS version,
		unnest($6::text[])::hookonce.state AS was, unnest($7::text[])::hookonce.state AS state, unnest($8::text[]) AS cause,
		unnest($9::int4[]) AS attempt, unnest($10::int4[]) AS failures, unnest($11::int8[]) AS token,
		unnest($12::timestamptz[]) AS started_at, unnest($13::interval[]) AS lease,
		unnest($14::text[])::int4[] AS doubts, unnest($15::timestamptz[]) AS safe_until,
		unnest($16::timestamptz[]) AS due_at, unnest($17::bool[]) AS dispatched, unnest($18::uuid[]) AS waits_on,
		unnest($19::timestamptz[]) AS released_at, unnest($20::uuid[]) AS effect_key,
		unnest($21::uuid[]) AS order_key, unnest($22::text[])::numeric AS order_by, unnest($23::bool[]) AS skip_late,
		unnest($24::int2[]) AS after_route, unnest($25::uuid[]) AS after_key, unnest($26::text[])::jsonb AS entry,
		unnest($27::int4[]) AS lost_leases
), judged AS MATERIALIZED (
	SELECT * FROM (
		SELECT c.*, CASE
			WHEN lease = '0' THEN NULL
			WHEN doubts IS NOT NULL AND now() + lease > safe_until THEN 'window-closed'
			WHEN was = 'started' THEN NULL
			WHEN (SELECT pulse FROM hookonce.installation) < $28
				OR route_id = ANY (ARRAY(SELECT id FROM hookonce.routes WHERE id = ANY($29) AND paused_at IS NOT NULL)) THEN 'paused'
			WHEN route_id = ANY (ARRAY(SELECT id FROM hookonce.routes WHERE id = ANY($29) AND opened_at IS NOT NULL))
				AND NOT EXISTS (SELECT FROM hookonce.routes r WHERE r.id = c.route_id AND r.probe_job = c.id) THEN 'breaker-open'
			WHEN num_nonnulls(effect_key, order_key, after_route) > 0
				THEN hookonce.take_keys(id, version - 1, effect_key, order_key, order_by, skip_late, after_route, after_key)
			END AS obstacle
		FROM (SELECT * FROM change ORDER BY order_by, id OFFSET 0) AS c OFFSET 0
	) AS asked ORDER BY id
), kept AS (
	UPDATE hookonce.jobs j SET
		version = c.version, state = c.state, cause = c.cause, attempt = c.attempt, failures = c.failures,
		lost_leases = c.lost_leases, token = c.token,
		started_at = CASE WHEN c.lease > '0' THEN now() ELSE j.started_at END,
		lease_until = CASE WHEN c.lease > '0' THEN now() + c.lease WHEN c.state = 'started' THEN j.lease_until END,
		dispatched_at = CASE WHEN c.dispatched THEN j.dispatched_at END,
		doubts = c.doubts, safe_until = c.safe_until, due_at = c.due_at, waits_on = c.waits_on, released_at = c.released_at,
		effect_key = c.effect_key, order_key = c.order_key, order_by = c.order_by, skip_late = c.skip_late,
		after_route = c.after_route, after_key = c.after_key
	FROM judged c
	WHERE c.state < 'completed' AND c.obstacle IS NULL
		AND j.id BETWEEN c.id AND c.id AND j.version + 1 = c.version AND j.received_at = c.received_at
	RETURNING c.*, j.source_id, j.claim_id
), removed AS (
	DELETE FROM hookonce.jobs j USING judged c
	WHERE c.state >= 'completed'
		AND j.id BETWEEN c.id AND c.id AND j.version + 1 = c.version AND j.received_at = c.received_at
	RETURNING c.*, j.source_id, j.claim_id
), ended AS (
	INSERT INTO hookonce.ended_jobs (id, claim_id, received_at, started_at, source_id, route_id, state, version, attempt, effect_key, cause)
	SELECT id, claim_id, received_at, started_at, source_id, route_id, state, version, attempt, effect_key, cause FROM removed
), applied AS MATERIALIZED (
	SELECT * FROM kept UNION ALL SELECT * FROM removed
), noted AS (
	INSERT INTO hookonce.history (job_id, version, state, started_at, attempt, kind, outcome, cause, detail, actor, kept)
	SELECT id, version, state, CASE WHEN (entry->>'attempt')::int4 = attempt AND entry->>'kind' = 'attempt' THEN started_at END,
		(entry->>'attempt')::int4, entry->>'kind', entry->>'outcome', entry->>'cause', entry->>'detail', entry->>'by', entry->'kept'
	FROM applied WHERE entry IS NOT NULL
), counted AS (
	INSERT INTO hookonce.tally_deltas (source_id, route_id, kind, count)
	SELECT source_id, route_id, CASE WHEN state >= 'completed' THEN state::text ELSE 'failed' END, count(*)
	FROM applied WHERE state >= 'needs-review' AND state <> was GROUP BY source_id, route_id, state
)
SELECT ordinal, CASE WHEN state <> 'started' AND num_nonnulls(effect_key, order_key) > 0
	THEN hookonce.settle_keys(id, state, doubts IS NOT NULL, effect_key, order_key, order_by) END
FROM applied
UNION ALL
SELECT ordinal, obstacle FROM judged c
WHERE CASE WHEN obstacle IS NOT NULL THEN (SELECT j.version + 1 FROM hookonce.jobs j WHERE j.id = c.id) = c.version END`

// reopenSQL moves ended jobs back, so that changeSQL, in the same transaction, finds them.
const reopenSQL = `
WITH taken AS (
	DELETE FROM hookonce.ended_jobs e USING unnest($1::int8[], $2::int4[], $3::timestamptz[]) AS c (id, version, received_at)
	WHERE e.id BETWEEN c.id AND c.id AND e.version + 1 = c.version AND e.received_at + '0' = c.received_at
	RETURNING e.*
), uncounted AS (
	INSERT INTO hookonce.tally_deltas (source_id, route_id, kind, count)
	SELECT source_id, route_id, state::text, -count(*) FROM taken GROUP BY source_id, route_id, state
)
INSERT INTO hookonce.jobs (id, claim_id, received_at, started_at, source_id, route_id, version, attempt, state, due_at)
SELECT id, claim_id, received_at, started_at, source_id, route_id, version, attempt, 'new', now() FROM taken`

// keyLocks bounds the advisory locks in use, whatever the number of keys and workers.
const keyLocks = 1024

type numberedChange struct {
	ordinal int32
	*job.Change
}

func (s *Store) commitChanges(ctx context.Context, changes []job.Change) ([]written, error) {
	// Of two changes to one job, the second is left out. Its caller reads the job again.
	rows := make([]numberedChange, len(changes))
	for i := range changes {
		rows[i] = numberedChange{int32(i), &changes[i]}
	}
	slices.SortStableFunc(rows, func(a, b numberedChange) int { return int(a.Job.ID - b.Job.ID) })
	rows = slices.CompactFunc(rows, func(a, b numberedChange) bool { return a.Job.ID == b.Job.ID })

	results := make([]written, len(changes))
	err := s.commit(ctx, func(b *pgx.Batch) {
		queueLocks(b, rows)
		queueReopen(b, rows)
		b.Queue(changeSQL, s.changeArguments(rows)...).Query(func(answers pgx.Rows) error {
			var (
				ordinal  int32
				obstacle zeronull.Text
			)
			_, err := pgx.ForEachRow(answers, []any{&ordinal, &obstacle}, func() error {
				results[ordinal] = written{applied: obstacle == "", obstacle: job.Obstacle(obstacle)}
				return nil
			})
			return err
		})
		// The breaker opens in the commit that records the failure, so no start can slip in between.
		queueHealth(b, changes)
	})
	return results, err
}

// queueLocks takes the jobs' rows and then the starts' keys, each in one order, so that two groups cannot deadlock.
func queueLocks(b *pgx.Batch, rows []numberedChange) {
	b.Queue("SELECT count(*) FROM (SELECT FROM hookonce.jobs WHERE id = ANY($1) ORDER BY id FOR UPDATE) AS locked",
		column(rows, func(r *numberedChange) int64 { return r.Job.ID }))
	var locks []int32
	for _, row := range rows {
		for _, key := range [...]job.Key{row.Job.Keys.Effect, row.Job.Keys.Order} {
			if row.Lease > 0 && !key.IsZero() {
				locks = append(locks, int32(binary.BigEndian.Uint16(key[:])%keyLocks))
			}
		}
	}
	if len(locks) > 0 {
		slices.Sort(locks)
		b.Queue("SELECT count(pg_advisory_xact_lock($1, n)) FROM unnest($2::int4[]) AS n", lockClassKey, slices.Compact(locks))
	}
}

func queueReopen(b *pgx.Batch, rows []numberedChange) {
	var ended []job.Job
	for _, row := range rows {
		if row.Was.Ended() {
			ended = append(ended, row.Job)
		}
	}
	if len(ended) > 0 {
		b.Queue(reopenSQL,
			column(ended, func(j *job.Job) int64 { return j.ID }),
			column(ended, func(j *job.Job) int32 { return j.Version }),
			column(ended, func(j *job.Job) time.Time { return j.ReceivedAt }))
	}
}

func (s *Store) changeArguments(rows []numberedChange) []any {
	type row = numberedChange
	routes := column(rows, func(r *row) int16 { return r.Job.RouteID })
	return []any{
		column(rows, func(r *row) int32 { return r.ordinal }),
		column(rows, func(r *row) int64 { return r.Job.ID }),
		column(rows, func(r *row) pgtype.Timestamptz { return timeOrNull(r.Job.ReceivedAt) }),
		routes,
		column(rows, func(r *row) int32 { return r.Job.Version }),
		column(rows, func(r *row) string { return string(r.Was) }),
		column(rows, func(r *row) string { return string(r.Job.State) }),
		column(rows, func(r *row) pgtype.Text { return textOrNull(r.Job.Cause) }),
		column(rows, func(r *row) int32 { return r.Job.Attempt }),
		column(rows, func(r *row) int32 { return r.Job.Failures }),
		column(rows, func(r *row) pgtype.Int8 { return pgtype.Int8{Int64: r.Job.Token, Valid: r.Job.Token != 0} }),
		column(rows, func(r *row) pgtype.Timestamptz { return timeOrNull(r.Job.StartedAt) }),
		column(rows, func(r *row) time.Duration { return r.Lease }),
		column(rows, func(r *row) pgtype.Text { return doubtsText(r.Job.Doubts) }),
		column(rows, func(r *row) pgtype.Timestamptz { return timeOrNull(r.Job.SafeUntil) }),
		column(rows, func(r *row) pgtype.Timestamptz { return timeOrNull(r.Job.DueAt) }),
		column(rows, func(r *row) bool { return r.Job.Dispatched }),
		column(rows, func(r *row) pgtype.UUID { return keyOrNull(r.Job.WaitsOn) }),
		column(rows, func(r *row) pgtype.Timestamptz { return timeOrNull(r.Job.ReleasedAt) }),
		column(rows, func(r *row) pgtype.UUID { return keyOrNull(r.Job.Keys.Effect) }),
		column(rows, func(r *row) pgtype.UUID { return keyOrNull(r.Job.Keys.Order) }),
		column(rows, func(r *row) pgtype.Text { return textOrNull(r.Job.Keys.OrderBy) }),
		column(rows, func(r *row) bool { return r.Job.Keys.SkipLate }),
		column(rows, func(r *row) pgtype.Int2 { return routeOrNull(r.Job.Keys.AfterRoute) }),
		column(rows, func(r *row) pgtype.UUID { return keyOrNull(r.Job.Keys.After) }),
		column(rows, func(r *row) pgtype.Text { return entryJSON(&r.Entry) }),
		column(rows, func(r *row) int32 { return r.Job.LostLeases }),
		s.pulse.Load(),
		slices.Compact(slices.Sorted(slices.Values(routes))),
	}
}

func routeOrNull(id int16) pgtype.Int2 { return pgtype.Int2{Int16: id, Valid: id != job.NoRoute} }

// doubtsText is an array literal, as a parameter cannot be an array of arrays of different lengths.
func doubtsText(doubts []int32) pgtype.Text {
	if len(doubts) == 0 {
		return pgtype.Text{}
	}
	return textOrNull(strings.NewReplacer("[", "{", " ", ",", "]", "}").Replace(fmt.Sprint(doubts)))
}

func entryJSON(e *job.Entry) pgtype.Text {
	if e.Kind == "" {
		return pgtype.Text{}
	}
	kept := make(map[string]string, len(e.Kept))
	for name, value := range e.Kept {
		kept[storable(name)] = storable(value)
	}
	text, _ := json.Marshal(struct { // texts and numbers always encode
		Kind    job.EntryKind     `json:"kind"`
		Attempt int32             `json:"attempt"`
		Outcome string            `json:"outcome,omitempty"`
		Cause   string            `json:"cause,omitempty"`
		Detail  string            `json:"detail,omitempty"`
		By      string            `json:"by,omitempty"`
		Kept    map[string]string `json:"kept,omitempty"`
	}{e.Kind, e.Attempt, e.Outcome, storable(e.Cause), storable(e.Detail), storable(e.By), kept})
	return textOrNull(string(text))
}
