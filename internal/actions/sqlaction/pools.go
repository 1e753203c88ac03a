package sqlaction

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"hookonce/internal/secret"
)

const (
	// defaultConnections lets three workers, beside their own pools, fit a default Postgres.
	defaultConnections = 16
	connectTimeout     = 10 * time.Second
	maxIdle            = time.Minute
	// preparedKey finds, in the custom data of a direct connection, its statements' names by their text.
	preparedKey = "hookonce.prepared"
)

// Pools lets the routes of one process share their connections to a database.
type Pools struct {
	mu        sync.Mutex
	databases map[string]*database
}

// NewPools returns an empty set of pools.
func NewPools() *Pools { return &Pools{databases: map[string]*database{}} }

// Close ends all connections, once the attempts that use them have returned.
func (p *Pools) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, db := range p.databases {
		db.pool.Close()
	}
	clear(p.databases)
}

type database struct {
	pool *pgxpool.Pool
	// extra counts the connections that routes hold beyond their first. It is smaller than the pool,
	// so that stalled routes leave room for the others.
	extra chan struct{}
}

func (p *Pools) open(ref secret.Ref) (*database, error) {
	url, err := ref.Open()
	if err != nil {
		return nil, err
	}
	identity := url.Reveal()
	if strings.HasPrefix(string(ref), "file:") {
		identity = string(ref) // two files that agree today may not tomorrow
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if db, ok := p.databases[identity]; ok {
		return db, nil
	}
	config, err := poolConfig(url)
	if err != nil {
		return nil, err
	}
	config.AfterConnect = allowPrepared
	config.BeforeConnect = func(_ context.Context, conn *pgx.ConnConfig) error {
		rotated, err := poolConfig(url)
		if err == nil {
			*conn = *rotated.ConnConfig
		}
		return err
	}
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	if err != nil {
		return nil, err
	}
	db := &database{pool: pool, extra: make(chan struct{}, config.MaxConns*5/8)}
	p.databases[identity] = db
	return db, nil
}

func poolConfig(url *secret.Value) (*pgxpool.Config, error) {
	text := strings.TrimSpace(url.Reveal())
	config, err := pgxpool.ParseConfig(text)
	if err != nil {
		return nil, fmt.Errorf("%s is not a Postgres URL, or names a file that cannot be read; "+
			"write postgres://USER:PASSWORD@HOST/DATABASE, with special characters percent-encoded", url)
	}
	if !strings.Contains(text, "pool_max_conns") {
		config.MaxConns = defaultConnections
	}
	config.MaxConnIdleTime = min(config.MaxConnIdleTime, maxIdle)
	conn := config.ConnConfig
	if conn.ConnectTimeout == 0 {
		conn.ConnectTimeout = connectTimeout
	}
	conn.RuntimeParams["client_encoding"] = "UTF8"
	if conn.RuntimeParams["application_name"] == "" {
		conn.RuntimeParams["application_name"] = "hookonce-action"
	}
	return config, nil
}

// allowPrepared turns prepared statements on for a direct connection. A pooler, behind which each
// transaction may reach another backend, gives itself away by announcing a process id of its own.
func allowPrepared(ctx context.Context, conn *pgx.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	results, err := conn.PgConn().Exec(ctx, "SELECT pg_catalog.pg_backend_pid()").ReadAll()
	if err != nil {
		return err
	}
	if string(results[0].Rows[0][0]) == strconv.FormatUint(uint64(conn.PgConn().PID()), 10) {
		conn.PgConn().CustomData()[preparedKey] = map[string]string{}
	}
	return nil
}

// preparedOn returns nil for a connection that must not prepare statements.
func preparedOn(conn *pgconn.PgConn) map[string]string {
	names, _ := conn.CustomData()[preparedKey].(map[string]string)
	return names
}

// share is one route's access to a database.
type share struct {
	*database
	first chan struct{}
}

// borrowed is a connection, with the place in the share that it takes up.
type borrowed struct {
	pooled *pgxpool.Conn
	place  chan struct{}
}

func (s share) borrow(ctx context.Context) (borrowed, error) {
	place := s.first
	select {
	case s.first <- struct{}{}:
	default:
		select {
		case s.first <- struct{}{}:
		case s.extra <- struct{}{}:
			place = s.extra
		case <-ctx.Done():
			return borrowed{}, ctx.Err()
		}
	}
	pooled, err := s.pool.Acquire(ctx)
	if err != nil {
		<-place
		return borrowed{}, err
	}
	return borrowed{pooled: pooled, place: place}, nil
}

func (b borrowed) conn() *pgconn.PgConn { return b.pooled.Conn().PgConn() }

// release gives the connection back. The pool ends one that is broken or still in a transaction.
func (b borrowed) release() {
	b.pooled.Release()
	<-b.place
}
