package claims

import (
	"context"

	"github.com/jackc/pgx/v5"
)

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
