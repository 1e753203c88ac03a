package claims

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// Runnable counts a route's jobs that wait for nothing but a worker, or for the end of a pause or an open breaker.
type Runnable struct {
	Route string
	Count int64
}

// RunnableJobs leaves out the jobs that wait for a retry's time or for another job.
func (s *Store) RunnableJobs(ctx context.Context) ([]Runnable, error) {
	return readRows(ctx, s, pgx.RowToStructByPos[Runnable], `
		SELECT r.name, j.count FROM (
			SELECT route_id, count(*) FROM hookonce.jobs
			WHERE state = 'new' AND (dispatched_at IS NOT NULL OR due_at <= now()) GROUP BY route_id
		) j JOIN hookonce.routes r ON r.id = j.route_id`)
}
