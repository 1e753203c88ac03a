package cli

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"hookonce/internal/local"
	"hookonce/internal/testkit"
)

func callMain(args ...string) transcript {
	var stdout, stderr strings.Builder
	code := Main(args, strings.NewReader(""), &stdout, &stderr)
	return transcript{code, stdout.String(), stderr.String()}
}

func TestHelpVersionAndUsage(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]string{"": "Usage:", "--help": "Usage:", "help resolve": "--as", "resolve -h": "--as", "--version": "hookonce "} {
		got := callMain(strings.Fields(args)...)
		require.Equal(t, exitOK, got.code, args)
		require.Contains(t, got.stdout, want)
	}
	for _, args := range []string{"statsu", "status --colour", "show", "show one"} {
		got := callMain(strings.Fields(args)...)
		require.Equal(t, exitUsage, got.code, args)
		require.Empty(t, got.stdout)
	}
}

func TestFindingTheDatabase(t *testing.T) {
	url, down := testkit.Database(t), "postgres://ada:hush-hush@"+testkit.FreeAddr(t)+"/shop"
	t.Chdir(t.TempDir())
	t.Setenv("HOOKONCE_DATABASE_URL", "")
	require.Contains(t, callMain("status").stderr, "no database is named")

	require.NoError(t, os.Mkdir(local.StateDir, 0o700))
	require.NoError(t, local.SaveDevDatabaseURL(local.StateDir, url))
	require.Contains(t, callMain("status").stderr, "run `hookonce migrate`")
	require.Equal(t, exitOK, callMain("migrate").code)
	require.Contains(t, callMain("migrate").stdout, "Applied 0 migrations")

	t.Setenv("HOOKONCE_DATABASE_URL", down)
	require.Contains(t, callMain("status").stderr, "Check that Postgres is running")
	require.Equal(t, exitOK, callMain("status", "--database-url", url).code)
	require.Equal(t, exitOK, callMain("--database-url", url, "status").code)
	for _, args := range [][]string{
		{"status"}, {"status", "--help"}, {"status", down}, {"show", down}, {"status", "--database", down},
		{"status", "--database-url", "postgres://ada:hush-hush%zz@["},
	} {
		got := callMain(args...)
		require.NotContains(t, got.stdout+got.stderr, "hush-hush", args)
	}
}
