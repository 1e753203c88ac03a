package job_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"hookonce/internal/job"
	"hookonce/internal/setting"
)

// waits fails a job until it is a dead letter, and returns the wait after each failure.
func waits(t *testing.T, failure job.Report) (all []time.Duration) {
	failure.Result.Outcome = job.NotDone
	for j := fresh; ; {
		failure.Attempt = j.Attempt + 1
		if j = after(t, j, start, failure); j.State == job.DeadLetter {
			return all
		}
		all = append(all, j.DueAt.Sub(now))
	}
}

func TestBackoff(t *testing.T) {
	const s = time.Second
	retry := job.Retry{Attempts: new(5), First: setting.Duration(10 * s), Max: setting.Duration(50 * s)}
	for name, c := range map[string]struct {
		failure job.Report
		want    []time.Duration
	}{
		"doubles up to max":         {job.Report{Retry: retry}, []time.Duration{10 * s, 20 * s, 40 * s, 50 * s}},
		"jitter only shortens":      {job.Report{Retry: retry, Jitter: 0.5}, []time.Duration{9 * s, 18 * s, 36 * s, 45 * s}},
		"Retry-After is a floor":    {job.Report{Retry: retry, Result: job.Result{RetryAfter: 30 * s}}, []time.Duration{30 * s, 30 * s, 40 * s, 50 * s}},
		"Retry-After ends at a day": {job.Report{Retry: job.Retry{Attempts: new(2)}, Result: job.Result{RetryAfter: 99 * window}}, []time.Duration{window}},
		"one attempt":               {job.Report{Retry: job.Retry{Attempts: new(1)}}, nil},
	} {
		require.Equal(t, c.want, waits(t, c.failure), name)
	}
}

func TestBackoffDoesNotOverflow(t *testing.T) {
	all := waits(t, job.Report{Retry: job.Retry{Attempts: new(2000)}})
	require.Equal(t, 6*time.Hour, all[len(all)-1])
}

func TestTheDefaultBudgetLastsAboutThreeDays(t *testing.T) {
	var total time.Duration
	for _, wait := range waits(t, job.Report{Jitter: 0.5}) {
		total += wait
	}
	require.InDelta(t, 72, total.Hours(), 6)
}

func TestReplayRenewsTheBudgetAndKeepsCountingAttempts(t *testing.T) {
	j := after(t, fresh, start, lastTry(1, job.NotDone), replay(job.DeadLetter, 1), start)
	require.Equal(t, int32(2), j.Attempt)
	require.Zero(t, j.Failures)
}

func TestRetryValidate(t *testing.T) {
	require.NoError(t, job.Retry{}.Validate())
	require.Len(t, setting.Problems(job.Retry{Attempts: new(0), First: 2, Max: 1}.Validate()), 2)
}
