package ingest

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"hookonce/internal/senders"
	"hookonce/internal/testkit"
)

func TestParsingBeforeVerifyingIsCharged(t *testing.T) {
	t.Parallel()
	r := start(t, setup{sources: sourcesOf(t, "shop: {sender: stripe, max_body: 1MiB}\nmail: {sender: mailgun, max_body: 1MiB}"), budget: 4 << 20})
	forged := func(source string, size int) string {
		return r.post(source, &senders.Request{
			Header: http.Header{"Content-Encoding": {"gzip"}}, Wire: gzipped(t, []byte("a="+strings.Repeat("\x01", size-2))),
		})
	}
	other := &share{}
	require.True(t, r.receiver.budget.grow(other, 1<<20, true) && r.receiver.budget.keep(other))
	require.Equal(t, isBadSignature, forged("shop", 1<<20))
	require.Equal(t, isSlowDown, forged("mail", 1<<20))
	require.Equal(t, isBadSignature, forged("mail", 20_000), "an ordinary body is still verified")

	r.receiver.budget.release(other)
	require.Equal(t, isBadSignature, forged("mail", 1<<20), "the largest body is verified when it is alone")
	require.Zero(t, r.budgetUsed())
}

func TestTheSmallerDefaultHoldsALargeAdyenBatch(t *testing.T) {
	t.Parallel()
	r := newRig(t, "pay: {sender: adyen}")
	items := make([]string, 5000)
	for i := range items {
		items[i] = fmt.Sprintf(`{"NotificationRequestItem":{"pspReference":"%d","merchantAccountCode":"Shop","eventCode":"CAPTURE","success":"true","reason":"%s"}}`,
			i, strings.Repeat("x", 850))
	}
	req := r.sign("pay", `{"notificationItems":[`+strings.Join(items, ",")+`]}`)
	require.Greater(t, len(req.Wire), 5_000_000)
	testkit.Eventually(t, "a claim in time", func() bool { return r.post("pay", req) == "200 [accepted]" })
	require.Equal(t, len(items), r.count("claims"))
	require.Equal(t, isTooLarge, answerOn(r.open("pay", req, parsedMaxBody+1, 0)))
}
