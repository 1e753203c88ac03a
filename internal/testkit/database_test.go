package testkit_test

import (
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"hookonce/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestEachDatabaseIsEmptyAndIsDropped(t *testing.T) {
	t.Parallel()
	pool := testkit.Pool(t, testkit.Database(t))
	_, err := pool.Exec(t.Context(), "CREATE TABLE orders ()")
	require.NoError(t, err)

	var name string
	t.Run("another", func(t *testing.T) {
		other := testkit.Pool(t, testkit.Database(t))
		_, err := other.Exec(t.Context(), "CREATE TABLE orders ()")
		require.NoError(t, err)
		name = other.Config().ConnConfig.Database
	})
	var left int
	require.NoError(t, pool.QueryRow(t.Context(), "SELECT count(*) FROM pg_database WHERE datname = $1", name).Scan(&left))
	require.Zero(t, left)
}

func TestPgBouncerSharesOneSessionBetweenClients(t *testing.T) {
	t.Parallel()
	url := testkit.PgBouncer(t, testkit.Database(t))
	var sessions [2]int
	for i := range sessions {
		conn, err := pgx.Connect(t.Context(), url)
		require.NoError(t, err)
		defer conn.Close(t.Context())
		row := conn.QueryRow(t.Context(), "SELECT pg_backend_pid()", pgx.QueryExecModeExec)
		require.NoError(t, row.Scan(&sessions[i]))
	}
	require.Equal(t, sessions[0], sessions[1])
}
