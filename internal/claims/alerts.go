package claims

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// TakeAlertTurn gives holder the sole right to send alerts for the length of lease, if the last turn began at least
// every ago and is over. After a turn that did not succeed, the next is due within a minute.
// memory is the JSON that the last finished turn left.
func (s *Store) TakeAlertTurn(ctx context.Context, holder int64, every, lease time.Duration) (memory []byte, taken bool, err error) {
	memories, err := collect(ctx, s, pgx.RowTo[[]byte], `
		UPDATE hookonce.alerts SET holder = $1, started_at = now(), lease_until = now() + $3::interval, succeeded = false
		WHERE lease_until <= now() AND started_at <= now() - least($2::interval, CASE WHEN NOT succeeded THEN interval '1 minute' END)
		RETURNING memory`, holder, every, lease)
	if err != nil || len(memories) == 0 {
		return nil, false, err
	}
	return memories[0], true, nil
}

// FinishAlertTurn stores memory and frees the turn, unless another holder has taken it. It is safe to repeat.
func (s *Store) FinishAlertTurn(ctx context.Context, holder int64, memory []byte, succeeded bool) error {
	_, err := s.exec(ctx, `UPDATE hookonce.alerts SET lease_until = 'epoch', memory = $2::text::jsonb, succeeded = $3 WHERE holder = $1`,
		holder, string(memory), succeeded)
	return err
}
