package console

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"hookonce/internal/claims"
	"hookonce/internal/ops"
	"hookonce/internal/pgpool"
)

// trouble is an error in the words that its caller gets, on a page or as JSON.
type trouble struct {
	status  int
	Title   string `json:"-"`
	Code    string `json:"error"`
	Message string `json:"message"`
}

func (t *trouble) Error() string { return t.Code }

var (
	errNoToken  = &trouble{http.StatusUnauthorized, "Sign in", "unauthorized", "Send your token in the header Authorization: Bearer TOKEN."}
	errBadToken = &trouble{http.StatusUnauthorized, "Sign in", "unauthorized", "That token or link is wrong, or no longer valid."}
	errSlowDown = &trouble{http.StatusTooManyRequests, "Too many tries", "slow_down", "Too many wrong tokens came from your address. Try again in a few seconds."}
	errViewer   = &trouble{http.StatusForbidden, "This needs an operator", "forbidden", "A viewer changes nothing and sees no payload. Ask someone whose role is operator."}
	errOrigin   = &trouble{http.StatusForbidden, "Refused", "cross_origin", "This request came from another site, so nothing was changed."}
	errNoPage   = &trouble{http.StatusNotFound, "Not found", "not_found", "There is nothing at this address."}
	errMethod   = &trouble{http.StatusMethodNotAllowed, "Not like this", "method_not_allowed", "This address does not take that method."}
	errMovedOn  = &trouble{http.StatusConflict, "The job has moved on", "moved_on",
		"Nothing was changed: the job is no longer at the state and attempt that you saw. Look at it again."}
	errTooLarge = &trouble{http.StatusRequestEntityTooLarge, "Too large", "too_large", "A request has at most 1 MiB."}
)

func badRequest(format string, args ...any) *trouble {
	return &trouble{http.StatusBadRequest, "That did not work", "invalid", fmt.Sprintf(format, args...)}
}

// explain words any error for the caller, and sets the headers that go with it.
func (c *Console) explain(w http.ResponseWriter, err error) *trouble {
	t := c.classify(err)
	if t.status == http.StatusTooManyRequests || t.status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", strconv.Itoa(int(failureEvery.Seconds())))
	}
	return t
}

func (c *Console) classify(err error) *trouble {
	if t, ok := errors.AsType[*trouble](err); ok {
		return t
	}
	switch {
	case errors.Is(err, ops.ErrInvalid):
		return badRequest("%v", err)
	case errors.Is(err, ops.ErrNotFound):
		return &trouble{errNoPage.status, errNoPage.Title, errNoPage.Code, err.Error()}
	case errors.Is(err, claims.ErrSchema):
		return &trouble{http.StatusServiceUnavailable, "The database is not ready", "unavailable", err.Error()}
	}
	if !errors.Is(err, context.Canceled) { // else the caller has gone
		c.complaints.Warn().Str("error", pgpool.Describe(err)).Msg("the console cannot use Postgres")
	}
	return &trouble{http.StatusServiceUnavailable, "The database is not answering", "unavailable",
		"The console cannot use Postgres just now; its log says why. If you were making a change, look at the jobs " +
			"once it is back: the change may have been made, and making it again does no harm."}
}

// unreadable words an error in reading a request's body or query.
func unreadable(err error) error {
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		return errTooLarge
	}
	return badRequest("The request cannot be read: %v.", err)
}
