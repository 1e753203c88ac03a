// Command natsd runs NATS in a process of its own, so that its CPU time is counted apart.
package main

import (
	"context"
	"flag"
	"os"
	"os/signal"
	"syscall"

	"github.com/rs/zerolog"

	"hookonce/internal/local/natsd"
)

func main() {
	options := natsd.Options{Log: zerolog.New(os.Stderr)}
	flag.StringVar(&options.Dir, "dir", "", "directory for JetStream's files")
	flag.IntVar(&options.Port, "port", 0, "loopback port")
	flag.Parse()

	server, err := natsd.Start(options)
	if err != nil {
		options.Log.Fatal().Err(err).Send()
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	<-ctx.Done()
	server.Stop()
}
