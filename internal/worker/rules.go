package worker

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"hookonce/internal/claims"
	"hookonce/internal/expr"
	"hookonce/internal/job"
	"hookonce/internal/notice"
)

// Rules is the part of a route that judges notices. It needs no secret and does no I/O.
type Rules struct {
	config *RouteConfig
	route  *claims.Route
	// catalog names the sources. It is replaced when a job comes from one that a newer config has added.
	catalog *atomic.Pointer[claims.Catalog]
	after   *Rules
	// awaited is set when another route comes after this one.
	awaited bool
}

// NewRules returns the rules of each route of a valid config, which the catalog has adopted.
func NewRules(routes map[string]*RouteConfig, catalog *claims.Catalog) map[string]*Rules {
	all := make(map[string]*Rules, len(routes))
	var shared atomic.Pointer[claims.Catalog]
	shared.Store(catalog)
	for name, config := range routes {
		all[name] = &Rules{config: config, route: catalog.Route(name), catalog: &shared}
	}
	for _, rules := range all {
		if rules.after = all[rules.config.After]; rules.after != nil {
			rules.after.awaited = true
		}
	}
	return all
}

func (r *Rules) source(j *job.Job) *claims.Source { return r.catalog.Load().SourceByID(j.SourceID) }

// Finding is what a route makes of a notice.
type Finding struct {
	// Stop is set when the job ends here, without an attempt.
	Stop *job.Judged
	Keys job.Keys
	// EffectKey is the receipt and the Idempotency-Key.
	EffectKey job.Key
}

// Judge evaluates the route's `when` and keys for a job.
func (r *Rules) Judge(j *job.Job, n *notice.Notice, scope *expr.Scope) Finding {
	if r.config.When != nil {
		wanted, err := r.config.When.Bool(scope)
		if err != nil {
			return failed("when", err)
		}
		if !wanted {
			return Finding{Stop: &job.Judged{State: job.Skipped, Cause: job.CauseWhenFalse}}
		}
	}
	var (
		keys job.Keys
		err  error
	)
	if j.KeyFrozen() {
		keys.Effect = j.Keys.Effect
	} else if keys.Effect, err = r.sharedKey(j, n, scope); err != nil {
		return failed("once_per", err)
	}
	if order := r.config.Order; order != nil {
		parts, err := keyParts(order.Key, scope)
		if err != nil {
			return failed("order.key", err)
		}
		keys.Order, keys.SkipLate = job.OrderKey(cmp.Or(order.Group, r.route.FirstName()), parts...), order.Late == "skip"
		if keys.OrderBy, err = place(order.By, scope, cmp.Or(n.Time, j.ReceivedAt)); err != nil {
			return failed("order.by", err)
		}
	}
	if r.after != nil {
		// If that route's key fails on this notice, its own job says so, and this one waits on that job.
		shared, _ := r.after.sharedKey(j, n, scope)
		keys.AfterRoute, keys.After = r.after.route.ID, r.after.orOwnKey(shared, j, n)
	}
	return Finding{Keys: keys, EffectKey: r.orOwnKey(keys.Effect, j, n)}
}

var errEmptyKey = errors.New("is null or empty for this notice; choose a field that is always set, or leave such notices out with `when`")

func failed(what string, err error) Finding {
	cause := job.CauseExpression
	if errors.Is(err, errEmptyKey) {
		cause = job.CauseEmptyKey
	}
	return Finding{Stop: &job.Judged{State: job.DeadLetter, Cause: cause, Detail: what + ": " + err.Error()}}
}

// sharedKey is the effect key of a route that has twins, and zero for any other.
func (r *Rules) sharedKey(j *job.Job, n *notice.Notice, scope *expr.Scope) (job.Key, error) {
	switch {
	case r.config.OncePer != nil:
		parts, err := keyParts(r.config.OncePer, scope)
		if err != nil {
			return job.Key{}, err
		}
		return job.BusinessKey(r.route.Effect, parts...), nil
	case r.config.Effect != "":
		return job.NoticeKey(r.route.Effect, r.source(j).FirstName(), n.Reference), nil
	default:
		return job.Key{}, nil
	}
}

func (r *Rules) orOwnKey(shared job.Key, j *job.Job, n *notice.Notice) job.Key {
	if !shared.IsZero() {
		return shared
	}
	return job.NoticeKey(r.route.FirstName(), r.source(j).FirstName(), n.Reference)
}

var keyKinds = []expr.Kind{expr.String, expr.Int, expr.Decimal, expr.Bytes, expr.Time, expr.List}

// keyParts gives the same text for 42 and "42", as senders differ in how they write one id.
func keyParts(key *expr.Expr, scope *expr.Scope) ([]string, error) {
	value, err := key.Eval(scope)
	if err != nil {
		return nil, err
	}
	values := []expr.Value{value}
	if value.Kind() == expr.List {
		values = values[:0]
		for item := range value.Items() {
			values = append(values, item)
		}
	} else if value.Kind() == expr.Bool {
		return nil, fmt.Errorf("`%s` gives true or false, which cannot tell one effect from another; choose an id", key)
	}
	parts := make([]string, 0, len(values))
	for _, value := range values {
		text, err := value.Text()
		if err != nil && !value.IsNull() {
			return nil, fmt.Errorf("`%s` gives %s where an id is needed; choose one field of it", key, value.Kind())
		}
		if strings.TrimSpace(text) != "" {
			parts = append(parts, text)
		}
	}
	if len(parts) == 0 || len(parts) < len(values) {
		return nil, fmt.Errorf("`%s` %w", key, errEmptyKey)
	}
	return parts, nil
}

// plainNumber is what fits both Postgres's numeric and an index entry.
var plainNumber = regexp.MustCompile(`^-?\d{1,100}(\.\d{1,100})?([eE][-+]?\d{1,2})?$`)

// place gives `by` as a decimal number. A time counts in seconds, so it compares with a Unix time.
func place(by *expr.Expr, scope *expr.Scope, eventTime time.Time) (string, error) {
	if by == nil {
		return unixSeconds(eventTime), nil
	}
	text, err := by.Text(scope)
	if err != nil {
		return "", err
	}
	if plainNumber.MatchString(text) {
		return text, nil
	}
	for _, layout := range []string{time.RFC3339Nano, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", time.DateTime, time.DateOnly} {
		if at, err := time.Parse(layout, text); err == nil {
			return unixSeconds(at), nil
		}
	}
	return "", fmt.Errorf("`%s` is neither a number nor an ISO 8601 time; choose a version or a time", by)
}

func unixSeconds(at time.Time) string { return fmt.Sprintf("%de-6", at.UnixMicro()) }
