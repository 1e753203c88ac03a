package worker

import (
	"context"
	"time"

	"hookonce/internal/job"
	"hookonce/internal/sleep"
)

const (
	// burstSpan is the stretch of a rate whose starts share a commit.
	burstSpan = 20 * time.Millisecond
	// rateMargin keeps a little under the rate, so that jitter on the way does not carry a second over it.
	rateMargin = 1.03
	// rateHorizon is how far ahead a worker reserves a start.
	rateHorizon = time.Second
)

// burst is the most starts that a route makes at once.
func (c *RouteConfig) burst() int {
	if c.Rate.Count == 0 {
		return c.concurrency()
	}
	return min(max(int(burstSpan/max(c.Rate.Interval(), 1)), 1), c.concurrency())
}

// pace waits until the route's rate lets the plans start. Those that could not start anyway are held first,
// so that they use up none of it. The wait comes before `started`, and so burns no lease.
func (r *route) pace(ctx context.Context, plans []*plan, queued []queuedJob, hold func(*plan, job.Event)) (unblocked []*plan, ok bool) {
	jobs := make([]job.Job, len(plans))
	for i, p := range plans {
		jobs[i] = p.Job
		jobs[i].Keys = p.Keys
	}
	obstacles, ok := r.foresee(ctx, jobs)
	if !ok {
		return nil, false
	}
	for i, p := range plans {
		if obstacles[i] == "" {
			unblocked = append(unblocked, p)
		} else {
			hold(p, job.Blocked{Obstacle: obstacles[i], Keys: p.Keys})
		}
	}

	interval := time.Duration(float64(r.config.Rate.Interval()) * rateMargin)
	for taken := len(unblocked) == 0; !taken; {
		var wait time.Duration
		if !r.worker.persist(ctx, "wait for the rate", func() (err error) {
			wait, taken, err = r.worker.store.TakeSlots(ctx, r.route.ID, len(unblocked), interval, rateHorizon)
			return err
		}) {
			return nil, false
		}
		if !taken {
			wait = rateHorizon / 2
			for _, q := range queued {
				q.message.Keep()
			}
		}
		if sleep.For(ctx, wait) != nil {
			return nil, false
		}
	}
	return unblocked, true
}
