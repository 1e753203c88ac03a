package dev

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"hookonce/internal/local"
)

// isGoRun reports whether the program is where `go run` builds it, or where it caches that.
func isGoRun(program string) bool {
	dir := filepath.Dir(program)
	return strings.Contains(dir, "go-build") && filepath.Base(dir) == "exe" || len(filepath.Base(dir)) == 66 && strings.HasSuffix(dir, "-d")
}

// spelling is what the user types to run this program again.
func spelling(program string) string {
	switch {
	case isGoRun(program) && !local.IsAbsent("cmd/hookonce"):
		return "go run ./cmd/hookonce"
	case strings.Contains(program, " "):
		return strconv.Quote(program)
	}
	return program
}

// stopWithParent makes up for `go run`, which dies of SIGTERM without passing it on.
func stopWithParent(ctx context.Context, stop context.CancelFunc) {
	for parent := os.Getppid(); os.Getppid() == parent && ctx.Err() == nil; {
		time.Sleep(pollEvery)
	}
	stop()
}
