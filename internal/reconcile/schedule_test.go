package reconcile

import (
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/require"

	"hookonce/internal/claims"
	"hookonce/internal/testkit"
)

// stall holds the next request until release is called, or its client leaves.
func (s *sender) stall(t *testing.T) (arrived <-chan struct{}, release func()) {
	came, released := make(chan struct{}), make(chan struct{})
	var first atomic.Bool
	s.intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if first.CompareAndSwap(false, true) {
			close(came)
			select {
			case <-released:
			case <-r.Context().Done():
			}
		}
		return false
	})
	release = sync.OnceFunc(func() { close(released) })
	t.Cleanup(release)
	return came, release
}

func (r *rig) awaitJobs(count int) {
	testkit.Eventually(r.T, "the jobs", func() bool { return len(r.jobs()) == count && !r.state().Running })
}

func TestTwoWorkersTakeTurns(t *testing.T) {
	r := newRig(t, strings.Replace(stripeSource, "{", "{every: 10ms, ", 1))
	ids := r.api.addMany(150, ago(30*time.Minute))
	var open, overlaps atomic.Int32
	r.api.intercept(func(w http.ResponseWriter, req *http.Request) bool {
		if open.Add(1) > 1 {
			overlaps.Add(1)
		}
		defer open.Add(-1)
		r.api.stripe(w, req)
		return true
	})
	stops := []func(){r.startWorker(), r.startWorker()}
	testkit.Eventually(t, "several runs", func() bool { return testutil.ToFloat64(r.Metrics.runs.WithLabelValues("shop", succeeded)) >= 6 })
	require.Zero(t, overlaps.Load())
	for _, stop := range stops {
		stop()
	}
	require.Equal(t, ids, r.jobs())
	require.EqualValues(t, 150, testutil.ToFloat64(r.Metrics.found.WithLabelValues("shop")))
}

func TestALongRunKeepsItsLease(t *testing.T) {
	r := newRig(t, stripeSource)
	r.leaseLength = 2 * time.Second
	r.api.addMany(1, ago(time.Minute))
	arrived, release := r.api.stall(t)
	r.startWorker()
	<-arrived
	testkit.Eventually(t, "the first lease to be over", func() bool {
		return len(r.texts("SELECT '' FROM hookonce.reconciliations WHERE started_at < now() - interval '2s'")) == 1
	})
	_, err := r.Once(t.Context(), r.source, Request{})
	require.ErrorIs(t, err, ErrBusy)
	release()
	r.awaitJobs(1)
}

func TestAWorkerRunsAtItsStartAndThenOnSchedule(t *testing.T) {
	r := newRig(t, stripeSource)
	r.run(Request{})
	r.api.addMany(1, ago(time.Minute))
	r.startWorker()
	r.awaitJobs(1)
	lease := claims.ReconcileLease{SourceID: 1, Holder: 1, Length: time.Minute}
	taken, err := r.Store.StartReconciling(t.Context(), lease, claims.ReconcileSchedule{Every: defaultEvery}, r.config.ReferenceRule())
	require.NoError(t, err)
	require.Nil(t, taken)
}

func TestAStoppedRunIsTakenOverAtOnce(t *testing.T) {
	r := newRig(t, stripeSource)
	r.leaseLength = time.Hour
	r.api.addMany(3, ago(time.Minute))
	arrived, _ := r.api.stall(t)
	stop := r.startWorker()
	<-arrived
	r.startWorker()
	stop()
	r.awaitJobs(3)
	require.Empty(t, r.state().Error)
}

func TestARunThatLostItsLeaseMovesNoCursor(t *testing.T) {
	r := newRig(t, stripeSource)
	r.leaseLength = time.Hour
	ids := r.api.addMany(3, ago(5*time.Hour))
	arrived, release := r.api.stall(t)
	frozen, source := make(chan error), r.open()
	go func() {
		_, err := r.Once(t.Context(), source, Request{})
		frozen <- err
	}()
	<-arrived
	r.exec("UPDATE hookonce.reconciliations SET lease_until = now()") // what a crash or a freeze leaves
	require.Equal(t, 3, r.found())
	after := r.state()
	release()
	require.ErrorIs(t, <-frozen, errLeaseLost)
	require.Equal(t, after, r.state())
	require.Equal(t, ids, r.jobs())
}

func TestALostCommitAnswerLosesAndDoublesNothing(t *testing.T) {
	proxy, database := testkit.ProxyURL(t, testkit.Database(t))
	r := rigOn(t, database, stripeSource)
	ids := r.api.addMany(150, ago(5*time.Hour))
	lost := proxy.LoseAnswer(testkit.Contains("pi_evt_0000"))
	r.fail()
	<-lost
	require.WithinDuration(t, r.firstSeen, r.state().Before, 0)
	r.run(Request{})
	require.Equal(t, ids, r.jobs())
}

func TestShortLimitsAndFaultsAreWaitedOut(t *testing.T) {
	r := newRig(t, githubSource)
	r.source.client.limitedFor = time.Millisecond
	r.api.addMany(1, ago(time.Minute))
	var requests atomic.Int32
	r.api.intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		switch requests.Add(1) {
		case 1:
			return answerWith(w, http.StatusTooManyRequests)
		case 2:
			return answerWith(w, http.StatusForbidden, "Retry-After", "0")
		case 3:
			http.Error(w, `{"message":"You have exceeded a secondary rate limit."}`, http.StatusForbidden)
			return true
		case 5:
			return answerWith(w, http.StatusServiceUnavailable)
		case 6:
			return answerWith(w, http.StatusConflict, "Stripe-Should-Retry", "true")
		}
		return false
	})
	require.Equal(t, 1, r.found())
	require.EqualValues(t, 7, requests.Load())
}

func TestALongLimitHoldsBackTheNextRun(t *testing.T) {
	r := newRig(t, githubSource)
	r.api.intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		return answerWith(w, http.StatusForbidden, "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", "99999999999")
	})
	require.Contains(t, r.fail(), "rate limit")
	require.Len(t, r.api.taken(), 1)
	due := claims.ReconcileSchedule{Patient: true}
	_, err := r.leased(t.Context(), r.source, due, time.Time{}, 0)
	require.ErrorIs(t, err, ErrBusy)

	r.exec("UPDATE hookonce.reconciliations SET hold_until = hold_until - interval '1 hour'")
	r.api.intercept(nil)
	_, err = r.leased(t.Context(), r.source, due, time.Time{}, 0)
	require.NoError(t, err)
}

func TestAskedWait(t *testing.T) {
	t.Parallel()
	const date = "Thu, 01 Jan 1970 00:01:00 GMT"
	for want, header := range map[time.Duration]http.Header{
		0:                {"X-Ratelimit-Remaining": {"7"}, "X-Ratelimit-Reset": {"90"}, "Retry-After": {"soon"}},
		3 * time.Second:  {"Retry-After": {"3"}, "X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {"90"}},
		10 * time.Second: {"Retry-After": {"Thu, 01 Jan 1970 00:01:10 GMT"}},
		30 * time.Second: {"X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {"90"}},
		longestHold:      {"Retry-After": {"999999"}},
	} {
		header.Set("Date", date)
		require.Equal(t, want, askedWait(header))
	}
}
