package httpaction

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"hookonce/internal/actions/effect"
	"hookonce/internal/job"
)

// maxRetryAfter keeps a mistaken Retry-After from parking a job for years.
const maxRetryAfter = 24 * time.Hour

var (
	notDoneStatuses   = []int{http.StatusRequestTimeout, http.StatusTooEarly, http.StatusTooManyRequests}
	unhealthyStatuses = []int{http.StatusUnauthorized, http.StatusForbidden, http.StatusRequestTimeout, http.StatusTooManyRequests}
)

func failed(ctx context.Context, err error) job.Result {
	if _, unsent := errors.AsType[unsentError](err); unsent {
		return effect.Unreachable(ctx, err)
	}
	return effect.Interrupted(ctx, err, job.Uncertain, "the request was sent, but no answer came")
}

func (a answer) succeeded() bool { return a.status/100 == 2 }

// String uses the standard name of the status, as the server's own may quote anything.
func (a answer) String() string {
	return strings.TrimSpace("answered " + strconv.Itoa(a.status) + " " + http.StatusText(a.status))
}

func (a answer) result() job.Result {
	if a.succeeded() {
		return job.Result{Outcome: job.Done, Detail: "the request was " + a.String()}
	}
	retryAfter := a.header.Get("Retry-After")
	result := job.Result{
		Cause: "http-" + strconv.Itoa(a.status), Detail: "the request was " + a.String(), RetryAfter: waitFor(retryAfter),
		Unhealthy: a.status >= http.StatusInternalServerError || slices.Contains(unhealthyStatuses, a.status),
	}
	switch {
	case strings.EqualFold(a.header.Get("Hookonce-Outcome"), "not-done"):
		result.Outcome, result.Detail = job.NotDone, result.Detail+" with Hookonce-Outcome: not-done"
	case slices.Contains(notDoneStatuses, a.status), a.status == http.StatusServiceUnavailable && retryAfter != "":
		result.Outcome = job.NotDone
	case a.status/100 == 4:
		result.Outcome, result.MaybeBusy = job.Refused, a.status == http.StatusConflict
	case a.status/100 == 3:
		result.Unhealthy = true // a moved URL would otherwise send every job to review
		result.Detail += ", which does not say whether it acted; redirects are not followed, so give the final url"
	default:
		result.Detail += ", which does not say whether it acted"
	}
	return result
}

// waitFor reads Retry-After, as seconds or as a date.
func waitFor(retryAfter string) time.Duration {
	if seconds, err := strconv.ParseFloat(retryAfter, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, maxRetryAfter.Seconds()) * float64(time.Second))
	}
	if date, err := http.ParseTime(retryAfter); err == nil {
		return min(max(time.Until(date), 0), maxRetryAfter)
	}
	return 0
}
