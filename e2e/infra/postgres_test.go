package infra

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"hookonce/e2e/rig"
	"hookonce/internal/local/postgres"
	"hookonce/internal/testkit"
)

// serverDir is a directory that Postgres can reach even when root runs it as another user.
func serverDir(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "hookonce-test-postgres-")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(dir)) })
	require.NoError(t, os.Chmod(dir, 0o711))
	return dir
}

// startPostgres starts a server of the test's own. None has to survive a loss of power, so none waits for the disk.
func startPostgres(t *testing.T, dir, binDir string, settings map[string]string) *postgres.Server {
	t.Helper()
	settings["fsync"] = "off"
	server, err := postgres.Start(t.Context(), postgres.Options{Dir: dir, BinDir: binDir, Port: testkit.FreePort(t), Settings: settings})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Crash()) })
	return server
}

func changeURL(t *testing.T, text string, change func(*url.URL)) string {
	t.Helper()
	address, err := url.Parse(text)
	require.NoError(t, err)
	change(address)
	return address.String()
}

func TestOldestAndNewestPostgres(t *testing.T) {
	t.Parallel()
	var oldest, newest int
	_, err := fmt.Sscanf(manualAfter(t, "[Postgres](#postgres)"), "%d to %d", &oldest, &newest)
	require.NoError(t, err)
	for _, major := range []int{oldest, newest} {
		t.Run(fmt.Sprint(major), func(t *testing.T) {
			t.Parallel()
			initdb := testkit.Program(t, fmt.Sprintf("/opt/hookonce-ci/postgres-%d/bin/initdb", major))
			databaseURL := startPostgres(t, serverDir(t), filepath.Dir(initdb), map[string]string{}).URL(postgres.AdminDatabase)
			r := rig.NewOn(t, databaseURL)
			ledger := r.LedgerOn(databaseURL)
			require.Equal(t, []string{fmt.Sprint(major)}, ledger.Column("SELECT (current_setting('server_version_num')::int / 10000)::text"))
			doADaysWork(t, r, ledger)
		})
	}
}

func TestPostgresThatTakesOnlyTLS(t *testing.T) {
	t.Parallel()
	dir, cert := serverDir(t), newCertificate(t)
	require.NoError(t, startPostgres(t, dir, "", map[string]string{}).Stop())
	var owner syscall.Stat_t
	require.NoError(t, syscall.Stat(filepath.Join(dir, "data"), &owner))
	for name, content := range map[string]string{
		"server.crt": cert.chain, "server.key": cert.key, "pg_hba.conf": "hostssl all all 127.0.0.1/32 scram-sha-256\n",
	} {
		require.NoError(t, os.Chown(writeFile(t, filepath.Join(dir, "data", name), content), int(owner.Uid), int(owner.Gid)))
	}
	plainURL := startPostgres(t, dir, "", map[string]string{"ssl": "on"}).URL(postgres.AdminDatabase)
	trusting := func(authority certificate) string {
		return changeURL(t, plainURL, func(u *url.URL) { u.RawQuery = "sslmode=verify-full&sslrootcert=" + authority.chainFile })
	}
	r := rig.NewOn(t, trusting(cert))

	require.Contains(t, r.Try("migrate", "--database-url", plainURL).Stderr, "pg_hba.conf")
	require.Contains(t, r.Try("migrate", "--database-url", trusting(newCertificate(t))).Stderr, "unknown authority")
	doADaysWork(t, r, r.LedgerOn(r.DatabaseURL))
}

func TestBehindPgBouncer(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	ledger := r.Ledger()
	r.Env["HOOKONCE_DATABASE_URL"], r.Env["LEDGER_URL"] = testkit.PgBouncer(t, r.DatabaseURL), testkit.PgBouncer(t, ledger.URL)
	doADaysWork(t, r, ledger)
}

// newRole returns the name of a role without any right, and its URL of a database.
func newRole(t *testing.T, databaseURL string) (name, roleURL string) {
	t.Helper()
	name, password := "role_"+strings.ToLower(rand.Text()), rand.Text()
	execSQL(t, databaseURL, fmt.Sprintf("CREATE ROLE %s LOGIN PASSWORD '%s'", name, password))
	return name, changeURL(t, databaseURL, func(u *url.URL) { u.User = url.UserPassword(name, password) })
}

func TestARoleThatMayNotMigrate(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	owner, ownerURL := newRole(t, r.DatabaseURL)
	service, serviceURL := newRole(t, r.DatabaseURL)
	execSQL(t, r.DatabaseURL, fmt.Sprintf(`ALTER DATABASE %[1]s OWNER TO %[2]s; REVOKE TEMPORARY ON DATABASE %[1]s FROM PUBLIC`,
		r.DB.Config().ConnConfig.Database, owner))
	r.Env["HOOKONCE_DATABASE_URL"] = serviceURL
	r.Configure(rig.Sources)

	requireRefusal(t, r.Try("receiver", "--listen", testkit.FreeAddr(t), "--admin-listen", testkit.FreeAddr(t)), "run `hookonce migrate` as the schema's owner")
	r.Run("migrate", "--database-url", ownerURL)
	requireRefusal(t, r.Try("status"), "this role may not read the schema")

	execSQL(t, ownerURL, strings.ReplaceAll(manualCode(t, "A role that may not migrate"), "hookonce_service", service))
	doADaysWork(t, r, r.Ledger())

	execSQL(t, ownerURL, "CREATE TABLE hookonce.of_a_later_version (id bigserial)")
	execSQL(t, serviceURL, "INSERT INTO hookonce.of_a_later_version DEFAULT VALUES")
}

func requireRefusal(t *testing.T, output rig.Output, remedy string) {
	t.Helper()
	require.Equal(t, 1, output.Code, output.Stderr)
	require.Contains(t, output.Stderr, remedy)
}

func TestFailoverToASynchronousStandbyUnderLoad(t *testing.T) {
	t.Parallel()
	primaryDir, standbyDir := serverDir(t), serverDir(t)
	primary := startPostgres(t, primaryDir, "", map[string]string{"synchronous_standby_names": "*"})
	require.NoError(t, primary.Stop())
	run(t, command("", nil, "cp", "-Rp", primaryDir+"/.", standbyDir))
	writeFile(t, filepath.Join(standbyDir, "data", "standby.signal"), "")
	require.NoError(t, os.Chmod(filepath.Join(standbyDir, "data", "standby.signal"), 0o666))
	require.NoError(t, primary.Start(t.Context()))
	standby := startPostgres(t, standbyDir, "", map[string]string{"primary_conninfo": primary.URL(postgres.AdminDatabase)})

	// The standby comes first, so the services must pass it over until it is promoted.
	both := changeURL(t, primary.URL(postgres.AdminDatabase), func(u *url.URL) {
		u.Host = standby.Addr() + "," + primary.Addr()
		u.RawQuery += "&target_session_attrs=read-write"
	})
	r := rig.NewOn(t, both)
	ledger := r.LedgerOn(both)
	require.Equal(t, []string{"sync"}, ledger.Column("SELECT sync_state FROM pg_stat_replication"))
	load := startLoad(t, r, ledger)
	load.awaitProgress()

	require.NoError(t, primary.Crash())
	execSQL(t, standby.URL(postgres.AdminDatabase), "SELECT pg_promote()")
	ledger.DB.Reset() // the test's own connections

	load.awaitProgress()
	load.requireEachEffectOnce()
}
