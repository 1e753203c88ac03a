package main

import (
	"fmt"
	"slices"
	"time"
)

// historySQL stores finished notices as the services leave them once their payloads are erased. The index of
// references is rebuilt as full as random inserts would have left it.
const historySQL = `
SET maintenance_work_mem = '1GB';
ALTER TABLE hookonce.claims DROP CONSTRAINT claims_reference_source_id_key;
WITH claimed AS (
	INSERT INTO hookonce.claims (received_at, event_time, source_id, proof, reference, event)
	SELECT at, at, 1, 1, 'evt_' || translate(encode(substr(sha256(n::text::bytea), 1, 18), 'base64'), '+/', 'Aa'), 'payment_intent.succeeded'
	FROM (SELECT n, now() - interval '1 year' + n * interval '1 second' AS at FROM generate_series(1, %[1]d) n) times
	RETURNING id, received_at
)
INSERT INTO hookonce.ended_jobs (id, claim_id, received_at, started_at, ended_at, source_id, route_id, state, version, attempt)
SELECT nextval('hookonce.job_ids'), id, received_at, received_at, received_at, 1, 1, 'completed', 2, 1 FROM claimed;
ALTER TABLE hookonce.claims ADD UNIQUE (reference, source_id) WITH (fillfactor = 70);
INSERT INTO hookonce.tally_deltas (source_id, route_id, kind, count) VALUES (1, 0, 'accepted', %[1]d), (1, 1, 'completed', %[1]d)`

// history measures one database before and after it is filled with as many claims as the trial's count.
func history(t *trial) (figures, error) {
	stored := t.count
	t.count = 40_000
	emptyAccepted, emptyHTTP, err := t.medianRates()
	if err != nil {
		return nil, err
	}
	for _, statement := range []string{fmt.Sprintf(historySQL, stored), "VACUUM ANALYZE", "CHECKPOINT"} {
		if _, err := t.pool.Exec(t.ctx, statement); err != nil {
			return nil, err
		}
	}
	accepted, http, err := t.medianRates()
	return figures{
		{"accepted a second, empty", emptyAccepted}, {"accepted a second, full", accepted}, {"accepted, % of empty", 100 * accepted / emptyAccepted},
		{"HTTP effects a second, empty", emptyHTTP}, {"HTTP effects a second, full", http}, {"HTTP, % of empty", 100 * http / emptyHTTP},
	}, err
}

// medianRates takes turns at measuring with no worker and with one.
func (t *trial) medianRates() (accepted, http float64, err error) {
	var rates [2][]float64
	for range 3 {
		for t.workers = range rates {
			before := t.sent
			measured, err := throughput(t)
			if err == nil && t.workers == 0 {
				if err = t.start(workerRole); err == nil {
					_, err = t.settle(t.sent - before)
				}
			} else if err == nil {
				err = t.stop(workerRole)
			}
			if err != nil {
				return 0, 0, err
			}
			rates[t.workers] = append(rates[t.workers], measured[0].value)
		}
	}
	return slices.Sorted(slices.Values(rates[0]))[1], slices.Sorted(slices.Values(rates[1]))[1], nil
}

// storage weighs what the services leave for good. The tables of open jobs and payloads reuse their space.
func storage(t *trial) (figures, error) {
	if _, err := t.run(t.next(t.count)); err != nil {
		return nil, err
	}
	for left, began := true, time.Now(); left; time.Sleep(time.Second) {
		if err := t.pool.QueryRow(t.ctx, "SELECT EXISTS (SELECT FROM hookonce.payloads)").Scan(&left); err != nil {
			return nil, err
		}
		if time.Since(began) > 2*time.Minute {
			return nil, fmt.Errorf("payloads are still there after %s", time.Since(began))
		}
	}
	if _, err := t.pool.Exec(t.ctx, "VACUUM"); err != nil {
		return nil, err
	}
	var kept, reusable float64
	err := t.pool.QueryRow(t.ctx, `
		SELECT sum(pg_total_relation_size(oid)) FILTER (WHERE NOT churns), sum(pg_total_relation_size(oid)) FILTER (WHERE churns)
		FROM (SELECT oid, relname IN ('jobs', 'payloads', 'tally_deltas') AS churns FROM pg_class
			WHERE relnamespace = 'hookonce'::regnamespace AND relkind = 'r') tables`).Scan(&kept, &reusable)
	return figures{{"bytes kept for a notice", kept / float64(t.count)}, {"reusable MB", reusable / 1e6}}, err
}
