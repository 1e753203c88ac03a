package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/require"

	"hookonce/e2e/rig"
	"hookonce/internal/job"
	"hookonce/internal/ops"
	"hookonce/internal/testkit"
)

func TestNothingLeaks(t *testing.T) {
	const (
		card     = "4242424242424242"
		text     = "Lovelace"
		token    = "tok-destination-credential"
		password = "pw-of-the-database"
	)
	r, mailbox := parallel(t), rig.NewMailbox(t)
	refusing := rig.NewEndpoint(t).Behave(rig.Fail(http.StatusBadRequest))
	breaking := rig.NewEndpoint(t).Behave(rig.Fail(rig.HangUp)).FailLookups(true)
	ledger := r.Ledger()
	ledger.Exec(`
		CREATE TABLE cards (number text CHECK (number = ''), small int);
		CREATE FUNCTION refuse(value text) RETURNS void LANGUAGE plpgsql AS $$ BEGIN RAISE 'not %', value; END $$`)
	r.Env["TOKEN"], r.Env["HOOKONCE_LOG_LEVEL"] = token, "debug"
	r.Env["AWAY_URL"] = "postgres://shop:" + password + "@" + testkit.FreeAddr(t) + "/shop"
	r.Env["AWAY_HOOK"] = "http://" + testkit.FreeAddr(t) + "/" + token

	sql := func(database, statement string) string {
		return fmt.Sprintf(`sql: {database: env:%s, statements: [%q], args: {value: body.card + body.name}}`, database, statement)
	}
	request := func(url string) string {
		return fmt.Sprintf(`http: {url: "%s/{{ body.name }}?card={{ body.card }}", auth: {bearer: env:TOKEN}, sign: env:FORWARD_SECRET, `+
			`confirm: "%s/effects/{{ body.card }}"}`, url, breaking.URL)
	}
	failing := []string{
		sql("LEDGER_URL", "INSERT INTO cards (number) VALUES (@value)"),
		sql("LEDGER_URL", "INSERT INTO cards (small) VALUES (@value)"),
		sql("LEDGER_URL", "INSERT INTO cards (small) VALUES (@value::text::int)"),
		sql("LEDGER_URL", "SELECT refuse(@value)"),
		sql("AWAY_URL", "SELECT @value::text"),
		request(refusing.URL), request("env:AWAY_HOOK"),
		`when: int(body.name) > 0, ` + rig.Record,
		`when: 'body[body.name] == 1', ` + rig.Record,
		`when: 'timestamp(body.card) > time', ` + rig.Record,
		`when: 'body.name.matches("(" + body.card)', ` + rig.Record,
		`once_per: body, ` + rig.Record,
		`once_per: 'minor_units(body.name, body.card)', ` + rig.Record,
		`order: {key: body.card, by: body.name, late: run}, ` + rig.Record,
		`email: {smtp: ` + mailbox.URL + `, from: a@example.com, to: "{{ body.name }} {{ body.card }}", subject: s, text: t}`,
	}
	var routes strings.Builder
	for i, route := range append(failing, request(breaking.URL), `once_per: body.card, order: {key: body.name, late: run}, `+rig.Record) {
		fmt.Fprintf(&routes, "route-%d: {source: app, retry: {attempts: 1}, %s}\n", i, route)
	}
	r.Routes("%s", routes.String())

	conn, err := nats.Connect(r.NATS.URL())
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	overheard, err := conn.SubscribeSync(">")
	require.NoError(t, err)
	require.NoError(t, conn.Flush())
	r.Start(2, 2)

	n := rig.App("evt_1", `"card":"`+card+`"`, `"name":"`+text+`"`)
	forged := n
	forged.Secret = rig.ForwardSecret
	seen := map[string]string{"answers": r.Post(forged).Body}
	r.Send(n, n, rig.Stripe([]byte(`{"unreadable `+card+text)))
	r.Await(rig.Counts{job.DeadLetter: int64(len(failing)), job.NeedsReview: 2, job.Completed: 1})
	rig.JSON[ops.Answers](r, "confirm", "--yes")

	for _, service := range r.Services() {
		seen[service.Name+"'s metrics"] = service.Get("/metrics").Body
	}
	r.Stop()
	for _, service := range r.Services() {
		seen[service.Name+"'s log"] = service.Log()
	}
	commands := [][]string{{"status"}, {"jobs"}, {"jobs", "--group-by", "cause"}, {"refusals"}, {"replay", "--dry-run"}, {"inventory"}}
	for _, j := range r.Jobs() {
		commands = append(commands, []string{"show", rig.ID(j)})
	}
	for _, command := range commands {
		seen[strings.Join(command, " ")] = fmt.Sprint(r.Try(command...), r.Try(append(command, "--json")...))
	}
	seen["check"] = fmt.Sprint(r.Try("check", "--connect"))
	rows, _ := r.DB.Query(t.Context(), `
		SELECT query_to_xml(format('TABLE hookonce.%I', tablename), false, false, '')::text
		FROM pg_tables WHERE schemaname = 'hookonce' AND tablename <> 'payloads'`)
	tables, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(t, err)
	seen["tables"] = strings.Join(tables, "")
	for message, err := overheard.NextMsg(0); err == nil; message, err = overheard.NextMsg(0) {
		seen["NATS"] += fmt.Sprintln(message.Subject, message.Header, string(message.Data))
	}

	require.Contains(t, seen["NATS"], `"jobs":[`)
	require.Contains(t, seen["tables"], "http-400")
	for place, content := range seen {
		require.NotEmpty(t, content, place)
		for _, private := range []string{card, text, token, password, rig.StripeSecret, rig.AppSecret[6:], rig.ForwardSecret[6:]} {
			require.NotContains(t, content, private, place)
		}
	}
}
