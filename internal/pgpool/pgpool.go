// Package pgpool opens Postgres connection pools that work both directly and behind PgBouncer.
package pgpool

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	connectTimeout = 5 * time.Second
	pingTimeout    = time.Second
)

// ErrBadURL leaves the URL out, as it may hold a password.
var ErrBadURL = errors.New("the database URL cannot be used; write it as postgres://USER:PASSWORD@HOST:5432/DATABASE, " +
	"with special characters percent-encoded, and check any certificate file that it names")

// Open returns a pool of up to size connections, unless the URL sets pool_max_conns. It does not connect.
func Open(url string, size int32) (*pgxpool.Pool, error) {
	config, err := pgxpool.ParseConfig(strings.TrimSpace(url))
	if err != nil {
		return nil, ErrBadURL
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = size
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	if _, named := config.ConnConfig.RuntimeParams["application_name"]; !named {
		config.ConnConfig.RuntimeParams["application_name"] = "hookonce"
	}
	config.PingTimeout = pingTimeout

	// A pooler may hand each transaction to another session, where a named statement does not exist.
	var pooled atomic.Pointer[bool]
	config.BeforeConnect = func(ctx context.Context, conn *pgx.ConnConfig) error {
		if pooled.Load() == nil {
			found, err := behindPooler(ctx, conn)
			if err != nil {
				return err
			}
			pooled.Store(&found)
		}
		if *pooled.Load() {
			conn.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
		}
		return nil
	}
	return pgxpool.NewWithConfig(context.Background(), config)
}

// behindPooler relies on a pooler making up the process id that it announces to its client.
func behindPooler(ctx context.Context, config *pgx.ConnConfig) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*config.ConnectTimeout)
	defer cancel()
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return false, err
	}
	defer func() { _ = conn.Close(ctx) }()
	var serverPID uint32
	err = conn.QueryRow(ctx, "SELECT pg_backend_pid()", pgx.QueryExecModeSimpleProtocol).Scan(&serverPID)
	return serverPID != conn.PgConn().PID(), err
}

// Describe gives a database error without the values that the server may quote in it.
func Describe(err error) string {
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	if ok && (strings.HasPrefix(pgErr.Code, "22") || strings.HasPrefix(pgErr.Code, "P0")) {
		return "the database refused a value (SQLSTATE " + pgErr.Code + ")"
	}
	return err.Error()
}
