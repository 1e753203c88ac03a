package e2e

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"
	"github.com/stripe/stripe-go/v85/webhook"

	"hookonce/e2e/rig"
	"hookonce/internal/job"
	"hookonce/internal/ops"
)

var (
	badSignature = rig.Answer{Status: http.StatusUnauthorized, Body: `{"error":"bad_signature"}`}
	expired      = rig.Answer{Status: http.StatusBadRequest, Body: `{"error":"expired"}`}
)

// bothWays runs two receivers and two workers that send each Stripe and GitHub notice to SQL and to HTTP.
func bothWays(t *testing.T, settings string) (*rig.Rig, *rig.Ledger, *rig.Endpoint, []*rig.Service) {
	r, shop := parallel(t), rig.NewEndpoint(t)
	ledger := r.Ledger()
	r.Routes(`
		record: {source: [stripe, github], %s, %[3]s}
		forward: {source: [stripe, github], http: {url: %[2]s}, %[3]s}`, rig.Record, shop.URL, settings)
	_, workers := r.Start(2, 2)
	return r, ledger, shop, workers
}

func TestOneEffectForANoticeSentOnceTwiceOrFiftyTimes(t *testing.T) {
	r, ledger, shop, _ := bothWays(t, "")

	for _, n := range []rig.Notice{payment(t), push(t, "delivery-1")} {
		require.Equal(t, rig.Accepted, r.Post(n))
	}
	r.Await(rig.Counts{job.Completed: 4})
	for _, n := range []rig.Notice{payment(t), push(t, "delivery-1")} {
		require.Equal(t, rig.Duplicate, r.Post(n))
		require.Zero(t, r.SendAtOnce(slices.Repeat([]rig.Notice{n}, 50)...))
	}
	require.Equal(t, 1, r.SendAtOnce(slices.Repeat([]rig.Notice{checkout(t)}, 50)...))

	r.Await(rig.Counts{job.Completed: 6})
	r.Stop()
	require.EqualValues(t, 3, r.Status().Claims)
	require.Len(t, slices.Compact(slices.Sorted(slices.Values(ledger.Effects()))), 3)
	require.Len(t, ledger.Effects(), 3)
	requireSame(t, ledger.Effects(), shop.Effects())
}

func TestRefusedNoticesChangeNothing(t *testing.T) {
	r, ledger, shop, _ := bothWays(t, "")
	genuine := []rig.Notice{payment(t), push(t, "delivery-1")}

	for _, n := range genuine {
		for _, n.Secret = range []string{"", "whsec_another"} {
			require.Equal(t, badSignature, r.Post(n))
		}
	}
	old := payment(t)
	old.Skew = -time.Hour
	require.Equal(t, expired, r.Post(old))
	require.Zero(t, r.Status().Claims)
	require.Empty(t, r.Jobs())

	for _, n := range genuine {
		require.Equal(t, rig.Accepted, r.Post(n))
	}
	r.Await(rig.Counts{job.Completed: 4})
	require.Len(t, ledger.Effects(), 2)
	require.Len(t, shop.Effects(), 2)
}

func TestWorkersKilledAfterStartedLeaveHTTPInReviewAndSQLDoneOnce(t *testing.T) {
	r, ledger, shop, workers := bothWays(t, "timeout: 6s")
	shop.Behave(rig.ApplyAndHold(nil))
	release := holdLock(t, ledger.DB, "LOCK effects")
	r.Send(payment(t), push(t, "delivery-1"))
	shop.AwaitCalls(2)
	r.Await(rig.Counts{job.Started: 4})

	for _, worker := range workers {
		worker.Kill()
	}
	release()
	shop.Behave(rig.Succeed)
	r.Start(0, 2)

	r.Await(rig.Counts{job.Completed: 2, job.NeedsReview: 2})
	require.Equal(t, map[string]int{job.CauseLeaseExpired: 2}, causes(r.Jobs("--route", "forward", "--state", "needs-review")))
	r.Run("replay", "--yes")
	r.Send(payment(t))
	r.Stop()
	require.Len(t, shop.Calls(), 2)
	requireSame(t, shop.Effects(), ledger.Effects())
}

func TestDeadLettersAreReplayedByHand(t *testing.T) {
	r, ledger, shop, _ := bothWays(t, "")
	shop.Behave(rig.Fail(http.StatusUnprocessableEntity))
	ledger.Exec("ALTER TABLE effects ADD CONSTRAINT closed CHECK (false)")
	r.Send(payment(t), push(t, "delivery-1"))
	r.Await(rig.Counts{job.DeadLetter: 4})

	shop.Behave(rig.Succeed)
	ledger.Exec("ALTER TABLE effects DROP CONSTRAINT closed")
	r.Run("replay", rig.ID(r.Job("--route", "record", "--source", "stripe")))
	r.Await(rig.Counts{job.DeadLetter: 3, job.Completed: 1})
	require.NotZero(t, r.Try("replay").Code, "a bulk change asks first")
	r.Run("replay", "--yes")

	r.Await(rig.Counts{job.Completed: 4})
	require.Len(t, ledger.Effects(), 2)
	requireSame(t, ledger.Effects(), shop.Effects())
}

func TestTheSendersOwnLibrariesAgreeWithUs(t *testing.T) {
	r, shop := parallel(t), rig.NewEndpoint(t)
	r.Routes(`forward: {source: [stripe, app], http: {url: %s, sign: env:FORWARD_SECRET}}`, shop.URL)
	receivers, _ := r.Start(1, 1)
	post := func(source string, body []byte, header http.Header) {
		request, err := http.NewRequest(http.MethodPost, receivers[0].URL+"/hooks/"+source, strings.NewReader(string(body)))
		require.NoError(t, err)
		request.Header = header
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		require.Equal(t, http.StatusAccepted, response.StatusCode)
	}

	signed := webhook.GenerateTestSignedPayload(&webhook.UnsignedPayload{Payload: payment(t).Body, Secret: rig.StripeSecret})
	post("stripe", signed.Payload, http.Header{"Stripe-Signature": {signed.Header}})
	signer, err := standardwebhooks.NewWebhook(rig.AppSecret)
	require.NoError(t, err)
	now, body := time.Now(), []byte(`{"type":"order.paid"}`)
	signature, err := signer.Sign("msg_1", now, body)
	require.NoError(t, err)
	post("app", body, http.Header{
		"Webhook-Id": {"msg_1"}, "Webhook-Timestamp": {strconv.FormatInt(now.Unix(), 10)}, "Webhook-Signature": {signature},
	})

	for _, call := range shop.AwaitCalls(2) {
		requireSigned(t, call)
	}
}

// requireSigned checks a forward as its destination would, the signing time included.
func requireSigned(t *testing.T, call *rig.Call) {
	t.Helper()
	verifier, err := standardwebhooks.NewWebhook(rig.ForwardSecret)
	require.NoError(t, err)
	require.NoError(t, verifier.Verify(call.Body, call.Request.Header))
	require.Equal(t, call.Key, call.Request.Header.Get("Webhook-Id"))
}

func TestRow1SimultaneousCopiesOverTwoReceivers(t *testing.T) {
	r, ledger, shop, _ := bothWays(t, "")
	require.Equal(t, 1, r.SendAtOnce(slices.Repeat([]rig.Notice{rig.Stripe([]byte(`{"id":"evt_1"}`))}, 50)...))
	r.Await(rig.Counts{job.Completed: 2})
	require.EqualValues(t, 1, r.Status().Claims)
	require.Equal(t, []string{"evt_1"}, ledger.Effects())
	require.Equal(t, []string{"evt_1"}, shop.Effects())
}

func TestRow2ANoticeArrivesTwiceWhileWorkersAreStopped(t *testing.T) {
	r, shop := forwarding(t, "", "")
	r.Start(1, 0)
	r.Send(rig.App("evt_1"), rig.App("evt_1"))
	r.Start(0, 2)
	r.Await(rig.Counts{job.Completed: 1})
	r.Stop()
	require.Equal(t, []string{"evt_1"}, shop.Effects())
}

func TestRow3TheSenderRepeatsWhileASlowHandlerRuns(t *testing.T) {
	r, shop := forwarding(t, "", "")
	gate := make(chan struct{})
	shop.Behave(rig.ApplyAndHold(gate))
	r.Start(1, 2)

	require.Equal(t, rig.Accepted, r.Post(rig.App("evt_1")))
	shop.AwaitCalls(1)
	require.Equal(t, rig.Duplicate, r.Post(rig.App("evt_1")))
	r.Await(rig.Counts{job.Started: 1})
	close(gate)

	r.Await(rig.Counts{job.Completed: 1})
	require.Equal(t, []string{"evt_1"}, shop.Effects())
}

func TestRow4TheDestinationGetsTheExactBytes(t *testing.T) {
	r, shop := forwarding(t, "", "sign: env:FORWARD_SECRET")
	r.Start(1, 1)
	n := rig.App("evt_1")
	n.Body = []byte("{ \"total\": 42.50, \"n\":\"🚀\" }\n")
	r.Send(n)
	call := shop.AwaitCalls(1)[0]
	require.Equal(t, n.Body, call.Body)
	requireSigned(t, call)
}

func TestRow5WorkedOnAnHourLater(t *testing.T) {
	r, shop := forwarding(t, "", "sign: env:FORWARD_SECRET")
	r.Start(1, 0)
	n := rig.App("evt_1")
	n.Skew = -4 * time.Minute
	r.Send(n)
	age(t, r, time.Hour)

	begun := time.Now().Unix()
	r.Start(0, 1)
	call := shop.AwaitCalls(1)[0]
	requireSigned(t, call)
	signedAt, err := strconv.ParseInt(call.Request.Header.Get("Webhook-Timestamp"), 10, 64)
	require.NoError(t, err)
	require.GreaterOrEqual(t, signedAt, begun)
	r.Await(rig.Counts{job.Completed: 1})
}

func TestRow6SignedTooLongAgoOrAhead(t *testing.T) {
	r, shop := forwarding(t, "", "")
	r.Start(1, 1)
	n := rig.App("evt_1")
	for _, n.Skew = range []time.Duration{-301 * time.Second, 330 * time.Second} {
		require.Equal(t, expired, r.Post(n))
	}
	r.AwaitStatus("both refusals are recorded", func(s *ops.Status) bool {
		return slices.ContainsFunc(s.Sources, func(source ops.SourceStatus) bool { return source.Refused == 2 })
	})
	require.Regexp(t, `\b3[0-3]\d\b`, r.Run("refusals", "--json"))
	require.Zero(t, r.Status().Claims)

	require.Equal(t, rig.Accepted, r.Post(rig.App("evt_1")))
	r.Await(rig.Counts{job.Completed: 1})
	require.Equal(t, []string{"evt_1"}, shop.Effects())
}

func TestRow7SecretsRotate(t *testing.T) {
	r := parallel(t)
	const config = `
		sources:
			stripe: {sender: stripe, secrets: [%s]}`
	r.Env["OLD_SECRET"] = "whsec_old"
	signed := func(id, secret string) rig.Notice {
		n := rig.StripeEvent(id, "invoice.paid", 1, `{}`)
		n.Secret = secret
		return n
	}
	r.Configure(config, "env:STRIPE_SECRET, env:OLD_SECRET")
	receiver := r.Receiver()
	r.Send(signed("evt_1", rig.StripeSecret), signed("evt_2", "whsec_old"))

	r.Configure(config, "env:STRIPE_SECRET")
	receiver.Restart()
	require.Equal(t, badSignature, r.Post(signed("evt_3", "whsec_old")))
	require.Equal(t, rig.Accepted, r.Post(signed("evt_3", rig.StripeSecret)))
}

func TestRow8TwoEqualPurchasesAreTwoEffects(t *testing.T) {
	r := parallel(t)
	ledger := r.Ledger()
	ledger.Exec("CREATE TABLE customers AS SELECT 'cus_1' AS id, 0 AS credit")
	r.Routes(`
		credit:
			source: stripe
			sql:
				database: env:LEDGER_URL
				statements: [UPDATE customers SET credit = credit + @amount WHERE id = @customer]
				args: {customer: body.data.object.customer, amount: body.data.object.amount}`)
	r.Start(1, 2)
	for _, id := range []string{"evt_1", "evt_2"} {
		r.Send(rig.StripeEvent(id, "payment_intent.succeeded", 1, `{"customer":"cus_1","amount":500}`))
	}
	r.Await(rig.Counts{job.Completed: 2})
	require.Equal(t, []string{"1000"}, ledger.Column("SELECT credit::text FROM customers"))
}

func TestRow9NoRouteMatches(t *testing.T) {
	r, shop := forwarding(t, "events: [order.*]", "")
	r.Start(1, 1)
	r.Send(rig.App("evt_1"))
	r.Await(rig.Counts{job.Skipped: 1})
	detail := r.Show(r.Job())
	require.Equal(t, job.CauseNoRoute, detail.Cause)
	require.Contains(t, detail.Explanation, "No route")
	require.Empty(t, shop.Calls())
}
