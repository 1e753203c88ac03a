package claims

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// TakeSlots reserves count start times of the route, interval apart, and returns the wait until the
// first. It reserves nothing further off than horizon, so a worker that stops wastes little.
func (s *Store) TakeSlots(ctx context.Context, route int16, count int, interval, horizon time.Duration) (wait time.Duration, taken bool, err error) {
	waits, err := collect(ctx, s, pgx.RowTo[time.Duration], `
		UPDATE hookonce.routes SET last_slot = greatest(last_slot + $3, clock_timestamp()) + $3::interval * ($2::int4 - 1)
		WHERE id = $1 AND last_slot + $3 <= clock_timestamp() + $4
		RETURNING last_slot - $3::interval * ($2::int4 - 1) - clock_timestamp()`, route, count, interval, horizon)
	if len(waits) == 0 || err != nil {
		return 0, false, err
	}
	return waits[0], true, nil
}
