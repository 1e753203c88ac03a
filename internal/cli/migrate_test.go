package cli

import (
	"testing"

	"github.com/stretchr/testify/require"

	"hookonce/internal/testkit"
)

func TestMigrateLetsAnApplicationTakeAReceiptBeforeTheFirstJob(t *testing.T) {
	f := newFolder(t, checkedConfig)
	own, shop := testkit.Database(t), testkit.Database(t)
	withoutSecret := f.run("migrate", "--database-url", own)
	require.Zero(t, withoutSecret.code)
	require.Contains(t, withoutSecret.stderr, "routes.credit.sql")

	f.write("database", shop)
	require.Equal(t, []string{"credit"}, decoded[migrated](t, f.ok("migrate", "--database-url", own, "--json")).Receipts)
	var taken bool
	require.NoError(t, testkit.Pool(t, shop).QueryRow(t.Context(), "SELECT hookonce_take_receipt('credit', 'o1')").Scan(&taken))
	require.True(t, taken)
}
