package sqlaction

import (
	"context"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"hookonce/internal/actions/effect"
	"hookonce/internal/job"
)

const (
	// maxOneTripBytes is what a socket takes in one write, so that a frozen worker leaves no half-sent transaction.
	maxOneTripBytes = 16 << 10
	// maxAnswerMargin is the most that the server's timeouts end before ours, so that we hear of the rollback.
	maxAnswerMargin = time.Second
)

type action struct {
	config     *Config
	names      []string // of the arguments, sorted
	statements []*statement
	share      share
	timeout    time.Duration
	// learned is nil until a job has run stepwise and shown the types of the parameters.
	learned atomic.Pointer[[][]shape]
	oneTrip atomic.Bool
}

// Open resolves the database's URL, and does not connect. timeout holds where an attempt has no deadline.
func Open(config *Config, pools *Pools, timeout time.Duration) (effect.Action, error) {
	statements, err := config.compile()
	if err != nil {
		return nil, err
	}
	db, err := pools.open(config.Database)
	if err != nil {
		return nil, err
	}
	opened := &action{
		config: config, names: config.argNames(), statements: statements, timeout: timeout,
		share: share{database: db, first: make(chan struct{}, 1)},
	}
	opened.oneTrip.Store(!slices.ContainsFunc(statements, func(s *statement) bool { return !s.oneTrip }))
	return opened, nil
}

func (a *action) Prepare(in effect.Input) (effect.Effect, error) {
	values, err := a.config.evaluate(a.names, in)
	if err != nil {
		return nil, err
	}
	return &transaction{action: a, key: in.Key, values: values}, nil
}

type transaction struct {
	action *action
	key    job.Key
	values []value // in the order of action.names
}

func (t *transaction) Perform(ctx context.Context) job.Result {
	if effect.Expired(ctx) != nil {
		return effect.TooLate()
	}
	held, err := t.action.share.borrow(ctx)
	if err != nil {
		return unreachable(ctx, err)
	}
	defer held.release()
	conn := held.conn()
	failed := t.run(ctx, conn)
	if failed.step == atReceipt && failed.in(undefinedTable) {
		if err := install(ctx, conn); err != nil {
			return notInstalled(ctx, err)
		}
		failed = t.run(ctx, conn)
	}
	if failed.in("25006") {
		_ = conn.Close(ctx) // after a failover, a new connection finds the new primary
	}
	return failed.result(ctx)
}

// run takes the fastest way that is open. Where a cached plan, a remembered type or our rewriting may be
// what the server objects to, the statements as written get the last word.
func (t *transaction) run(ctx context.Context, conn *pgconn.PgConn) failure {
	learned := t.action.learned.Load()
	if learned == nil {
		return t.stepwise(ctx, conn, nil)
	}
	var fast failure
	if t.action.oneTrip.Load() && t.size() <= maxOneTripBytes {
		fast = t.oneTrip(ctx, conn, *learned)
	} else {
		fast = t.stepwise(ctx, conn, *learned)
	}
	if fast.err == nil || fast.noRow() || conn.IsClosed() || !fast.in(notSupported, "22", "26", "42") {
		return fast
	}
	plain := t.stepwise(ctx, conn, nil)
	if plain.state() != fast.state() {
		if fast.defeatsGuard() {
			t.action.oneTrip.Store(false)
		}
		_ = conn.Close(ctx) // and with it the stale statements
	}
	return plain
}

func (t *transaction) size() (bytes int) {
	for _, each := range t.values {
		bytes += len(each.text)
	}
	return bytes
}

// oneTrip sends the whole transaction at once. The server itself stops at a receipt that exists
// or a write that changes nothing, and else commits.
func (t *transaction) oneTrip(ctx context.Context, conn *pgconn.PgConn, shapes [][]shape) failure {
	statements := t.action.statements
	commands := append(make([]command, 0, 1+len(statements)), t.receipt(ctx))
	for i, each := range statements {
		commands = append(commands, command{sql: each.guarded, params: t.params(each, shapes[i])})
	}
	tags, err := exchange(ctx, conn, preparedOn(conn), commands...)
	if len(tags) == len(commands) {
		return failure{err: err, step: atCommit, commitSent: true}
	}
	return failure{err: err, step: atReceipt + len(tags), commitSent: true}
}

// stepwise checks the statements' results before it commits. Without shapes it learns them, and prepares nothing.
func (t *transaction) stepwise(ctx context.Context, conn *pgconn.PgConn, shapes [][]shape) failure {
	defer rollBack(ctx, conn)
	prepared, learning := preparedOn(conn), shapes == nil
	if learning {
		prepared, shapes = nil, make([][]shape, len(t.action.statements))
	}
	oneByOne := learning || t.size() > maxOneTripBytes
	// A statement is described only after those before it have run, as it may depend on them.
	queued, first := []command{{sql: "BEGIN"}, t.receipt(ctx)}, atReceipt-1
	for i, each := range t.action.statements {
		if oneByOne {
			if failed := t.runChecked(ctx, conn, prepared, queued, first); failed.err != nil {
				return failed
			}
			queued, first = nil, i
		}
		if learning && len(each.params) > 0 {
			var err error
			if shapes[i], err = describe(ctx, conn, each.stepwise); err != nil {
				return failure{err: err, step: i}
			}
		}
		queued = append(queued, command{sql: each.stepwise, params: t.params(each, shapes[i])})
	}
	if failed := t.runChecked(ctx, conn, prepared, queued, first); failed.err != nil {
		return failed
	}
	if learning {
		t.action.learned.Store(&shapes)
	}
	_, err := exchange(ctx, conn, nil, command{sql: "COMMIT"})
	return failure{err: err, step: atCommit, commitSent: true}
}

// runChecked runs commands inside the transaction. first is the step of the first; BEGIN comes just before the receipt.
func (t *transaction) runChecked(ctx context.Context, conn *pgconn.PgConn, prepared map[string]string, commands []command, first int) failure {
	tags, err := exchange(ctx, conn, prepared, commands...)
	for i, tag := range tags {
		switch step := first + i; {
		case step <= atReceipt:
		case tag.String() == "COMMIT", tag.String() == "ROLLBACK":
			return failure{err: errEnded, step: step}
		case t.action.statements[step].countByTag && tag.RowsAffected() == 0:
			return failure{err: errNoRow, step: step}
		}
	}
	if err == nil && conn.TxStatus() != inTransaction {
		err = errEnded
	}
	return failure{err: err, step: max(first+min(len(tags), len(commands)-1), atReceipt)}
}

// The transaction states that a connection reports.
const (
	idle          = 'I'
	inTransaction = 'T'
)

// rollBack ends a transaction that is still open, by closing the connection if need be.
func rollBack(ctx context.Context, conn *pgconn.PgConn) {
	if conn.IsClosed() || conn.TxStatus() == idle {
		return
	}
	if _, err := exchange(ctx, conn, nil, command{sql: "ROLLBACK"}); err != nil {
		_ = conn.Close(ctx)
	}
}

func (t *transaction) receipt(ctx context.Context) command {
	left := t.action.timeout
	if deadline, ok := ctx.Deadline(); ok {
		left = time.Until(deadline)
	}
	left -= min(left/5, maxAnswerMargin)
	// Zero would turn the timeouts off, and Postgres takes 32 bits.
	milliseconds := min(max(left.Milliseconds(), 1), 1<<31-1)
	return command{sql: takeReceipt, params: [][]byte{[]byte(t.key.String()), strconv.AppendInt(nil, milliseconds, 10)}}
}

func (t *transaction) params(of *statement, shapes []shape) [][]byte {
	params := make([][]byte, len(of.params))
	for i, name := range of.params {
		at, _ := slices.BinarySearch(t.action.names, name)
		params[i] = t.values[at].as(shapes[i])
	}
	return params
}
