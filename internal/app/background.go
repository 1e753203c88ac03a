package app

import (
	"context"
	"time"

	"hookonce/internal/config"
)

// Background is a Process that runs beside its caller.
type Background struct {
	*Process
	stop context.CancelFunc
	done chan struct{}
	err  error
}

// Start runs a process until Stop, and returns once it is ready. ctx bounds only the start.
func Start(ctx context.Context, cfg *config.Config, o Options) (*Background, error) {
	process, err := New(cfg, o)
	if err != nil {
		return nil, err
	}
	running, stop := context.WithCancel(context.Background())
	b := &Background{Process: process, stop: stop, done: make(chan struct{})}
	go func() {
		defer close(b.done)
		b.err = process.Run(running)
	}()
	for !b.Ready(ctx) {
		select {
		case <-b.done:
			return nil, b.Stop()
		case <-ctx.Done():
			_ = b.Stop() // the caller asked to give up
			return nil, ctx.Err()
		case <-time.After(10 * time.Millisecond):
		}
	}
	return b, nil
}

// Done is closed when the process has ended, whether or not it was asked to.
func (b *Background) Done() <-chan struct{} { return b.done }

// Stop drains the process, and returns what Run did.
func (b *Background) Stop() error {
	b.stop()
	<-b.done
	return b.err
}
