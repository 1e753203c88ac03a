package sqlaction

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"hookonce/internal/pgpool"
	"hookonce/internal/secret"
)

const (
	// defaultConnections lets three workers, beside their own pools, fit a default Postgres.
	defaultConnections = 16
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
	pool, err := pgpool.Open(string(ref), pgpool.Options{Size: defaultConnections, Name: "hookonce-action"})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ref, err)
	}
	db := &database{pool: pool, extra: make(chan struct{}, pool.Config().MaxConns*5/8)}
	p.databases[identity] = db
	return db, nil
}

// notePrepared gives a direct connection its record of prepared statements, when it is first used.
func notePrepared(conn *pgx.Conn) {
	data := conn.PgConn().CustomData()
	if _, noted := data[preparedKey]; noted {
		return
	}
	var names map[string]string
	if pgpool.MayPrepare(conn) {
		names = map[string]string{}
	}
	data[preparedKey] = names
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
	notePrepared(pooled.Conn())
	return borrowed{pooled: pooled, place: place}, nil
}

func (b borrowed) conn() *pgconn.PgConn { return b.pooled.Conn().PgConn() }

// release gives the connection back. The pool ends one that is broken or still in a transaction.
func (b borrowed) release() {
	b.pooled.Release()
	<-b.place
}
