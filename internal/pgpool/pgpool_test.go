package pgpool_test

import (
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"hookonce/internal/pgpool"
	"hookonce/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func queryMode(t *testing.T, url string) pgx.QueryExecMode {
	pool, err := pgpool.Open(url, 2)
	require.NoError(t, err)
	defer pool.Close()
	conn, err := pool.Acquire(t.Context())
	require.NoError(t, err)
	defer conn.Release()
	return conn.Conn().Config().DefaultQueryExecMode
}

func TestStatementsAreNamedOnlyWithoutAPooler(t *testing.T) {
	url := testkit.Database(t)
	require.Equal(t, pgx.QueryExecModeCacheStatement, queryMode(t, url))
	require.Equal(t, pgx.QueryExecModeCacheDescribe, queryMode(t, testkit.PgBouncer(t, url)))
}

func TestErrorsQuoteNoPasswordAndNoValue(t *testing.T) {
	_, err := pgpool.Open("postgres://shop:hunter2%zz@127.0.0.1/shop", 2)
	require.Equal(t, pgpool.ErrBadURL, err)

	_, err = testkit.Pool(t, testkit.Database(t)).Exec(t.Context(), "SELECT $1::text::int", "4242 4242")
	require.Equal(t, "the database refused a value (SQLSTATE 22P02)", pgpool.Describe(err))
}
