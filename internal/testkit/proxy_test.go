package testkit_test

import (
	"context"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"hookonce/internal/testkit"
)

func TestProxyLosesTheAnswerToOneCommit(t *testing.T) {
	t.Parallel()
	proxy, url := testkit.ProxyURL(t, testkit.Database(t))
	pool := testkit.Pool(t, url)
	lost := proxy.LoseAnswer(testkit.PostgresCommit)
	inTransaction := func(statement string) error {
		return pgx.BeginTxFunc(t.Context(), pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
			_, err := tx.Exec(t.Context(), statement)
			return err
		})
	}

	require.Error(t, inTransaction("CREATE TABLE orders ()"))
	<-lost
	require.NoError(t, inTransaction("TABLE orders"))
}

func TestProxyCutsRefusesAndHolds(t *testing.T) {
	t.Parallel()
	proxy, url := testkit.ProxyURL(t, testkit.Database(t))
	connect := func() *pgx.Conn {
		conn, err := pgx.Connect(t.Context(), url)
		require.NoError(t, err)
		t.Cleanup(func() { conn.Close(context.Background()) })
		return conn
	}

	conn := connect()
	proxy.CutAll()
	require.Error(t, conn.Ping(t.Context()))

	proxy.Refuse()
	_, err := pgx.Connect(t.Context(), url)
	require.ErrorIs(t, err, syscall.ECONNREFUSED)
	proxy.Allow()

	conn = connect()
	proxy.Blackhole()
	answered := make(chan error, 1)
	go func() { answered <- conn.Ping(t.Context()) }()
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	_, err = pgx.Connect(ctx, url)
	require.ErrorIs(t, err, context.DeadlineExceeded)
	require.Empty(t, answered)
	proxy.Resume()
	require.NoError(t, <-answered)
}
