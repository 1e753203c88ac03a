package e2e

import (
	"errors"
	"io"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"hookonce/e2e/rig"
	"hookonce/internal/job"
	"hookonce/internal/local/postgres"
	"hookonce/internal/testkit"
)

var unavailable = rig.Answer{Status: http.StatusServiceUnavailable, Body: `{"error":"unavailable"}`}

func TestServicesStartInAnyOrder(t *testing.T) {
	r, shop := forwarding(t, "", "")
	proxy, through := testkit.ProxyURL(t, r.DatabaseURL)
	r.Env["HOOKONCE_DATABASE_URL"] = through
	proxy.Refuse()
	r.NATS.Stop()
	worker, receiver := r.Launch("worker"), r.Launch("receiver")
	for _, service := range r.Services() {
		testkit.Eventually(t, "it lives", func() bool { return service.Get("/healthz").Status == http.StatusOK })
		require.False(t, service.Ready())
	}
	require.Equal(t, unavailable, r.Post(rig.App("evt_1")))

	proxy.Allow()
	receiver.AwaitReady()
	require.Equal(t, rig.Accepted, r.Post(rig.App("evt_1")), "a receiver needs no NATS")
	require.False(t, worker.Ready())

	r.NATS.Restart()
	worker.AwaitReady()
	r.Await(rig.Counts{job.Completed: 1})
	require.Equal(t, []string{"evt_1"}, shop.Effects())
}

func TestServicesStopWhilePostgresAndNATSAreAway(t *testing.T) {
	r, _ := forwarding(t, "", "")
	database, databaseURL := testkit.ProxyURL(t, r.DatabaseURL)
	broker, brokerURL := testkit.ProxyURL(t, r.NATS.URL())
	r.Env["HOOKONCE_DATABASE_URL"], r.Env["HOOKONCE_NATS_URL"] = databaseURL, brokerURL
	r.Start(1, 1)
	database.Blackhole()
	broker.Blackhole()
	require.Equal(t, unavailable, r.Post(rig.App("evt_1")))
	r.Stop()
}

func TestServicesRideOutACrashOfPostgres(t *testing.T) {
	t.Parallel()
	server, shop, gate := testkit.OwnPostgres(t), rig.NewEndpoint(t), make(chan struct{})
	r := rig.NewOn(t, server.URL(postgres.AdminDatabase))
	r.Routes(`forward: {source: app, concurrency: 4, http: {url: %s}}`, shop.URL)
	shop.Behave(rig.ApplyAndHold(gate))
	receivers, _ := r.Start(1, 2)
	r.SendAtOnce(rig.Apps("evt_", 30)...)
	shop.AwaitCalls(8)

	require.NoError(t, server.Crash())
	close(gate) // the outcomes have nowhere to go
	require.Equal(t, unavailable, r.Post(rig.App("evt_30")))
	require.False(t, receivers[0].Ready())

	require.NoError(t, server.Start(t.Context()))
	receivers[0].AwaitReady()
	r.Send(rig.App("evt_30"))
	r.Await(rig.Counts{job.Completed: 31})
	requireSame(t, references("evt_", 31), shop.Effects())
}

func TestServicesRideOutEveryLossOfNATS(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(*testing.T, *rig.Rig){
		"an outage": func(_ *testing.T, r *rig.Rig) {
			r.NATS.Stop()
			r.Send(rig.App("evt_20"))
			r.NATS.Restart()
		},
		"its store": func(_ *testing.T, r *rig.Rig) { r.NATS.Wipe() },
		"the stream": func(t *testing.T, r *rig.Rig) {
			js, s := stream(t, r)
			require.NoError(t, js.DeleteStream(t.Context(), s.CachedInfo().Config.Name))
		},
		"the consumer": func(t *testing.T, r *rig.Rig) {
			_, s := stream(t, r)
			require.NoError(t, s.DeleteConsumer(t.Context(), "route-1"))
		},
		"the messages": func(t *testing.T, r *rig.Rig) {
			_, s := stream(t, r)
			require.NoError(t, s.Purge(t.Context()))
		},
	} {
		t.Run(name, func(t *testing.T) {
			r, shop := forwarding(t, "concurrency: 2", "")
			gate := make(chan struct{})
			shop.Behave(rig.ApplyAndHold(gate))
			r.Start(1, 2)
			r.Send(rig.Apps("evt_", 20)...)
			shop.AwaitCalls(4)

			lose(t, r)
			close(gate)
			r.Send(rig.App("evt_20"))
			r.Await(rig.Counts{job.Completed: 21})
			requireSame(t, references("evt_", 21), shop.Effects())
		})
	}
}

func TestALostMessageIsDispatchedAgainButAWaitingBacklogIsNot(t *testing.T) {
	r, shop := parallel(t), rig.NewEndpoint(t)
	gate := make(chan struct{})
	stalled := rig.NewEndpoint(t).Behave(rig.ApplyAndHold(gate))
	r.Routes(`
		stalled: {source: app, concurrency: 1, timeout: 5m, http: {url: %s}}
		forward: {source: stripe, http: {url: %s}}`, stalled.URL, shop.URL)
	r.Receiver()
	_, s := stream(t, r)
	r.Send(rig.Apps("evt_", 30)...)
	r.Send(payment(t))
	lost := awaitMessages(t, s, 31).LastSeq
	require.NoError(t, s.DeleteMsg(t.Context(), lost))

	// The backlog is older than the lost message, so the sweep that found that one has passed it over.
	worker := r.Worker()
	shop.AwaitCalls(1)
	close(gate)
	r.Await(rig.Counts{job.Completed: 31})
	require.Equal(t, lost+1, awaitMessages(t, s, 0).LastSeq)
	require.Contains(t, worker.Get("/metrics").Body, "hookonce_redispatched_total 1\n")
}

func TestRepeatedMessagesCauseNoSecondEffect(t *testing.T) {
	r, shop := forwarding(t, "", "")
	r.Receiver()
	js, s := stream(t, r)
	r.Send(rig.App("evt_1"))
	message, err := s.GetMsg(t.Context(), awaitMessages(t, s, 1).LastSeq)
	require.NoError(t, err)
	for _, data := range append(slices.Repeat([][]byte{message.Data}, 100), []byte("junk"), []byte(`{"jobs":[404]}`)) {
		_, err := js.Publish(t.Context(), message.Subject, data)
		require.NoError(t, err)
	}
	r.Start(0, 3)
	awaitMessages(t, s, 0)
	r.Await(rig.Counts{job.Completed: 1})
	require.Len(t, shop.Calls(), 1)
}

func TestAWorkerDrainsOnSIGTERM(t *testing.T) {
	r, shop := forwarding(t, "concurrency: 4", "")
	gate := make(chan struct{})
	shop.Behave(rig.ApplyAndHold(gate))
	_, workers := r.Start(1, 1)
	r.SendAtOnce(rig.Apps("evt_", 20)...)
	shop.AwaitCalls(4)

	workers[0].Terminate()
	workers[0].AwaitLog("draining")
	require.Equal(t, http.StatusServiceUnavailable, workers[0].Get("/readyz").Status)
	close(gate)
	require.NoError(t, workers[0].Wait())
	r.Await(rig.Counts{job.Completed: 4, job.New: 16})

	r.Worker()
	r.Await(rig.Counts{job.Completed: 20})
	requireSame(t, references("evt_", 20), shop.Effects())
}

func TestAReceiverAnswersWhatItHasBegunBeforeItStops(t *testing.T) {
	r, _ := forwarding(t, "", "")
	receiver, n := r.Receiver(), rig.App("evt_1")
	body, rest := io.Pipe()
	request, err := http.NewRequest(http.MethodPost, receiver.URL+"/hooks/app", body)
	require.NoError(t, err)
	request.Header = n.Header()
	request.Header.Set("Expect", "100-continue")
	answers := make(chan int, 1)
	go func() {
		defer close(answers)
		client := http.Client{Transport: &http.Transport{ExpectContinueTimeout: testkit.Patience}}
		if response, err := client.Do(request); err == nil {
			answers <- response.StatusCode
		}
	}()
	_, err = rest.Write(n.Body[:5]) // returns once the receiver has asked for the body
	require.NoError(t, err)

	receiver.Terminate()
	testkit.Eventually(t, "it takes no new request", func() bool { return rig.App("evt_2").Post(receiver.URL).Status == 0 })
	_, err = rest.Write(n.Body[5:])
	require.NoError(t, errors.Join(err, rest.Close()))
	require.Equal(t, http.StatusAccepted, <-answers)
	require.NoError(t, receiver.Wait())
	require.Len(t, r.Jobs("--reference", "evt_1"), 1)
}

func TestARollingRestartLosesNoAnswerAndCostsNoReview(t *testing.T) {
	r, shop := parallel(t), rig.NewEndpoint(t)
	ledger := r.Ledger()
	r.Routes(`
		record: {source: app, %s}
		forward: {source: app, http: {url: %s}}`, rig.Record, shop.URL)
	shop.Behave(func(c *rig.Call) int {
		time.Sleep(50 * time.Millisecond) // so that attempts are open at every moment
		return rig.Succeed(c)
	})
	delete(r.Env, "HOOKONCE_DRAIN_DELAY")
	receivers, _ := r.Start(2, 2)

	// This load balancer turns away from a receiver only when its readiness fails, and never sends again.
	var turn atomic.Int64
	flow := startTraffic(t, 6, 10*time.Millisecond, func(n rig.Notice) rig.Answer {
		first := turn.Add(1) % 2
		if receivers[first].Ready() {
			return n.Post(receivers[first].URL)
		}
		return n.Post(receivers[1-first].URL)
	})
	for _, service := range r.Services() {
		flow.awaitMore(t, 50)
		service.Restart()
	}
	sent := flow.accepted(t)

	r.Await(rig.Counts{job.Completed: int64(2 * len(sent))})
	requireSame(t, sent, shop.Effects())
	requireSame(t, sent, ledger.Effects())
	for _, j := range r.Jobs() {
		require.EqualValues(t, 1, j.Attempt)
	}
}
