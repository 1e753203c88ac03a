package dev_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/require"

	"hookonce/internal/cli"
	"hookonce/internal/job"
	"hookonce/internal/local/child"
	"hookonce/internal/ops"
	"hookonce/internal/testkit"
)

// TestMain makes this binary the command itself when it is started under that name.
func TestMain(m *testing.M) {
	if os.Args[0] == "hookonce" {
		os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
	}
	testkit.Main(m)
}

// project is a directory in which a user types commands, with none of our variables set.
type project struct {
	*testing.T
	dir string
}

func newProject(t *testing.T) project {
	t.Parallel()
	return project{t, t.TempDir()}
}

func (p project) command(args ...string) *exec.Cmd {
	program, err := os.Executable()
	require.NoError(p, err)
	cmd := exec.Command(program, args...)
	cmd.Args[0], cmd.Dir = "hookonce", p.dir
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "HOOKONCE_") && !strings.HasPrefix(variable, "HOOKONCE_POSTGRES_BIN")
	})
	return cmd
}

func (p project) run(args ...string) string {
	p.Helper()
	output, err := p.command(args...).CombinedOutput()
	require.NoError(p, err, "%s", output)
	return string(output)
}

func (p project) fails(message string, args ...string) {
	p.Helper()
	output, err := p.command(args...).CombinedOutput()
	require.Error(p, err)
	require.Contains(p, string(output), message)
}

func (p project) awaitJobs(state job.State, count int64) (status ops.Status) {
	p.Helper()
	testkit.Eventually(p, fmt.Sprint(count, " jobs are ", state), func() bool {
		require.NoError(p, json.Unmarshal([]byte(p.run("status", "--json")), &status))
		return status.Jobs[state] == count
	})
	return status
}

// save replaces a file as editors do.
func (p project) save(name, text string) {
	path := filepath.Join(p.dir, name)
	require.NoError(p, os.WriteFile(path+"~", []byte(text), 0o600))
	require.NoError(p, os.Rename(path+"~", path))
}

func (p project) read(name string) string {
	content, err := os.ReadFile(filepath.Join(p.dir, name))
	require.NoError(p, err)
	return strings.TrimSpace(string(content))
}

// running is a command that serves.
type running struct {
	project
	process *child.Process
	seen    int
}

func (p project) start(args ...string) *running {
	output, err := os.Create(filepath.Join(p.dir, "output"))
	require.NoError(p, err)
	defer output.Close()
	cmd := p.command(append(args, "--admin-listen=127.0.0.1:0")...)
	cmd.Stdout, cmd.Stderr = output, output
	process, err := child.Start(cmd, syscall.SIGKILL)
	require.NoError(p, err)
	p.Cleanup(func() { _ = process.Stop(syscall.SIGTERM, testkit.Patience) })
	return &running{project: p, process: process}
}

func (p project) startDev(args ...string) *running {
	return p.start(append([]string{"dev", "--listen=127.0.0.1:0", "--drain-delay=0s"}, args...)...)
}

// await returns what was printed since the last call, up to the text.
func (r *running) await(text string) (printed string) {
	r.Helper()
	testkit.Eventually(r, "it prints "+text, func() (found bool) {
		select {
		case <-r.process.Done():
			r.Fatalf("it has ended:\n%s", r.read("output"))
		default:
		}
		printed, _, found = strings.Cut(r.read("output")[r.seen:], text)
		return found
	})
	r.seen += len(printed) + len(text)
	return printed
}

// stop requires exit status 0, and that no process of the private Postgres is left.
func (r *running) stop(signal os.Signal) {
	r.Helper()
	require.NoError(r, r.process.Stop(signal, testkit.Patience), r.read("output"))
	lock := flock.New(filepath.Join(r.dir, ".hookonce/postgres/server.lock"))
	defer lock.Close()
	if _, err := os.Stat(lock.Path()); err == nil {
		free, err := lock.TryLock()
		require.NoError(r, err)
		require.True(r, free)
	}
}
