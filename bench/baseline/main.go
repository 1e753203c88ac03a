// Command baseline is what a careful Go team would write without hookonce: a handler that verifies a Stripe notice
// and inserts a unique River job, and River workers that act on it. It logs nothing for a notice and keeps no metrics.
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

// With the default cooldown, 100 ms, fetching would limit the rate. Pools of 8 to 32 did alike on two cores.
var (
	role     = flag.String("role", "receiver", "receiver or worker")
	listen   = flag.String("listen", "", "address for /hooks/stripe and /readyz")
	forward  = flag.String("forward", "", "URL to forward notices to; without it the effect is a SQL insert")
	poolSize = flag.Int("pool", 16, "database connections")
	workers  = flag.Int("workers", 500, "jobs at once")
	cooldown = flag.Duration("cooldown", 20*time.Millisecond, "River's FetchCooldown")
)

// noticeArgs holds the body as a string, since jsonb would not keep its exact bytes.
type noticeArgs struct {
	ID   string `json:"id" river:"unique"`
	Body string `json:"body"`
}

func (noticeArgs) Kind() string { return "notice" }

func (noticeArgs) InsertOpts() river.InsertOpts {
	return river.InsertOpts{UniqueOpts: river.UniqueOpts{ByArgs: true}}
}

func main() {
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()

	poolConfig, err := pgxpool.ParseConfig(os.Getenv("DATABASE_URL"))
	if err != nil {
		return err
	}
	poolConfig.MaxConns = int32(*poolSize)
	pool, err := pgxpool.NewWithConfig(ctx, poolConfig)
	if err != nil {
		return err
	}
	defer pool.Close()
	driver := riverpgxv5.New(pool)
	migrator, err := rivermigrate.New(driver, nil)
	if err != nil {
		return err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return err
	}

	config := &river.Config{FetchCooldown: *cooldown, FetchPollInterval: 100 * time.Millisecond}
	if *role == "worker" {
		config.Queues = map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: *workers}}
		config.Workers = river.NewWorkers()
		if *forward == "" {
			river.AddWorker(config.Workers, &sqlWorker{pool: pool})
		} else {
			river.AddWorker(config.Workers, newHTTPWorker(*forward, *workers))
		}
	}
	client, err := river.NewClient(driver, config)
	if err != nil {
		return err
	}
	if *role == "worker" {
		if err := client.Start(context.WithoutCancel(ctx)); err != nil {
			return err
		}
	}

	mux := http.NewServeMux()
	mux.HandleFunc("GET /readyz", func(http.ResponseWriter, *http.Request) {})
	mux.Handle("POST /hooks/stripe", receiver{client: client, secret: []byte(os.Getenv("STRIPE_SECRET"))})
	server := &http.Server{Addr: *listen, Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if err := server.ListenAndServe(); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	if *role == "worker" {
		return client.Stop(context.WithoutCancel(ctx))
	}
	return nil
}
