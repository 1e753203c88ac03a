// Package sleep waits without outlasting a context.
package sleep

import (
	"context"
	"time"
)

// For returns after length, or sooner if ctx ends. Its error is why ctx has ended, if it has.
func For(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
	return context.Cause(ctx)
}
