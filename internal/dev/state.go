package dev

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"hookonce/internal/local"
)

const (
	// DemoConfig is the config that runs while the project has none.
	DemoConfig = local.StateDir + "/demo.yaml"

	lockFile        = local.StateDir + "/dev.lock"
	receiverFile    = local.StateDir + "/receiver-url"
	appDatabaseFile = local.StateDir + "/app-database-url"
	natsDir         = local.StateDir + "/nats"
)

// ReceiverURL is where the dev of this directory takes hooks, or "" if none runs.
func ReceiverURL() string { return readLine(receiverFile) }

// IsDemoDatabase reports whether url names the demo's database, whose history says nothing about another config.
func IsDemoDatabase(url string) bool { return url != "" && url == readLine(demoDatabaseFile) }

func readLine(path string) string {
	content, _ := os.ReadFile(path) // absent until a dev has run here
	return strings.TrimSpace(string(content))
}

// claimStateDir makes the state directory, and keeps a second dev out of it until the lock is closed.
func claimStateDir() (*flock.Flock, error) {
	// Others may pass through but not list: root runs Postgres as another user.
	if err := os.MkdirAll(local.StateDir, 0o711); err != nil {
		return nil, fmt.Errorf("%w; run in a directory that you can write to", err)
	}
	lock := flock.New(lockFile)
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("%w; run as the user who owns %s", err, local.StateDir)
	}
	if !locked {
		return nil, errors.New("another `hookonce dev` is running in this directory; stop it with Ctrl-C, or run this one in another directory")
	}
	if err := writeIfAbsent(filepath.Join(local.StateDir, ".gitignore"), "*\n"); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

func writeIfAbsent(path, content string) error {
	if !local.IsAbsent(path) {
		return nil
	}
	return local.WritePrivateFile(path, content)
}
