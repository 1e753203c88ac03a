package worker

import (
	"context"
	"time"
)

// beat tells `status` that this worker lives, and checks that the database has not gone back in time.
func (w *Worker) beat(ctx context.Context) (bool, error) {
	pulse, wentBackTo, err := w.store.Beat(ctx, w.id, w.routeIDs)
	if err != nil {
		return false, err
	}
	if !wentBackTo.IsZero() {
		w.log.Error().Msg("the database has gone back in time, so routes that could repeat an effect are paused; run `hookonce restored --at " +
			wentBackTo.UTC().Format(time.RFC3339) + "`")
	}
	// Saving before the old value has been read would wipe out the evidence.
	if w.recalled.Load() && w.queue.Ready() {
		err = w.queue.SavePulse(ctx, pulse)
	}
	return false, err
}

// recallPulse learns how far the database had come before this worker started. No job is taken up until then.
func (w *Worker) recallPulse(ctx context.Context) bool {
	for !w.queue.Ready() {
		if !sleep(ctx, persistWait) {
			return false
		}
	}
	return w.persist(ctx, "read the database's last pulse from NATS", func() error {
		pulse, err := w.queue.LastPulse(ctx)
		w.store.SawPulse(pulse)
		w.recalled.Store(err == nil)
		return err
	})
}
