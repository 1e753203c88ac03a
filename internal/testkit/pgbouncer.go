package testkit

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"hookonce/internal/local"
	"hookonce/internal/local/child"
)

const pgBouncerConfig = `[databases]
* = host=%s port=%s

[pgbouncer]
listen_addr = %s
listen_port = %d
unix_socket_dir =
pool_mode = transaction
default_pool_size = 8
max_client_conn = 500
auth_type = scram-sha-256
auth_file = %s
log_connections = 0
log_disconnections = 0
`

// PgBouncer starts PgBouncer in transaction mode in front of a database, and returns the URL through it.
func PgBouncer(t testing.TB, databaseURL string) string {
	t.Helper()
	program := Program(t, "pgbouncer")
	address := parseURL(t, databaseURL)
	password, _ := address.User.Password()
	port := FreePort(t)

	dir, err := os.MkdirTemp("", "hookonce-test-pgbouncer-")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(dir)) })
	configFile, usersFile := filepath.Join(dir, "pgbouncer.ini"), filepath.Join(dir, "users.txt")
	require.NoError(t, os.WriteFile(usersFile, fmt.Appendf(nil, "%q %q\n", address.User.Username(), password), 0o600))
	require.NoError(t, os.WriteFile(configFile, fmt.Appendf(nil, pgBouncerConfig,
		address.Hostname(), cmp.Or(address.Port(), "5432"), local.Host, port, usersFile), 0o600))

	cmd := exec.Command(program, configFile)
	cmd.Stderr = t.Output()
	if os.Geteuid() == 0 {
		// PgBouncer refuses root, and its own --user would undo the tie to this process's life.
		const nobody = 65534
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		for _, path := range []string{dir, configFile, usersFile} {
			require.NoError(t, os.Chown(path, nobody, nobody))
		}
	}
	process, err := child.Start(cmd, syscall.SIGKILL)
	require.NoError(t, err)
	t.Cleanup(func() { _ = process.Stop(os.Kill, Patience) })

	address.Host = local.Addr(port)
	Eventually(t, "PgBouncer listens", func() bool {
		select {
		case <-process.Done():
			t.Fatalf("PgBouncer ended: %v", process.Wait())
		default:
		}
		conn, err := net.Dial("tcp", address.Host)
		return err == nil && conn.Close() == nil
	})
	return address.String()
}
