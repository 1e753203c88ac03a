package sqlaction

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"
)

// serverFitness gives the reason why no job could run here, or nothing.
const serverFitness = `SELECT CASE
	WHEN current_setting('transaction_read_only')::boolean THEN 'the server is read-only; give the URL of the primary'
	WHEN receipts IS NULL AND NOT has_schema_privilege('public', 'CREATE') THEN 'the receipts table is missing, and this role may not create it; ' || $1
	WHEN NOT has_table_privilege(receipts, 'INSERT') THEN 'this role may not take receipts; ' || $1
	END FROM to_regclass('public.hookonce_receipts') AS receipts`

// Check has each statement planned, which tests its names and grants, in a transaction that can write nothing.
func (a *action) Check(ctx context.Context) error {
	held, err := a.share.borrow(ctx)
	if err != nil {
		return fmt.Errorf("%s: %s", a.config.Database, unreachable(ctx, err).Detail)
	}
	defer held.release()
	conn := held.conn()
	defer rollBack(ctx, conn)

	fitness := conn.ExecParams(ctx, serverFitness, [][]byte{[]byte(askAdmin)}, nil, nil, nil).Read()
	if fitness.Err != nil {
		return fmt.Errorf("%s: %s", a.config.Database, explain(ctx, fitness.Err))
	}
	var problems []error
	if reason := fitness.Rows[0][0]; reason != nil {
		problems = append(problems, errors.New(string(reason)))
	}
	if err := conn.Exec(ctx, "BEGIN READ ONLY").Close(); err != nil {
		return fmt.Errorf("%s: %s", a.config.Database, explain(ctx, err))
	}
	for i, each := range a.statements {
		if err := rehearse(ctx, conn, each); err != nil {
			problems = append(problems, fmt.Errorf("statement %d: %w", i+1, err))
		}
	}
	return errors.Join(problems...)
}

func rehearse(ctx context.Context, conn *pgconn.PgConn, each *statement) error {
	_, err := exchange(ctx, conn, nil, command{sql: "SAVEPOINT rehearsal"})
	switch {
	case err != nil:
	case each.verb == "SET": // later statements may depend on its role or search path
		_, err = exchange(ctx, conn, nil, command{sql: each.stepwise})
	case each.isQuery(), each.verb == "MERGE":
		_, err = exchange(ctx, conn, nil, command{sql: "EXPLAIN " + each.stepwise, params: make([][]byte, len(each.params))})
	default:
		_, err = conn.Prepare(ctx, "", each.stepwise, nil)
	}
	if err == nil {
		return nil
	}
	server, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return errors.New(explain(ctx, err))
	}
	if _, err := exchange(ctx, conn, nil, command{sql: "ROLLBACK TO rehearsal"}); err != nil {
		return errors.New(explain(ctx, err))
	}
	if failed := (failure{err: err}); failed.in("22004", "23") {
		return nil // the nulls that stand in for the arguments are at fault
	}
	// No payload is in play, so the server's own words are safe.
	return fmt.Errorf("%s (SQLSTATE %s); correct the statement, or the schema and its grants", server.Message, server.Code)
}
