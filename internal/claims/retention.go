package claims

import (
	"context"
	"time"
)

// ErasePayloads looks at up to limit payloads above the claim id after, and erases those whose last job
// ended more than retention ago. It returns where to go on, or 0 once it has reached payloads too young to matter.
func (s *Store) ErasePayloads(ctx context.Context, retention time.Duration, after int64, limit int) (next int64, err error) {
	return queryValue[int64](ctx, s, `
		WITH step AS MATERIALIZED (
			SELECT claim_id, stored_at < now() - $1::interval AS old FROM hookonce.payloads
			WHERE claim_id > $2 ORDER BY claim_id LIMIT $3
		), erased AS (
			DELETE FROM hookonce.payloads WHERE claim_id = ANY (ARRAY(
				SELECT p.claim_id FROM hookonce.payloads p
				WHERE p.claim_id = ANY (ARRAY(
					SELECT claim_id FROM step s WHERE CASE WHEN old THEN (
						SELECT true FROM hookonce.all_jobs j
						WHERE j.claim_id = s.claim_id AND (j.ended_at IS NULL OR j.ended_at > now() - $1::interval) LIMIT 1) IS NULL END))
				FOR UPDATE SKIP LOCKED))
		)
		SELECT CASE WHEN count(*) = $3 AND bool_or(old) THEN max(claim_id) ELSE 0 END FROM step`, retention, after, limit)
}
