package rig_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"hookonce/e2e/rig"
	"hookonce/internal/job"
)

func TestMain(m *testing.M) { rig.Main(m) }

func TestEverySenderReachesEveryDestination(t *testing.T) {
	r, shop, mailbox := rig.New(t), rig.NewEndpoint(t), rig.NewMailbox(t)
	ledger := r.Ledger()
	r.Routes(`
		record: {source: stripe, %s}
		forward: {source: github, http: {url: %s}}
		mail:
			source: app
			email: {smtp: %s, from: shop@example.com, to: ada@example.com, subject: "{{ reference }}", text: Hello}`,
		rig.Record, shop.URL, mailbox.URL)
	r.Start(1, 1)

	r.Send(rig.StripeEvent("evt_1", "invoice.paid", 1, `{}`), rig.GitHub("delivery-1", "push", []byte(`{}`)), rig.App("msg_1"))

	r.Await(rig.Counts{job.Completed: 3})
	require.Equal(t, []string{"evt_1"}, ledger.Effects())
	require.Equal(t, []string{"delivery-1"}, shop.Effects())
	require.Equal(t, []string{"msg_1"}, mailbox.Effects())
	require.Equal(t, "mail", r.Show(r.Job("--source", "app")).Route)
	r.Stop()
}
