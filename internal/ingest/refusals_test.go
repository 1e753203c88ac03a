package ingest

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"hookonce/internal/claims"
	"hookonce/internal/senders"
)

func TestExpiredNoticesAreFlaggedUntilClaimed(t *testing.T) {
	t.Parallel()
	r := newRig(t, shop)
	now := time.Unix(1_800_000_000, 0)
	r.receiver.now = func() time.Time { return now }
	sendAt := func(id string, seconds int) string {
		return r.post("shop", r.signWith("shop", event(id), senders.SignOptions{Now: now.Add(time.Duration(seconds) * time.Second)}))
	}
	require.Equal(t, isExpired, sendAt("past", -301))
	require.Equal(t, isExpired, sendAt("future", 301))

	samples := r.refusals()[0].Samples
	require.Len(t, samples, 2)
	require.Contains(t, samples[0].Cause, "301 s in the future")
	require.Contains(t, samples[1].Cause, "301 s ago")
	require.Equal(t, []int64{-301, 301}, []int64{samples[0].SkewSeconds, samples[1].SkewSeconds})

	require.Equal(t, isAccepted, sendAt("past", -300))
	unclaimed, err := r.store.UnclaimedExpired(t.Context())
	require.NoError(t, err)
	require.Len(t, unclaimed, 1)
	require.Equal(t, "future", unclaimed[0].Reference)
}

func TestRefusalsNameTheirCause(t *testing.T) {
	t.Parallel()
	r := newRig(t, "shop: {sender: stripe}\ntest: {sender: stripe}")
	require.Equal(t, isBadSignature, r.post("shop", r.sign("test", event("evt_1"))))
	require.Equal(t, isBadSignature, r.post("shop", &senders.Request{Wire: []byte(event("evt_1"))}))

	stopped, stop := context.WithCancel(t.Context())
	stop()
	r.receiver.Run(stopped)
	refusals, err := r.store.Refusals(t.Context())
	require.NoError(t, err)
	require.Len(t, refusals, 1, "the last flush follows the end of the context")
	require.Contains(t, refusals[0].Samples[0].Cause, "Stripe-Signature is missing")
	require.Contains(t, refusals[0].Samples[1].Cause, "secret of the source test")
}

func TestJunkStaysBounded(t *testing.T) {
	t.Parallel()
	r := newRig(t, shop)
	junk := &senders.Request{Wire: []byte(padded("junk", 300_000))}
	const rounds, each = 5, 25
	for round := range rounds {
		for i := range each {
			require.Equal(t, isBadSignature, r.post("shop", junk))
			require.Regexp(t, "^404", r.post(url.PathEscape(fmt.Sprint("\x00\x1b\xff", round, i, strings.Repeat("n", 2000))), &senders.Request{}))
		}
		require.LessOrEqual(t, r.receiver.refusals.pending.sampledBytes, maxSampledBytes)
		r.flush()
	}
	refusals := r.refusals()
	require.Len(t, refusals, 2)
	for _, refusal := range refusals {
		require.EqualValues(t, rounds*each, refusal.Count)
		require.Len(t, refusal.Samples, claims.KeptSamples)
		require.Regexp(t, `^[ -~]{0,255}$`, refusal.Samples[0].UnknownName)
	}
	require.Equal(t, []int{2 * rounds * each}, query[int](r, "SELECT sum(count)::int FROM hookonce.tallies WHERE kind = 'refused'"))
	require.Equal(t, 2*rounds, r.count("tally_deltas"), "one row a source and flush")
}
