package postgres_test

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"hookonce/internal/local"
	"hookonce/internal/local/child"
	"hookonce/internal/local/postgres"
	"hookonce/internal/testkit"
)

const ownerVariable = "HOOKONCE_TEST_OWN_SERVER_IN"

// With ownerVariable set, the test binary is a process that owns a server until it is killed.
func TestMain(m *testing.M) {
	dir := os.Getenv(ownerVariable)
	if dir == "" {
		os.Exit(m.Run())
	}
	server, err := postgres.Start(context.Background(), quick(dir))
	if err != nil {
		panic(err)
	}
	fmt.Println(server.URL(postgres.AdminDatabase))
	time.Sleep(testkit.Patience)
	runtime.KeepAlive(server)
}

func quick(dir string) postgres.Options {
	return postgres.Options{Dir: dir, Settings: map[string]string{"fsync": "off"}}
}

// openDir is a directory that the server's user can reach, even when the tests run as root.
func openDir(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.Chmod(filepath.Dir(dir), 0o711))
	return dir
}

func start(t *testing.T, options postgres.Options) *postgres.Server {
	t.Helper()
	server, err := postgres.Start(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Stop()) })
	return server
}

// query runs statements, and returns the first value of the last one.
func query(t *testing.T, url, statements string) string {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	results, err := conn.PgConn().Exec(t.Context(), statements).ReadAll()
	require.NoError(t, err)
	return string(results[len(results)-1].Rows[0][0])
}

const (
	writeNote = "CREATE TABLE notes AS SELECT 'kept' AS note; TABLE notes"
	readNote  = "TABLE notes"
)

func TestDevServerIsPrivateDurableAndKeepsItsDataAndPort(t *testing.T) {
	t.Parallel()
	stateDir := filepath.Join(openDir(t), local.StateDir)
	server, err := postgres.StartDev(t.Context(), postgres.Options{Dir: stateDir})
	require.NoError(t, err)
	defer server.Stop() //nolint:errcheck // Checked below, unless the test has failed.
	found, err := local.DevDatabaseURL(stateDir)
	require.NoError(t, err)
	require.Equal(t, server.URL(postgres.DevDatabase), found)

	for setting, want := range map[string]string{
		"fsync": "on", "synchronous_commit": "on", "listen_addresses": "127.0.0.1", "unix_socket_directories": "",
	} {
		require.Equal(t, want, query(t, found, "SHOW "+setting), setting)
	}
	guessed, err := url.Parse(found)
	require.NoError(t, err)
	guessed.User = url.UserPassword("postgres", "postgres")
	_, err = pgx.Connect(t.Context(), guessed.String())
	require.ErrorContains(t, err, "28P01")
	password, err := os.Stat(filepath.Join(stateDir, "postgres", "password"))
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o600), password.Mode())
	group, err := syscall.Getpgid(server.PID())
	require.NoError(t, err)
	require.NotEqual(t, syscall.Getpgrp(), group)

	_, err = postgres.StartDev(t.Context(), postgres.Options{Dir: stateDir})
	require.ErrorIs(t, err, postgres.ErrInUse)

	query(t, found, writeNote)
	require.NoError(t, server.Crash())
	require.NoError(t, server.Start(t.Context()))
	require.Equal(t, "kept", query(t, found, readNote))
	require.NoError(t, server.Stop())

	again, err := postgres.StartDev(t.Context(), postgres.Options{Dir: stateDir})
	require.NoError(t, err)
	require.Equal(t, "kept", query(t, found, readNote))
	require.NoError(t, again.Stop())
}

func TestRunsUnderAClosedParentWithAnAwkwardName(t *testing.T) {
	t.Parallel()
	closed := filepath.Join(t.TempDir(), "closed")
	require.NoError(t, os.Mkdir(closed, 0o700))
	dir := filepath.Join(closed, "Zoë's project (2)", strings.Repeat("long name ", 20)+"end")
	server, err := postgres.Start(t.Context(), quick(dir))
	if err != nil && os.Geteuid() == 0 && strings.Contains(err.Error(), "other users cannot reach") {
		t.Skip(err)
	}
	require.NoError(t, err)
	require.NoError(t, server.CreateDatabase(t.Context(), "a shop"))
	query(t, server.URL("a shop"), writeNote)
	require.NoError(t, server.Crash())
	require.NoError(t, server.Start(t.Context()))
	require.Equal(t, "kept", query(t, server.URL("a shop"), "CHECKPOINT; "+readNote))
	require.NoError(t, server.Stop())

	info, err := os.Stat(closed)
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o700), info.Mode().Perm())
}

func TestDiesWithItsOwnerAndRecovers(t *testing.T) {
	t.Parallel()
	dir := openDir(t)
	cmd := exec.Command(os.Args[0])
	cmd.Env, cmd.Stderr = append(os.Environ(), ownerVariable+"="+dir), t.Output()
	output, err := cmd.StdoutPipe()
	require.NoError(t, err)
	owner, err := child.Start(cmd, syscall.SIGKILL)
	require.NoError(t, err)
	defer owner.Signal(os.Kill)
	lines := bufio.NewScanner(output)
	require.True(t, lines.Scan())
	query(t, lines.Text(), writeNote)

	require.Error(t, owner.Stop(os.Kill, testkit.Patience))
	if runtime.GOOS == "linux" {
		testkit.Eventually(t, "the server ends", func() bool {
			_, err := os.Stat(filepath.Join(dir, "data", "postmaster.pid"))
			return err != nil
		})
	}
	server := start(t, quick(dir))
	require.Equal(t, "kept", query(t, lines.Text(), readNote))

	require.NoError(t, syscall.Kill(server.PID(), syscall.SIGKILL))
	<-server.Done()
	require.ErrorContains(t, server.Stop(), "killed")
	require.NoError(t, server.Start(t.Context()))
	require.Equal(t, "kept", query(t, lines.Text(), readNote))
}

func TestTakesOverFromAServerThatLostItsOwner(t *testing.T) {
	t.Parallel()
	dir := openDir(t)
	orphan, err := postgres.Start(t.Context(), quick(dir))
	require.NoError(t, err)
	query(t, orphan.URL(postgres.AdminDatabase), writeNote)
	require.NoError(t, os.Remove(filepath.Join(dir, "owner.lock")))

	server := start(t, quick(dir))
	<-orphan.Done()
	require.Equal(t, "kept", query(t, server.URL(postgres.AdminDatabase), readNote))
}

func TestStartsThatCannotWorkSayWhyAndKeepTheData(t *testing.T) {
	t.Parallel()
	dir := openDir(t)
	server := start(t, quick(dir))
	query(t, server.URL(postgres.AdminDatabase), writeNote)
	require.NoError(t, server.Stop())

	squatter, err := net.Listen("tcp", server.Addr())
	require.NoError(t, err)
	defer squatter.Close()
	require.ErrorContains(t, server.Start(t.Context()), "Address already in use")

	_, err = postgres.Start(t.Context(), postgres.Options{Dir: dir, BinDir: t.TempDir()})
	require.ErrorContains(t, err, postgres.BinDirVariable)

	versionFile := filepath.Join(dir, "data", "PG_VERSION")
	version, err := os.ReadFile(versionFile)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(versionFile, []byte("99\n"), 0o600))
	_, err = postgres.Start(t.Context(), quick(dir))
	require.ErrorContains(t, err, "needs Postgres 99")
	require.NoError(t, os.WriteFile(versionFile, version, 0o600))

	moved := start(t, quick(dir))
	require.NotEqual(t, server.Addr(), moved.Addr())
	require.Equal(t, "kept", query(t, moved.URL(postgres.AdminDatabase), readNote))
}
