package e2e

import (
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"hookonce/e2e/rig"
	"hookonce/internal/job"
	"hookonce/internal/local/postgres"
	"hookonce/internal/ops"
	"hookonce/internal/testkit"
)

func TestAfterARestoreNothingRunsTwice(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ stopsServices, tellsFirst bool }{
		"told before the services start": {true, true},
		"noticed by restarted services":  {true, false},
		"noticed by running services":    {false, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server, plain, idempotent := testkit.OwnPostgres(t), rig.NewEndpoint(t), rig.NewEndpoint(t).Deduplicate()
			r := rig.NewOn(t, server.URL(postgres.AdminDatabase))
			ledger, dump := r.Ledger(), filepath.Join(r.Dir, "backup")
			run := func(program string, args ...string) {
				output, err := exec.Command(filepath.Join(server.BinDir(), program), append(args, "--dbname", r.DatabaseURL)...).CombinedOutput()
				require.NoError(t, err, "%s", output)
			}
			proxy, through := testkit.ProxyURL(t, r.DatabaseURL)
			r.Routes(`
				record: {source: app, %s}
				plain: {source: app, http: {url: %s}}
				idempotent: {source: app, http: {url: %s, idempotent: 24h}}`, rig.Record, plain.URL, idempotent.URL)
			r.Receiver("HOOKONCE_DATABASE_URL=" + through)
			r.Send(rig.Apps("evt_", 5)...)
			run("pg_dump", "--format", "custom", "--file", dump)
			dumped := time.Now()

			r.Worker("HOOKONCE_DATABASE_URL=" + through)
			r.Await(rig.Counts{job.Completed: 15})
			if c.stopsServices {
				r.Stop()
			}
			proxy.Refuse()
			run("pg_restore", "--clean", "--single-transaction", dump)
			r.DB.Reset()
			proxy.Allow()
			if c.tellsFirst {
				r.Run("restored", "--at", dumped.Format(time.RFC3339), "--yes")
			}
			for _, service := range r.Services() {
				if c.stopsServices {
					service.Start()
				}
				service.AwaitReady()
			}

			if !c.tellsFirst {
				r.AwaitRoute("plain", "it is paused", func(route ops.RouteStatus) bool { return route.Paused })
				status := r.Status()
				require.False(t, status.WentBackTo.After(dumped), "the lost interval is covered whole")
				require.Contains(t, r.Run("status"), "hookonce restored --at")
				r.Await(rig.Counts{job.Completed: 10, job.New: 5})
				r.Run("restored", "--at", status.WentBackTo.Format(time.RFC3339), "--yes")
			}

			r.Send(rig.App("evt_5"))
			r.Await(rig.Counts{job.Completed: 13, job.NeedsReview: 5})
			require.Equal(t, map[string]int{job.CauseRestored: 5}, causes(r.Jobs("--route", "plain", "--state", "needs-review")))
			for _, effects := range [][]string{ledger.Effects(), plain.Effects(), idempotent.Effects()} {
				requireSame(t, references("evt_", 6), effects)
			}
		})
	}
}
