package idempotent_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"

	"hookonce/internal/actions"
	"hookonce/internal/expr"
	"hookonce/internal/job"
	"hookonce/internal/notice"
	"hookonce/internal/testkit"
)

const totalQuery = "SELECT count(*) || ' credits of ' || sum(amount) FROM credits"

func TestMain(m *testing.M) { testkit.Main(m) }

func TestGo(t *testing.T) {
	t.Parallel()
	program := filepath.Join(t.TempDir(), "destination")
	output, err := exec.Command("go", "build", "-buildvcs=false", "-o", program, "./go").CombinedOutput()
	require.NoError(t, err, "%s", output)
	checkOnPostgres(t, program)
}

func TestNode(t *testing.T) {
	t.Parallel()
	node := testkit.Program(t, "node")
	if _, err := os.Stat("node/node_modules/pg"); err != nil {
		const remedy = "the pg package is missing; run: npm install --prefix examples/idempotent/node"
		require.NotEqual(t, "true", os.Getenv("CI"), remedy)
		t.Skip(remedy)
	}
	checkOnPostgres(t, node, "node/server.js")
}

func TestPython(t *testing.T) {
	t.Parallel()
	python, path := testkit.Program(t, "python3"), filepath.Join(t.TempDir(), "shop.db")
	check(t, []string{python, "python/server.py"}, "DATABASE_PATH="+path, func() string {
		const script = "import sqlite3, sys; print(sqlite3.connect(sys.argv[1]).execute(sys.argv[2]).fetchone()[0], end='')"
		total, err := exec.Command(python, "-c", script, path, totalQuery).Output()
		require.NoError(t, err)
		return string(total)
	})
}

func checkOnPostgres(t *testing.T, command ...string) {
	url := testkit.Database(t)
	check(t, command, "DATABASE_URL="+url, func() (total string) {
		require.NoError(t, testkit.Pool(t, url).QueryRow(t.Context(), totalQuery).Scan(&total))
		return total
	})
}

// check drives a destination through the README's route.
func check(t *testing.T, command []string, variable string, total func() string) {
	port := testkit.FreePort(t)
	server := exec.CommandContext(t.Context(), command[0], command[1:]...)
	server.Env, server.Stderr = append(os.Environ(), variable, fmt.Sprint("PORT=", port)), t.Output()
	require.NoError(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() })
	action := readmeRoute(t, port)
	testkit.Eventually(t, "the destination listens", func() bool { return action.Check(t.Context()) == nil })

	ctx, cancel := context.WithTimeout(t.Context(), testkit.Patience)
	defer cancel()
	credit := func(payment string, amount int) actions.Effect {
		n := &notice.Notice{Body: fmt.Appendf(nil, `{"data":{"object":{"customer":"ann","amount_received":%d}}}`, amount)}
		effect, err := action.Prepare(actions.Input{Notice: n, Scope: expr.NewScope(n), Key: job.BusinessKey("credit", payment)})
		require.NoError(t, err)
		return effect
	}
	require.Equal(t, "http-500", credit("pi_0", -1).Perform(ctx).Cause, "a failure, which must not use up its key")

	results := make([]job.Result, 20)
	var copies sync.WaitGroup
	for i := range results {
		effect := credit(fmt.Sprint("pi_", i%2), 500)
		copies.Go(func() { results[i] = effect.Perform(ctx) })
	}
	copies.Wait()
	for _, result := range results {
		require.Equal(t, job.Done, result.Outcome, result.Detail)
	}
	require.Equal(t, "2 credits of 1000", total())
}

func readmeRoute(t *testing.T, port int) actions.Action {
	readme, err := os.ReadFile("README.md")
	require.NoError(t, err)
	_, route, _ := strings.Cut(string(readme), "```yaml\n")
	route, _, _ = strings.Cut(route, "```")
	var config actions.Config
	require.NoError(t, yaml.Load([]byte(strings.Replace(route, "3000", fmt.Sprint(port), 1)), &config, yaml.WithKnownFields()))
	pools := actions.NewPools()
	t.Cleanup(pools.Close)
	action, err := actions.Open(config, pools, actions.Options{})
	require.NoError(t, err)
	return action
}
