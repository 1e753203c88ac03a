package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"hookonce/internal/claims"
	"hookonce/internal/job"
	"hookonce/internal/notice"
	"hookonce/internal/ops"
	"hookonce/internal/testkit"
)

// The desk's sources and routes, by the ids that they get.
const (
	shopSource int16 = iota + 1
	repoSource
)

const (
	shipRoute   int16 = iota + 1 // plain, with `confirm`
	creditRoute                  // once_per, safe to repeat
	mailRoute                    // plain
	refundRoute                  // once_per, not safe to repeat
)

func deskSpecs() claims.Specs {
	shop := []string{"shop"}
	return claims.Specs{
		Sources: []claims.SourceSpec{{Name: "shop", Sender: "stripe"}, {Name: "repo", Sender: "github"}},
		Routes: []claims.RouteSpec{
			{Name: "ship", Action: "http", Sources: shop, HasConfirm: true},
			{Name: "credit", Action: "sql", Sources: shop, OncePer: "body.order", SafeFor: 24 * time.Hour},
			{Name: "mail", Action: "email", Sources: []string{"shop", "repo"}, Events: []string{"order.*", "issues"}},
			{Name: "refund", Action: "http", Sources: shop, OncePer: "body.refund", Effect: "money-back"},
		},
	}
}

// desk is an operator's installation. It makes jobs through the store, as receivers and workers do.
type desk struct {
	testing.TB
	ctx    context.Context
	url    string
	store  *claims.Store
	db     *pgxpool.Pool
	serial int
}

func newDesk(t *testing.T) *desk {
	t.Parallel()
	return deskOn(t, testkit.Database(t))
}

func deskOn(t testing.TB, url string) *desk {
	store, err := claims.Open(url)
	require.NoError(t, err)
	t.Cleanup(store.Close)
	d := &desk{TB: t, ctx: t.Context(), url: url, store: store, db: testkit.Pool(t, url)}
	d.ok("migrate")
	must(store.Register(d.ctx, deskSpecs()))
	return d
}

// must unwraps a result whose error would be a fault of the test's set-up.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type transcript struct {
	code           int
	stdout, stderr string
}

// runIn prints its arguments with fmt, so ids need no conversion.
func (d *desk) runIn(env *Env, args ...any) transcript {
	var stdout, stderr strings.Builder
	env.Stdout, env.Stderr = &stdout, &stderr
	words := []string{"--database-url", d.url}
	for _, arg := range args {
		words = append(words, fmt.Sprint(arg))
	}
	code := run(d.ctx, words, env)
	return transcript{code, stdout.String(), stderr.String()}
}

func (d *desk) run(args ...any) transcript {
	return d.runIn(&Env{Stdin: strings.NewReader("")}, args...)
}

func (d *desk) ok(args ...any) string {
	d.Helper()
	got := d.run(args...)
	require.Zero(d, got.code, got.stderr)
	return got.stdout
}

func (d *desk) fails(code int, message string, args ...any) transcript {
	d.Helper()
	got := d.run(args...)
	require.Contains(d, got.stderr, message)
	require.Equal(d, code, got.code, got.stderr)
	return got
}

func decoded[T any](t testing.TB, text string) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(text), &value), text)
	return value
}

func jsonOf[T any](d *desk, args ...any) T {
	d.Helper()
	return decoded[T](d, d.ok(append(args, "--json")...))
}

type changeReport struct {
	ops.Plan
	ops.Result
}

func (d *desk) listed(selectors ...any) []int64 {
	d.Helper()
	ids := []int64{}
	for _, j := range jsonOf[[]ops.Job](d, append([]any{"jobs"}, selectors...)...) {
		ids = append(ids, j.ID)
	}
	return ids
}

func (d *desk) show(id int64) ops.Detail { return jsonOf[ops.Detail](d, "show", id) }

func (d *desk) status() ops.Status { return jsonOf[ops.Status](d, "status") }

func (d *desk) exec(sql string, args ...any) { must(d.db.Exec(d.ctx, sql, args...)) }

func (d *desk) count(from string, args ...any) (n int) {
	require.NoError(d, d.db.QueryRow(d.ctx, "SELECT count(*) FROM "+from, args...).Scan(&n))
	return n
}

func (d *desk) arrival(routes ...int16) claims.Arrival {
	d.serial++
	return claims.Arrival{
		Notice:   notice.Notice{Reference: fmt.Sprint("evt_", d.serial), Event: "order.paid", Body: []byte(`{}`)},
		SourceID: shopSource, Proof: 1, Routes: routes,
	}
}

// accept returns the ids of the jobs that the arrivals get, in order.
func (d *desk) accept(arrivals ...claims.Arrival) (ids []int64) {
	var last int64
	require.NoError(d, d.db.QueryRow(d.ctx, "SELECT coalesce(max(id), 0) FROM hookonce.all_jobs").Scan(&last))
	must(d.store.Accept(d.ctx, arrivals))
	require.NoError(d, d.db.QueryRow(d.ctx, "SELECT array_agg(id ORDER BY id) FROM hookonce.all_jobs WHERE id > $1", last).Scan(&ids))
	return ids
}

func (d *desk) add(route int16, count int) []int64 {
	arrivals := make([]claims.Arrival, count)
	for i := range arrivals {
		arrivals[i] = d.arrival(route)
	}
	return d.accept(arrivals...)
}

func (d *desk) job(id int64) job.Job { return must(d.store.Jobs(d.ctx, []int64{id}))[0] }

// step dispatches whatever is due, and then takes the jobs through an event.
func (d *desk) step(ids []int64, event func(job.Job) job.Event) []claims.Stepped {
	must(d.store.DispatchDue(d.ctx, []int16{shipRoute, creditRoute, mailRoute, refundRoute}, 1<<20))
	var steps []claims.Step
	for _, j := range must(d.store.Jobs(d.ctx, ids)) {
		steps = append(steps, claims.Step{Job: j, Event: event(j)})
	}
	stepped := must(d.store.Advance(d.ctx, steps...))
	for _, s := range stepped {
		require.NoError(d, s.Err)
	}
	return stepped
}

func (d *desk) happen(event job.Event, ids ...int64) []claims.Stepped {
	return d.step(ids, func(job.Job) job.Event { return event })
}

// start starts a job with these keys, or records what stands in its way.
func (d *desk) start(id int64, keys job.Keys) {
	if obstacle := d.happen(job.Start{Token: 1, Lease: time.Hour, Keys: keys}, id)[0].Obstacle; obstacle != "" {
		d.happen(job.Blocked{Obstacle: obstacle, Keys: keys}, id)
	}
}

func (d *desk) report(result job.Result, ids ...int64) {
	d.step(ids, func(j job.Job) job.Event { return job.Report{Attempt: j.Attempt, Result: result} })
}

func (d *desk) attempt(outcome job.Outcome, cause string, ids ...int64) []int64 {
	d.happen(job.Start{Token: 1, Lease: time.Hour}, ids...)
	d.report(job.Result{Outcome: outcome, Cause: cause}, ids...)
	return ids
}

func (d *desk) completed(route int16) int64 { return d.attempt(job.Done, "", d.add(route, 1)...)[0] }

func (d *desk) review(route int16) int64 {
	return d.attempt(job.Uncertain, "timeout", d.add(route, 1)...)[0]
}

func (d *desk) deadLetter(route int16) int64 {
	return d.attempt(job.Refused, "http-422", d.add(route, 1)...)[0]
}

func (d *desk) skipped(route int16) int64 {
	id := d.add(route, 1)[0]
	d.happen(job.Judged{State: job.Skipped, Cause: job.CauseWhenFalse}, id)
	return id
}

func (d *desk) requireState(want job.State, ids ...int64) {
	d.Helper()
	for _, j := range must(d.store.Jobs(d.ctx, ids)) {
		require.Equal(d, want, j.State, "job %d", j.ID)
	}
}
