package rig

import (
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"hookonce/internal/testkit"
)

// Record is a route's action that adds its notice's reference to the Ledger.
const Record = `sql: {database: env:LEDGER_URL, statements: ["INSERT INTO effects (what) VALUES (@what)"], args: {what: reference}}`

// Ledger is a SQL destination: a database of its own with the table effects (what text), which takes repeats.
type Ledger struct {
	URL string
	DB  *pgxpool.Pool
	t   testing.TB
}

// Ledger makes a ledger, and gives its URL to later processes as LEDGER_URL.
func (r *Rig) Ledger() *Ledger {
	r.t.Helper()
	return r.LedgerOn(testkit.Database(r.t))
}

// LedgerOn is Ledger on a given database.
func (r *Rig) LedgerOn(databaseURL string) *Ledger {
	r.t.Helper()
	r.Env["LEDGER_URL"] = databaseURL
	l := &Ledger{URL: databaseURL, DB: testkit.Pool(r.t, databaseURL), t: r.t}
	l.Exec("CREATE TABLE effects (id bigint GENERATED ALWAYS AS IDENTITY, what text NOT NULL)")
	return l
}

// Exec runs statements, and requires that they succeed.
func (l *Ledger) Exec(sql string, args ...any) {
	l.t.Helper()
	_, err := l.DB.Exec(l.t.Context(), sql, args...)
	require.NoError(l.t, err)
}

// Column returns the rows of a query that gives one column of text.
func (l *Ledger) Column(sql string, args ...any) []string {
	l.t.Helper()
	rows, _ := l.DB.Query(l.t.Context(), sql, args...)
	column, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(l.t, err)
	return column
}

// Effects returns what was recorded, in order.
func (l *Ledger) Effects() []string {
	l.t.Helper()
	return l.Column("SELECT what FROM effects ORDER BY id")
}
