package claims

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// transactionSettings are local to one transaction, which is all that PgBouncer keeps.
//
// Commits are synchronous whatever the server's default. The open-job tables swing between empty and
// huge, so a cached plan must use their indexes whatever size they had when it was made.
const transactionSettings = `SELECT
	CASE WHEN current_setting('synchronous_commit') <> 'remote_apply' THEN set_config('synchronous_commit', 'on', true) END,
	set_config('idle_in_transaction_session_timeout', '10s', true),
	set_config('plan_cache_mode', 'force_generic_plan', true),
	set_config('enable_seqscan', 'off', true),
	set_config('enable_bitmapscan', 'off', true),
	set_config('jit', 'off', true)`

// commit runs the statements that queue adds as one transaction in one round trip, so a frozen process
// holds no lock. What their callbacks read counts only if commit returns nil.
func (s *Store) commit(ctx context.Context, queue func(*pgx.Batch)) error {
	var b pgx.Batch
	b.Queue("BEGIN ISOLATION LEVEL READ COMMITTED")
	b.Queue(transactionSettings)
	queue(&b)
	b.Queue("COMMIT")
	return s.pool.SendBatch(ctx, &b).Close()
}

// exec commits one statement and returns the number of rows that it changed.
func (s *Store) exec(ctx context.Context, sql string, args ...any) (changed int64, err error) {
	err = s.commit(ctx, func(b *pgx.Batch) {
		b.Queue(sql, args...).Exec(func(tag pgconn.CommandTag) error {
			changed = tag.RowsAffected()
			return nil
		})
	})
	return changed, err
}

// collect commits one statement and returns its rows.
func collect[T any](ctx context.Context, s *Store, scan pgx.RowToFunc[T], sql string, args ...any) (all []T, err error) {
	err = s.commit(ctx, func(b *pgx.Batch) { b.Queue(sql, args...).Query(into(&all, scan)) })
	return all, err
}

// queryValue commits one statement that always gives one row of one column.
func queryValue[T any](ctx context.Context, s *Store, sql string, args ...any) (T, error) {
	values, err := collect(ctx, s, pgx.RowTo[T], sql, args...)
	if err != nil {
		var none T
		return none, err
	}
	return values[0], nil
}

// transact runs a transaction that needs several round trips.
func (s *Store) transact(ctx context.Context, work func(pgx.Tx) error) error {
	return pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, transactionSettings); err != nil {
			return err
		}
		return work(tx)
	})
}

// read runs reports in one snapshot and one round trip. Unlike commit, it has each statement planned for
// its arguments and for the size that the tables have now.
func (s *Store) read(ctx context.Context, queue func(*pgx.Batch)) error {
	var b pgx.Batch
	b.Queue("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
	b.Queue(`SELECT set_config('plan_cache_mode', 'force_custom_plan', true),
		set_config('enable_bitmapscan', 'off', true), set_config('jit', 'off', true)`)
	queue(&b)
	b.Queue("COMMIT")
	return s.pool.SendBatch(ctx, &b).Close()
}

// readRows is read for one statement.
func readRows[T any](ctx context.Context, s *Store, scan pgx.RowToFunc[T], sql string, args ...any) (all []T, err error) {
	err = s.read(ctx, func(b *pgx.Batch) { b.Queue(sql, args...).Query(into(&all, scan)) })
	return all, err
}

func into[T any](all *[]T, scan pgx.RowToFunc[T]) func(pgx.Rows) error {
	return func(rows pgx.Rows) (err error) {
		*all, err = pgx.CollectRows(rows, scan)
		return err
	}
}

// byFields scans a row into the fields that it is given.
func byFields[T any](fields func(*T) []any) pgx.RowToFunc[T] {
	return func(row pgx.CollectableRow) (value T, err error) {
		err = row.Scan(fields(&value)...)
		return value, err
	}
}
