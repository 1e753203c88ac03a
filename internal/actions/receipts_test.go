package actions_test

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"hookonce/internal/actions"
	"hookonce/internal/actions/sqlaction"
	"hookonce/internal/job"
	"hookonce/internal/testkit"
)

var receiptExists = verdict{outcome: job.Done, cause: "receipt-exists"}

func creditWith(t *testing.T, action actions.Action, key job.Key) actions.Effect {
	in := inputOf(creditAnn)
	in.Key = key
	return prepare(t, action, in)
}

func (s shop) awaitLockWaiters(count int) {
	testkit.Eventually(s.t, "transactions wait for a lock", func() bool {
		return s.count("pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'") >= count
	})
}

func background(effect actions.Effect) <-chan job.Result {
	result := make(chan job.Result, 1)
	go func() { result <- within(testkit.Patience, effect) }()
	return result
}

func TestWorkersRaceForTheFirstReceipt(t *testing.T) {
	t.Parallel()
	db := newShop(t)
	key, committed := job.BusinessKey("credit", "pi_1"), 0
	for _, result := range together(t, 12, func() actions.Effect { return creditWith(t, open(t, creditRoute, db.ref), key) }) {
		if result.Cause == "" {
			committed++
			requireVerdict(t, done, result)
		} else {
			requireVerdict(t, receiptExists, result)
		}
	}
	require.Equal(t, 1, committed)
	require.Equal(t, "5", db.credit())
}

func TestRepeatAfterALostCommitFindsTheReceipt(t *testing.T) {
	t.Parallel()
	db := newShop(t)
	proxy, url := testkit.ProxyURL(t, db.url)
	effect := prepare(t, open(t, creditRoute, secretOf(t, url)), inputOf(creditAnn))
	proxy.LoseAnswer(testkit.Contains("COMMIT\x00"))
	require.Equal(t, job.Uncertain, within(testkit.Patience, effect).Outcome)
	requireVerdict(t, receiptExists, within(testkit.Patience, effect))
	require.Equal(t, "5", db.credit())
}

func TestApplicationAndWebhookCompleteOneOrder(t *testing.T) {
	t.Parallel()
	db := newShop(t)
	config := configOf(t, creditRoute, db.ref)
	require.NoError(t, config.SQL.InstallReceipts(t.Context()))
	action := openOn(t, newPools(t), config)
	const take = "SELECT public.hookonce_take_receipt('crédit', $1)"

	requireVerdict(t, done, within(testkit.Patience, creditWith(t, action, job.BusinessKey("crédit", `🚀 a\b:1`))))
	require.Equal(t, "false", db.text(take, `🚀 a\b:1`))

	for order, commits := range map[string]bool{"kept": true, "abandoned": false} {
		redirect, err := db.pool.Begin(t.Context())
		require.NoError(t, err)
		var mine bool
		require.NoError(t, redirect.QueryRow(t.Context(), take, order).Scan(&mine))
		require.True(t, mine)
		webhook := background(creditWith(t, action, job.BusinessKey("crédit", order)))
		db.awaitLockWaiters(1)
		if commits {
			require.NoError(t, redirect.Commit(t.Context()))
			requireVerdict(t, receiptExists, <-webhook)
		} else {
			require.NoError(t, redirect.Rollback(t.Context()))
			requireVerdict(t, done, <-webhook)
		}
	}
	require.Equal(t, "10", db.credit())

	_, err := db.pool.Exec(t.Context(), take, nil)
	require.ErrorContains(t, err, "needs an effect and a key")
}

func TestAddReceipts(t *testing.T) {
	t.Parallel()
	db := newShop(t)
	config := configOf(t, creditRoute, db.ref)
	keys := make([]job.Key, 50_010)
	for i := range keys {
		keys[i] = job.BusinessKey("credit", strconv.Itoa(i%50_005))
	}
	added, err := config.SQL.AddReceipts(t.Context(), keys)
	require.NoError(t, err)
	require.EqualValues(t, 50_005, added)
	requireVerdict(t, receiptExists, within(testkit.Patience, creditWith(t, openOn(t, newPools(t), config), keys[50_004])))
}

func TestRoleThatMayNotCreateTables(t *testing.T) {
	t.Parallel()
	db := newShop(t)
	role := "worker_" + strings.ToLower(rand.Text())
	db.exec("REVOKE CREATE ON SCHEMA public FROM PUBLIC; CREATE ROLE " + role + " LOGIN PASSWORD '" + private + "'")
	t.Cleanup(func() { db.exec("DROP OWNED BY " + role + "; DROP ROLE " + role) })
	_, server, _ := strings.Cut(db.url, "@")
	const route = "sql: {database: %s, statements: INSERT INTO notes VALUES ('x')}"
	config := configOf(t, route, secretOf(t, "postgres://"+role+":"+private+"@"+server))
	action := openOn(t, newPools(t), config)

	require.ErrorContains(t, action.Check(t.Context()), "the receipts table is missing")
	requireVerdict(t, verdict{job.NotDone, "no-receipts-table", true}, perform(t, action, "{}"))
	db.exec(sqlaction.ReceiptsDDL)
	require.ErrorContains(t, action.Check(t.Context()), "may not take receipts")
	requireVerdict(t, verdict{job.NotDone, "sql-42501", true}, perform(t, action, "{}"))
	db.exec("GRANT INSERT ON hookonce_receipts TO " + role)
	require.ErrorContains(t, action.Check(t.Context()), "statement 1: permission denied for table notes")
	requireVerdict(t, verdict{job.Refused, "sql-42501", true}, perform(t, action, "{}"))
	db.exec("GRANT INSERT ON notes TO " + role)
	require.NoError(t, action.Check(t.Context()))
	require.NoError(t, config.SQL.InstallReceipts(t.Context()))
	requireVerdict(t, done, perform(t, action, "{}"))
	requireVerdict(t, done, perform(t, action, "{}"))

	wrong := open(t, route, secretOf(t, "postgres://"+role+":not"+private+"@"+server))
	result := perform(t, wrong, "{}")
	requireVerdict(t, verdict{job.NotDone, "no-connection", true}, result)
	require.Contains(t, result.Detail, "check the user and password")
}

func TestCheckNamesEachBadStatementAndCreatesNothing(t *testing.T) {
	t.Parallel()
	db := newShop(t)
	db.exec("CREATE SCHEMA other; CREATE TABLE other.hidden (n int NOT NULL)")
	err := db.route("UPDATE nowhere SET a = 1", "SET LOCAL search_path = other", "INSERT INTO hidden VALUES (@v)", "SELEC 1").Check(t.Context())
	require.ErrorContains(t, err, `statement 1: relation "nowhere" does not exist`)
	require.ErrorContains(t, err, "statement 4: syntax error")
	require.NotContains(t, err.Error(), "statement 3")
	require.Equal(t, "NULL", db.text("SELECT to_regclass('hookonce_receipts')"))
}

func TestDocsShowTheReceiptsDDL(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile(filepath.Join(testkit.RepoRoot(t), "docs", "actions.md"))
	require.NoError(t, err)
	require.Contains(t, string(page), sqlaction.ReceiptsDDL)
}

func TestCommitIsSynchronousWhateverTheDefault(t *testing.T) {
	t.Parallel()
	for serverDefault, want := range map[string]string{"off": "on", "local": "on", "remote_apply": "remote_apply"} {
		db := newShop(t)
		db.exec("ALTER DATABASE " + db.text("SELECT quote_ident(current_database())") + " SET synchronous_commit = " + serverDefault)
		action := db.route(`INSERT INTO notes SELECT current_setting('synchronous_commit')
			WHERE current_setting('idle_in_transaction_session_timeout') <> '0' AND current_setting('statement_timeout') <> '0'`)
		requireVerdict(t, done, perform(t, action, "{}"))
		requireVerdict(t, done, perform(t, action, "{}"))
		require.Equal(t, want, db.text("SELECT DISTINCT note FROM notes"))
	}
}

func TestFrozenWorkerCannotHoldAReceipt(t *testing.T) {
	t.Parallel()
	db := newShop(t)
	config := configOf(t, creditRoute, db.ref)
	require.NoError(t, config.SQL.InstallReceipts(t.Context()))
	proxy, url := testkit.ProxyURL(t, db.url)
	frozen, err := actions.Open(configOf(t, creditRoute, secretOf(t, url)), newPools(t), actions.Options{Timeout: 2 * time.Second})
	require.NoError(t, err)

	// The worker takes the receipt and waits for the row. By the time it has that, it is heard from no more.
	key := job.BusinessKey("credit", "pi_1")
	blocker, err := db.pool.Begin(t.Context())
	require.NoError(t, err)
	_, err = blocker.Exec(t.Context(), "SELECT FROM customers FOR UPDATE")
	require.NoError(t, err)
	first, late := creditWith(t, frozen, key), make(chan job.Result, 1)
	go func() { late <- first.Perform(t.Context()) }()
	db.awaitLockWaiters(1)
	proxy.Blackhole()
	require.NoError(t, blocker.Rollback(t.Context()))

	requireVerdict(t, done, within(testkit.Patience, creditWith(t, openOn(t, newPools(t), config), key)))
	proxy.Resume()
	require.NotEqual(t, job.Done, (<-late).Outcome)
	require.Equal(t, "5", db.credit())
}
