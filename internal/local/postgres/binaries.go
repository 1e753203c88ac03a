package postgres

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
)

// BinDirVariable names the variable that overrides the search for Postgres's programs.
const BinDirVariable = "HOOKONCE_POSTGRES_BIN"

const (
	anyMajor    = 0
	oldestMajor = 14
)

var installPatterns = []string{
	"/usr/lib/postgresql/*/bin",
	"/usr/pgsql-*/bin",
	"/usr/libexec/postgresql*",
	"/usr/local/pgsql/bin",
	"/opt/homebrew/opt/postgresql*/bin",
	"/usr/local/opt/postgresql*/bin",
	"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
	"/Applications/Postgres.app/Contents/Versions/*/bin",
}

var majorInVersion = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// findBinaries returns a directory with initdb and postgres of the given major version.
func findBinaries(ctx context.Context, options Options, runAs account, major int) (string, error) {
	if chosen := cmp.Or(options.BinDir, os.Getenv(BinDirVariable)); chosen != "" {
		dir, _, err := inspect(ctx, chosen, runAs, major)
		if err != nil {
			return "", fmt.Errorf("%w: set %s to a directory that holds a suitable initdb and postgres", err, BinDirVariable)
		}
		return dir, nil
	}
	if dir := newestOf(ctx, installedDirs(ctx), runAs, major); dir != "" {
		return dir, nil
	}
	return downloader{cacheDir: cacheDir(), announce: options.OnDownload}.binaries(ctx, major)
}

func installedDirs(ctx context.Context) []string {
	var dirs []string
	if initdb, err := exec.LookPath("initdb"); err == nil {
		dirs = append(dirs, filepath.Dir(initdb))
	}
	if dir, err := exec.CommandContext(ctx, "pg_config", "--bindir").Output(); err == nil {
		dirs = append(dirs, strings.TrimSpace(string(dir)))
	}
	for _, pattern := range installPatterns {
		matches, _ := filepath.Glob(pattern) // The patterns are well formed.
		dirs = append(dirs, matches...)
	}
	return dirs
}

// newestOf returns the newest usable installation, or "".
func newestOf(ctx context.Context, candidates []string, runAs account, major int) string {
	newestDir, newest := "", 0
	for _, candidate := range candidates {
		if dir, found, err := inspect(ctx, candidate, runAs, major); err == nil && found > newest {
			newestDir, newest = dir, found
		}
	}
	return newestDir
}

// inspect returns the real directory and major version of an installation, or why it cannot be used.
func inspect(ctx context.Context, candidate string, runAs account, wanted int) (dir string, major int, err error) {
	initdb, err := realPath(filepath.Join(candidate, "initdb"))
	if err != nil {
		return "", 0, fmt.Errorf("%s has no initdb", candidate)
	}
	dir = filepath.Dir(initdb)
	if !runAs.reaches(dir) {
		return "", 0, fmt.Errorf("root cannot run Postgres, and other users cannot reach %s", dir)
	}
	output, err := exec.CommandContext(ctx, filepath.Join(dir, "postgres"), "--version").Output()
	version := majorInVersion.FindSubmatch(output)
	if err != nil || version == nil {
		return "", 0, fmt.Errorf("%s has no postgres that runs", candidate)
	}
	major, _ = strconv.Atoi(string(version[1]))
	switch {
	case wanted != anyMajor && major != wanted:
		return "", 0, fmt.Errorf("%s holds Postgres %d, but the existing data needs Postgres %d", candidate, major, wanted)
	case major < oldestMajor:
		return "", 0, fmt.Errorf("%s holds Postgres %d, but %d or later is needed", candidate, major, oldestMajor)
	}
	return dir, major, nil
}

func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// installCommand returns the command that installs Postgres on this system.
func installCommand() string {
	if runtime.GOOS == "darwin" {
		return "brew install postgresql@17"
	}
	for _, command := range []string{"dnf install postgresql-server", "apk add postgresql", "pacman -S postgresql"} {
		if _, err := exec.LookPath(strings.Fields(command)[0]); err == nil {
			return "sudo " + command
		}
	}
	return "sudo apt-get install postgresql"
}
