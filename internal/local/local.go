// Package local holds what the private servers of `hookonce dev`, the drill and the tests share. The servers are in
// the packages below it, so that a test links only the one that it starts.
package local

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// StateDir is where `hookonce dev` keeps its data, relative to the project.
const StateDir = ".hookonce"

const databaseURLFile = "database-url"

// DevDatabaseURL returns the URL at which the dev database in stateDir was last started, or "" if it never was.
func DevDatabaseURL(stateDir string) (string, error) {
	url, err := os.ReadFile(filepath.Join(stateDir, databaseURLFile))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", fmt.Errorf("find the dev database: %w", err)
	}
	return strings.TrimSpace(string(url)), nil
}

// SaveDevDatabaseURL records url for DevDatabaseURL.
func SaveDevDatabaseURL(stateDir, url string) error {
	return WritePrivateFile(filepath.Join(stateDir, databaseURLFile), url+"\n")
}

// IsAbsent reports whether nothing is at path, not even a broken link.
func IsAbsent(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// WritePrivateFile replaces a file in one step with one that only its owner can read.
func WritePrivateFile(path, content string) error {
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return os.Rename(file.Name(), path)
}
